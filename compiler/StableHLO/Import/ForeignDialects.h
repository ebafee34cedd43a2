// Stand-ins for the other dialects that JAX writes: enough to read
// Shardy's annotations, and to refuse sparse tensors by name.

#pragma once

#include "mlir/Bytecode/BytecodeImplementation.h"

namespace plait::stablehlo {

void loadForeignDialects(mlir::MLIRContext *context);

/// Consumes the rest of an attribute's bytecode, and returns a placeholder.
mlir::Attribute skipAttribute(mlir::DialectBytecodeReader &reader);

/// Reports that Plait does not have this op.
mlir::LogicalResult refuseOp(mlir::Location location, mlir::OperationName name);

} // namespace plait::stablehlo
