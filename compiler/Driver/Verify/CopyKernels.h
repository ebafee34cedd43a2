#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace plait::verify {

/// From a module that has been through Stage::Fuse: a function of StableHLO for
/// each kernel, as Stage::Expand would leave it. Each takes the sizes first,
/// and its buffers as they lie in memory. Null after an error.
mlir::OwningOpRef<mlir::ModuleOp> copyKernels(mlir::ModuleOp fused);

} // namespace plait::verify
