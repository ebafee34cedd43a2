#pragma once

#include "Kernels/Emit/Elements.h"

namespace plait::kernels {

/// A reduction shorter than this does not get lanes of its own.
inline constexpr int64_t kMinReductionLanes = 4;
/// Nor is one shorter than this shared by a team of threads.
inline constexpr int64_t kMinSharedReduction = 16;

/// The loops for one element of a reduce, reduce_window, dot_general or
/// convolution. If `index` is varying, each lane has its own accumulator; if
/// not, lanes run along the innermost loop, or a team shares the loops, and are
/// combined at the end. The order depends only on the sizes.
Values emitReduction(Elements &elements, mlir::Operation *op,
                     llvm::ArrayRef<Size> index);

} // namespace plait::kernels
