// What kind of work an op is to a kernel.

#pragma once

#include "StableHLO/IR/Ops.h"

namespace plait::kernels {

/// Whether kernels can compute `op`.
bool isDefined(mlir::Operation *op);
bool isElementwise(mlir::Operation *op);
/// Whether `op` only moves or repeats elements, and so is index arithmetic.
bool isRearrangement(mlir::Operation *op);
/// Whether each element of `op` takes a loop.
bool isReduction(mlir::Operation *op);
/// Whether `op` sorts or scans, and so makes a whole row at a time.
bool worksOnRows(mlir::Operation *op);
/// Whether `op` can only be the last of a kernel, and never be repeated.
bool isAlwaysStored(mlir::Operation *op);
/// Whether `op` is a constant with one value, which kernels hold as code.
bool isSplat(mlir::Operation *op);
/// Whether `op` gives data that is in memory from the start.
bool isData(mlir::Operation *op);
/// Whether `op` reads nothing, or only repeats what it reads.
bool isGenerated(mlir::Operation *op);

/// The leading operands that `op` updates in place, one for each result.
mlir::OperandRange overwrittenOperands(mlir::Operation *op);

} // namespace plait::kernels
