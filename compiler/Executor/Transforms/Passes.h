#pragma once

#include "Executor/IR/Executor.h"
#include "StableHLO/IR/Attributes.h"
#include "mlir/Pass/Pass.h"

namespace mlir::LLVM {
class LLVMFuncOp;
} // namespace mlir::LLVM

namespace plait::executor {

/// The target of `executor-plant-fault` that is no kernel.
inline constexpr llvm::StringLiteral kFaultInWeights = "weights";

/// Leaves only the LLVM dialect of what kernels are written in.
mlir::LogicalResult lowerStandardDialects(mlir::LLVM::LLVMFuncOp function);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Executor/Transforms/Passes.h.inc"

} // namespace plait::executor
