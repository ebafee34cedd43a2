// Stand-ins for the other dialects that JAX writes: enough to read
// Shardy's annotations, and to refuse sparse tensors by name.

#pragma once

#include "mlir/IR/OperationSupport.h"

namespace plait::stablehlo {

void loadForeignDialects(mlir::MLIRContext *context);

/// Reports that Plait does not have this op.
mlir::LogicalResult refuseOp(mlir::Location location, mlir::OperationName name);

} // namespace plait::stablehlo
