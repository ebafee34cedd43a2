// What no real program comes near. Past a limit the compiler would exhaust its
// stack, its memory or its caller's patience. docs/limits.md lists them.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/MathExtras.h"

#include <cstdint>
#include <string>

namespace plait::stablehlo::limits {

/// With calls inlined, a few of which can double a program many times over.
constexpr uint64_t kOps = 1'000'000;
/// Loops, branches and other bodies inside each other, with calls inlined.
constexpr uint64_t kBodyDepth = 200;
/// Around the bodies there are a module and a function.
constexpr uint64_t kRegionDepth = kBodyDepth + 2;
constexpr uint64_t kCallDepth = 1'000;
/// Brackets in text; and attributes, types and locations inside each other.
constexpr uint64_t kSyntaxDepth = 5'000;
/// Of one attribute or type, with all that it refers to written out.
constexpr uint64_t kParts = 1'000'000;
/// NumPy's own limit.
constexpr int64_t kRank = 64;
/// Leaves room to count a tensor's bits, and to add up tensors, in 64 bits.
constexpr int64_t kElements = int64_t{1} << 48;
/// No x86-64 or AArch64 process can map more.
constexpr int64_t kTensorBytes = int64_t{1} << 47;
/// Of a stride, a dilation or a padding, so that a few can be added in 64 bits.
constexpr int64_t kStep = int64_t{1} << 60;

/// Sizes that are zero or unknown count as 1.
inline bool hasTooManyElements(llvm::ArrayRef<int64_t> shape) {
  uint64_t elements = 1;
  for (int64_t size : shape)
    if (size > 0)
      elements = llvm::SaturatingMultiply<uint64_t>(elements, size);
  return elements > kElements;
}

inline std::string explainBodyDepth() {
  return "loops, branches and other bodies nest more than the limit of " +
         std::to_string(kBodyDepth) + " deep";
}

} // namespace plait::stablehlo::limits
