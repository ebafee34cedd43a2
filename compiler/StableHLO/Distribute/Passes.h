// The passes that turn a program for several processes into the one that each
// rank runs.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace plait::stablehlo {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "StableHLO/Distribute/Passes.h.inc"

} // namespace plait::stablehlo
