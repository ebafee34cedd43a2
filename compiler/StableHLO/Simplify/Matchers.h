// What the simplifying passes ask of a value or an op.

#pragma once

#include "StableHLO/IR/Ops.h"

namespace plait::stablehlo {

/// A `broadcast_in_dim`, or a `reshape` that only adds dimensions of size 1.
struct Broadcast {
  mlir::Value source;
  llvm::SmallVector<int64_t> dimensions;
};
std::optional<Broadcast> asBroadcast(mlir::Value value);
/// The rank-0 value that `value` is, or repeats; else null.
mlir::Value asScalar(mlir::Value value);
/// The value of a rank-0 integer constant or `plait.size`.
std::optional<Size> asSize(mlir::Value scalar, const Ranges &ranges);

/// Whether a gather or a scatter has just one index vector.
bool hasOneIndexVector(mlir::Value indices, int64_t vectorDimension);
/// As a `compare` of floats does it.
bool compareNumbers(ComparisonDirection direction, double lhs, double rhs);

/// What a `dynamic_slice` reads, or a `dynamic_update_slice` writes.
Shape movedShapeOf(mlir::Operation *op);

} // namespace plait::stablehlo
