// The products and convolutions that cuBLASLt and cuDNN compute.

#pragma once

#include "StableHLO/IR/Ops.h"
#include "mlir/IR/PatternMatch.h"

namespace plait::cuda {

/// Whether `op` should become a call of a library, rather than a kernel.
bool suitsLibrary(mlir::Operation *op, const Ranges &ranges);
void addLibraryRewrites(mlir::RewritePatternSet &patterns);
bool runsOnGPU(stablehlo::LibraryCallOp call);

} // namespace plait::cuda
