// Finds a function's symbols, by turns of analysis and solving.

#pragma once

#include "StableHLO/Shapes/SizeAnalysis.h"

namespace plait::stablehlo {

class Solution {
public:
  Solution(mlir::func::FuncOp function, llvm::ArrayRef<Bound> bounds)
      : function(function), given(bounds) {}

  /// May add bindings to the function. Emits an error if it fails.
  mlir::LogicalResult solve();
  /// Puts the symbols and the constraints on the module.
  void declare() const;

  SizeSolver solver;
  VaryingSizes varying;
  std::unique_ptr<SizeAnalysis> analysis;

private:
  mlir::LogicalResult converge();
  bool extend();
  std::vector<Requirement> stated() const;
  mlir::LogicalResult checkNames() const;
  mlir::LogicalResult checkBounds() const;

  mlir::func::FuncOp function;
  llvm::ArrayRef<Bound> given;
  /// The attributes' bounds, and then the given ones.
  std::vector<Bound> bounds;
  ArgumentSizes arguments;
  /// The elements of arguments that some op needs as sizes.
  llvm::DenseSet<std::pair<mlir::Value, int64_t>> sizeElements;
};

} // namespace plait::stablehlo
