// The symbols that are read from a function's arguments, and what the types and
// attributes in its signature say of them.

#pragma once

#include "StableHLO/Shapes/KnownValues.h"
#include "StableHLO/Shapes/SizeSolver.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace plait::stablehlo {

struct ArgumentSizes {
  /// Gives each dynamic dimension a symbol.
  static mlir::FailureOr<ArgumentSizes> read(mlir::func::FuncOp function,
                                             SizeSolver &solver);
  /// Gives an element of an integer argument a symbol.
  void addValue(mlir::BlockArgument argument, int64_t element,
                SizeSolver &solver);

  llvm::SmallVector<Shape> shapes;
  /// The elements that have symbols. The others are only data.
  std::vector<std::pair<Element, Size>> values;
  std::vector<std::pair<std::string, Size>> names;
  std::vector<Requirement> requirements;
  std::vector<Bound> bounds;
  /// On dimensions of results, each with its result's and its own number.
  std::vector<std::tuple<unsigned, size_t, Bound>> resultBounds;
};

/// Whether an argument's elements can be symbols.
bool canHoldSizes(mlir::BlockArgument argument);
/// Whether one of `bounds` is for this element.
bool hasValueBound(mlir::BlockArgument argument, int64_t element,
                   llvm::ArrayRef<Bound> bounds, const SizeSolver &solver);

} // namespace plait::stablehlo
