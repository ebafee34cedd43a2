// How much an op has to do, from which backends estimate their costs.

#pragma once

#include "Kernels/Indexing.h"

namespace plait::kernels {

/// What one element of `op` costs apart from its operands, in simple
/// operations.
int64_t costOf(mlir::Operation *op);

/// At the typical sizes.
struct Work {
  /// Simple ones. To load an element counts as one.
  double operations;
  /// Those of a dot or a convolution, which run much faster.
  double multiplyAdds;
};

Work workOf(mlir::Operation *op, const Ranges &ranges);

} // namespace plait::kernels
