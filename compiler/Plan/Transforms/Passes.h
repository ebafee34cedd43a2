#pragma once

#include "Plan/IR/Plan.h"
#include "mlir/Pass/Pass.h"

namespace plait::plan {

/// What the passes of these names do.
void insertCopies(mlir::ModuleOp module);
void assignBuffers(mlir::ModuleOp module);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Plan/Transforms/Passes.h.inc"

} // namespace plait::plan
