// The attributes of programs that were written for MLIR-TensorRT.

#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace plait::stablehlo {

/// Puts those that mean something to Plait in its own words, and drops the
/// others with a warning. Bounds stay as they are.
mlir::LogicalResult adoptMlirTensorRTAttributes(mlir::ModuleOp module);

} // namespace plait::stablehlo
