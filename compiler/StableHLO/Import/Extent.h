#pragma once

#include "StableHLO/IR/Limits.h"
#include "llvm/Support/FormatVariadic.h"

#include <optional>
#include <string>

namespace plait::stablehlo {

/// How large an attribute or a type would be with its references written out.
/// Forty short definitions that each name the last twice make 2^40 parts.
struct Extent {
  uint64_t depth = 0;
  uint64_t parts = 1;

  /// Adds a part that lies `levels` below this one.
  void include(const Extent &part, uint64_t levels) {
    depth = std::max(depth, part.depth + levels);
    parts += part.parts;
  }

  /// The error, if it is past a limit.
  std::optional<std::string> findExcess() const {
    if (depth > limits::kSyntaxDepth)
      return llvm::formatv("the program nests more than the limit of {0} "
                           "brackets, attributes, types or locations",
                           limits::kSyntaxDepth);
    if (parts > limits::kParts)
      return llvm::formatv("written out, an attribute or a type has more than "
                           "the limit of {0} parts",
                           limits::kParts);
    return std::nullopt;
  }
};

} // namespace plait::stablehlo
