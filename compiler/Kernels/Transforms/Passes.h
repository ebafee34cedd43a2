#pragma once

#include "Plan/IR/Plan.h"
#include "mlir/Pass/Pass.h"

namespace plait::kernels {

/// The function that `kernel-split-prepare` makes.
inline constexpr llvm::StringLiteral kPrepare = "prepare";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Kernels/Transforms/Passes.h.inc"

} // namespace plait::kernels
