// TensorRT builds a network for the smallest, a typical and the largest sizes,
// and it must make sense at all three.

#pragma once

#include "Sizes/SizesDialect.h"

#include <algorithm>

namespace plait::tensorrt {

/// A symbol in `size` that has no bound, if there is one.
std::optional<llvm::StringRef> findUnbounded(const Size &size,
                                             const Ranges &ranges);

/// The values of a size where every symbol is at its smallest, is typical, and
/// is at its largest.
struct Points {
  int64_t atSmallest, typical, atLargest;

  int64_t least() const { return std::min({atSmallest, typical, atLargest}); }
  int64_t most() const { return std::max({atSmallest, typical, atLargest}); }
};
Points valuesAtPoints(const Size &size, const Ranges &ranges);

/// Whether it never falls as a symbol grows, so that those points bound it.
bool growsWithSymbols(const Size &size, const Ranges &ranges);

/// The least, the typical and the most of each.
ProfileAttr profileOf(mlir::MLIRContext *context, llvm::ArrayRef<Size> sizes,
                      const Ranges &ranges);

} // namespace plait::tensorrt
