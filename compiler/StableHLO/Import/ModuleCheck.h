// Refuses a module that was read, but that the passes could not handle.

#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace plait::stablehlo {

/// Must come before any pass, or MLIR's verifier, recurses on a smaller stack.
mlir::LogicalResult checkNesting(mlir::ModuleOp module);

/// Verifies the module, and refuses unknown ops, constants without dense data,
/// and the types, strides and pads that are past a limit.
mlir::LogicalResult checkModule(mlir::ModuleOp module);

} // namespace plait::stablehlo
