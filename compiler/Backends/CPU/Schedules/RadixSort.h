// Orders the positions of a row by their keys, a digit at a time from the
// lowest. That is stable, and takes time in proportion to the row's length.

#pragma once

#include "Kernels/Emit/Memory.h"

namespace plait::cpu {

class RadixSorter {
public:
  /// An entry holds a key above a position of this many bits.
  static constexpr unsigned kPositionBits = 32;

  /// `entries` has room for twice `length`.
  RadixSorter(kernels::LoopNest &nest, const kernels::Buffer &entries,
              const Size &length, unsigned keyBits);

  /// `key` is an unsigned integer.
  void setKey(const Size &position, kernels::Number key);
  void sort();
  /// Afterwards: where the element of this rank was.
  Size sourceOf(const Size &rank);

private:
  kernels::Number read(const kernels::Buffer &buffer, const Size &offset);
  void
  forEachBatch(const Size &start,
               llvm::function_ref<void(llvm::ArrayRef<kernels::Number>)> body);
  kernels::Number countDigit(kernels::Number entry, int64_t pass);
  void accumulateCounts();

  kernels::LoopNest &nest;
  mlir::ImplicitLocOpBuilder &b;
  kernels::Buffer entries;
  Size length;
  int64_t passes, digitBits, digits;
  /// For each pass and digit: how many entries have it, and then where the next
  /// of them goes.
  kernels::Buffer counts;
};

} // namespace plait::cpu
