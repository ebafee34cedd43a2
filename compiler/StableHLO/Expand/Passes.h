// The passes that rewrite whole families of ops in terms of the few that
// backends know. They run once sizes are known.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace plait::stablehlo {

/// On a loop or a branch: a backend takes it whole, so it does not become
/// `scf`.
inline constexpr llvm::StringLiteral kWhole = "plan.whole";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "StableHLO/Expand/Passes.h.inc"

} // namespace plait::stablehlo
