// The products and convolutions that cuBLASLt and cuDNN compute.

#pragma once

#include "StableHLO/IR/Ops.h"
#include "mlir/IR/PatternMatch.h"

namespace plait::cuda {

/// It takes stacks of matrices. Its options are a `format::Arithmetic`, and
/// whether each operand is transposed.
inline constexpr llvm::StringLiteral kMultiply = "cublas.multiply";
/// It takes images and filters with their features last. Its options are a
/// `format::Arithmetic`, the groups, and pairs of paddings, strides and
/// dilations.
inline constexpr llvm::StringLiteral kConvolve = "cudnn.convolve";

/// Whether `op` should become a call of a library, rather than a kernel.
bool suitsLibrary(mlir::Operation *op, const Ranges &ranges);
void addLibraryRewrites(mlir::RewritePatternSet &patterns);
bool runsOnGPU(stablehlo::LibraryCallOp call);

} // namespace plait::cuda
