#pragma once

#include "Executor/IR/Executor.h"
#include "StableHLO/IR/Attributes.h"
#include "mlir/Pass/Pass.h"

namespace plait::executor {

/// The target of `executor-plant-fault` that is no kernel.
inline constexpr llvm::StringLiteral kFaultInWeights = "weights";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Executor/Transforms/Passes.h.inc"

} // namespace plait::executor
