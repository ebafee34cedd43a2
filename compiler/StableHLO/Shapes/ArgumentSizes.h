// The symbols that are read from a function's arguments, and what the
// arguments' types and attributes say of them.

#pragma once

#include "StableHLO/Shapes/SizeSolver.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace plait::stablehlo {

struct ArgumentSizes {
  /// Gives each dynamic dimension a symbol.
  static mlir::FailureOr<ArgumentSizes> read(mlir::func::FuncOp function,
                                             SizeSolver &solver);
  /// Gives each element of an integer argument a symbol.
  void addValues(mlir::BlockArgument argument, SizeSolver &solver);

  llvm::SmallVector<Shape> shapes;
  /// Empty for an argument whose elements are only data.
  llvm::SmallVector<Shape> values;
  std::vector<std::pair<std::string, Size>> names;
  std::vector<Requirement> requirements;
  std::vector<Bound> bounds;
};

/// Whether an argument's elements can be symbols.
bool canHoldSizes(mlir::BlockArgument argument);
/// Whether its attributes or `bounds` give its elements a range.
bool hasValueBounds(mlir::BlockArgument argument, llvm::ArrayRef<Bound> bounds,
                    const SizeSolver &solver);

} // namespace plait::stablehlo
