// The largest value of a size over all the calls that a program accepts.

#pragma once

#include "Sizes/SizesDialect.h"

namespace plait {

struct Maximum {
  /// Never too small, and exact unless the search gave up. May be infinite.
  /// It is zero if no call is accepted.
  int64_t value;
  /// Its typical values are sizes at which `value` is reached, or nearly.
  Ranges point;
};

/// Unlike `Ranges::rangeOf`, it heeds the constraints, such as a bound on
/// `batch*length`, and that one symbol has one value wherever it occurs.
Maximum maximumOf(const Size &size, llvm::ArrayRef<SymbolAttr> symbols,
                  llvm::ArrayRef<ConstraintAttr> constraints);
inline Maximum maximumOf(const Size &size, mlir::Operation *op) {
  return maximumOf(size, symbolsOf(op), constraintsOf(op));
}

} // namespace plait
