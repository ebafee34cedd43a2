// What the body of a reduce or reduce_window allows. The specification lets its
// elements be grouped in any way, but not taken in another order.

#pragma once

#include "StableHLO/IR/Ops.h"

namespace plait::kernels {

/// If each result of the body is the same commutative op on its two arguments,
/// and of the same type, the first of those ops. It then either has an identity
/// or only chooses, so that repeating the initial value does no harm.
mlir::Operation *commutativeCombinerOf(mlir::Operation *reduction);
/// Of such an op, unless it only chooses.
std::optional<double> identityOf(mlir::Operation *combiner);

/// For a reduction like argmax, which chooses an element along with its
/// position: the result that holds the position. Such a choice need not be
/// commutative (JAX's takes the first NaN), but the positions tell which
/// operand comes first.
std::optional<size_t> positionResultOf(mlir::Operation *reduction);

} // namespace plait::kernels
