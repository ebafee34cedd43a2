// How the values that a loop carries change from trip to trip.

#pragma once

#include "StableHLO/IR/Ops.h"

namespace plait::stablehlo {

bool isPassedOnUnchanged(WhileOp loop, unsigned i);

/// A signed integer that moves by a constant step towards the limit with which
/// the loop's condition compares it.
struct Counter {
  /// In the body.
  mlir::BlockArgument value;
  int64_t step;
  /// As the condition sees it.
  mlir::Value limit;
  /// Whether the body still runs at the limit.
  bool isInclusive;

  /// It has no ends if a step might wrap around.
  Interval rangeInBody(Interval first, Interval limits) const;
};

std::optional<Counter> findCounter(WhileOp loop);

/// A loop `for (i = first; i < limit; ++i)`.
struct CountedLoop {
  /// That of `i`, in the body.
  mlir::BlockArgument value;
  int64_t first;
  mlir::Value limit;
};

std::optional<CountedLoop> findCountedLoop(WhileOp loop);

/// The value of a signed scalar of 32 bits or more, if it is a constant that
/// fits in 32.
std::optional<int64_t> smallConstant(mlir::Value value);

} // namespace plait::stablehlo
