// The passes that bring StableHLO with known sizes into a normal form. They
// only serve speed, and `-O0` leaves them out.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace plait::stablehlo {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "StableHLO/Simplify/Passes.h.inc"

} // namespace plait::stablehlo
