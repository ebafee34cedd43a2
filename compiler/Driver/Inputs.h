// What a program itself says of how it is to be compiled.

#pragma once

#include "Driver/Options.h"
#include "mlir/IR/BuiltinOps.h"

namespace plait {

/// Fills in the kind of input and the targets, where `options` leave them open.
/// A target that does not take that kind is dropped with a warning, or is an
/// error if it is the only one.
mlir::LogicalResult adaptTo(mlir::ModuleOp program, CompileOptions &options);

} // namespace plait
