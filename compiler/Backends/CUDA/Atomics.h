// Scatters whose updates all run at once.

#pragma once

#include "Kernels/Emit/Elements.h"

namespace plait::cuda {

/// Whether the order of the updates matters only to rounding, and a processor
/// can make each in one step.
bool canScatterAtomically(stablehlo::ScatterOp op);

void updateAtomically(kernels::Elements &elements, stablehlo::ScatterOp op,
                      mlir::Value address, mlir::Value update);

/// Makes the integer at `address` at least `value`.
void raiseAtomically(mlir::Value address, kernels::Number value);

} // namespace plait::cuda
