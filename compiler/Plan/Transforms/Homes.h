// Where each tensor of a function lies. A loop keeps a value where its body
// computes the next one, so that nothing moves from trip to trip.

#pragma once

#include "Plan/IR/Plan.h"

namespace plait::plan {

class Homes {
public:
  /// `spaceOf` answers for the ops that are no loops or branches.
  explicit Homes(std::function<Space(mlir::Operation *)> spaceOf)
      : spaceOf(std::move(spaceOf)) {}

  /// The function's arguments count as the host's.
  Space of(mlir::Value tensor);
  /// Where a user other than the function's exit needs its operand.
  Space wantedBy(mlir::OpOperand &use);

private:
  std::function<Space(mlir::Operation *)> spaceOf;
  llvm::DenseMap<mlir::Value, Space> known;
};

/// The result of a loop or a branch whose value `use` supplies, or null.
mlir::Value resultFedBy(mlir::OpOperand &use);
/// The result of the loop that carries `value`, or else `value`.
mlir::Value carrierOf(mlir::Value value);

} // namespace plait::plan
