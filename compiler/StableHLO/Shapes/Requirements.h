// Collects what ops require of sizes, in words that make sense to a caller
// whose arguments are refused.

#pragma once

#include "StableHLO/Shapes/SizeSolver.h"
#include "mlir/IR/Operation.h"

namespace plait::stablehlo {

/// Leaves out whatever the ranges prove. Each `what` completes the sentence
/// "The op needs ...".
class Requirements {
public:
  explicit Requirements(const Ranges &ranges) : ranges(ranges) {}

  void add(mlir::Operation *origin, Requirement requirement);
  void atMost(mlir::Operation *origin, const Size &a, const Size &b,
              const llvm::Twine &what);
  void nonNegative(mlir::Operation *origin, llvm::ArrayRef<Size> sizes);
  void equal(mlir::Operation *origin, const Size &a, const Size &b,
             const llvm::Twine &what,
             Requirement::Kind kind = Requirement::Kind::Zero);
  /// Requires equal sizes, and gives all of them one spelling: a constant if
  /// there is one, else the first.
  void unify(mlir::Operation *origin, llvm::ArrayRef<Size *> sizes,
             const llvm::Twine &what);

  /// Whether the ranges, or one of the requirements, show that `a` equals `b`.
  bool implyEqual(const Size &a, const Size &b) const;
  /// Reports the first requirement that no sizes within the ranges can meet.
  mlir::LogicalResult checkPossible() const;
  /// Each as an inequality, without those that an earlier one implies.
  std::vector<Requirement> getInequalities() const;

  llvm::ArrayRef<Requirement> getAll() const { return requirements; }
  const Ranges &getRanges() const { return ranges; }

private:
  const Ranges &ranges;
  std::vector<Requirement> requirements;
  std::vector<mlir::Operation *> origins;
};

} // namespace plait::stablehlo
