// The range of each tensor of integers, by MLIR's own analysis.

#pragma once

#include "StableHLO/Shapes/KnownValues.h"
#include "mlir/Analysis/DataFlowFramework.h"
#include "mlir/IR/DialectRegistry.h"

namespace plait::stablehlo {

/// Gives the ops their `InferIntRangeInterface`, from RangeRules.cpp.
void registerRangeModels(mlir::DialectRegistry &registry);

/// What is known of a function whose types do not have their sizes yet.
struct SizeFacts {
  const KnownValues &known;
  const llvm::DenseMap<mlir::Value, Shape> &shapes;
  const Ranges &ranges;
};

class ValueRanges {
public:
  explicit ValueRanges(mlir::Operation *root, const SizeFacts *facts = nullptr);

  /// Holds every element, as the number that its type makes of it. It has no
  /// ends for a value that is newer than the analysis.
  Interval of(mlir::Value tensor) const;

private:
  mlir::DataFlowSolver solver;
};

} // namespace plait::stablehlo
