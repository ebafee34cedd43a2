// The methods of `plan::Backend` that several backends share but for a number
// or a name.

#pragma once

#include "Kernels/Work.h"
#include "Plan/IR/Plan.h"

namespace plait::kernels {

/// For `getCost`, from what the backend gets done in a nanosecond.
double nanosecondsOf(mlir::Operation *op, const Ranges &ranges,
                     const Work &perNanosecond);

/// For `getOverhead`: the part of a launch's nanoseconds that falls to `op`.
double shareOfLaunch(mlir::Operation *op, double launch);

/// For `outline`: the whole cluster is one kernel, which needs no scratch.
mlir::SymbolOpInterface outlineAsKernel(plan::ClosedClusterOp &cluster,
                                        mlir::SymbolTable &module,
                                        llvm::StringRef kind = "cluster");

} // namespace plait::kernels
