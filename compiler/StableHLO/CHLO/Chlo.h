// The CHLO dialect.

#pragma once

#include "StableHLO/IR/Ops.h"

#include "StableHLO/CHLO/Dialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "StableHLO/CHLO/Attrs.h.inc"

namespace plait::chlo {

mlir::LogicalResult verifyBroadcasting(mlir::Operation *op);

/// Marks an op whose operands are repeated along the dimensions that they lack,
/// or in which they have size 1.
template <typename Op>
struct Broadcasting : mlir::OpTrait::TraitBase<Op, Broadcasting> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return verifyBroadcasting(op);
  }
};

/// The result's dimension for each of the operand's. Unless the op says
/// otherwise they are the last ones, as in NumPy.
llvm::SmallVector<int64_t> broadcastDimensionsOf(mlir::OpOperand &operand);

/// What the dimensions of a `ragged_dot` are for.
struct RaggedRoles {
  /// The kind of dimension that is ragged.
  enum class Mode : uint8_t { Free, Contracting, Batching };
  Mode mode;
  llvm::SmallVector<int64_t> lhsFree, rhsFree;
  /// The dimensions of `lhs` along which the groups' sizes may vary: those
  /// before the ragged one, among the batching ones and those of its own kind.
  llvm::SmallVector<int64_t> outer;
};

} // namespace plait::chlo

#define GET_OP_CLASSES
#include "StableHLO/CHLO/Ops.h.inc"
