#pragma once

#include "Plan/Transforms/Aliases.h"

namespace plait::plan {

/// Replaces each `scf.index_switch` by a `plan.switch`, which takes over the
/// outer values that a branch updates.
void takeOverUpdatedValues(mlir::func::FuncOp function, Aliases &aliases);

} // namespace plait::plan
