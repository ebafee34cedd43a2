// Which values are the same on every call.

#pragma once

#include "mlir/IR/Operation.h"

namespace plait::plan {

/// On an op that is made of weights alone: when it runs, whatever its size.
inline constexpr llvm::StringLiteral kAtRunTime = "plan.at_run_time",
                                     kAtCompileTime = "plan.at_compile_time";

class WeightAnalysis {
public:
  enum class Kind : uint8_t {
    /// Depends on an argument or on a symbolic size.
    Varying,
    /// Fixed, but cheaper to compute than to load: splats, iotas, broadcasts.
    Generated,
    /// Stored data, or what follows from it and is not much larger.
    Weight,
  };

  /// `isRecomputable` tells the ops that only repeat their operand's elements.
  WeightAnalysis(mlir::Operation *root,
                 llvm::function_ref<bool(mlir::Operation *)> isRecomputable);

  Kind kindOf(mlir::Operation *op) const { return kinds.lookup(op); }
  Kind kindOf(mlir::Value value) const { return kindOf(value.getDefiningOp()); }

private:
  Kind classify(mlir::Operation *op, bool recomputable) const;

  llvm::DenseMap<mlir::Operation *, Kind> kinds;
};

} // namespace plait::plan
