#pragma once

#include "Plan/IR/Plan.h"
#include "mlir/Pass/Pass.h"

namespace plait::plan {

/// The module in `top` for a backend's clusters. It is added if it is missing.
mlir::ModuleOp moduleFor(Backend backend, mlir::ModuleOp top);

/// What the passes of these names do.
void insertCopies(mlir::ModuleOp module);
void assignBuffers(mlir::ModuleOp module);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Plan/Transforms/Passes.h.inc"

} // namespace plait::plan
