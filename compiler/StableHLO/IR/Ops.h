// The ops of the StableHLO dialect.

#pragma once

#include "Sizes/SizesDialect.h"
#include "StableHLO/IR/Attributes.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace plait::stablehlo {

/// Whether an element type is one of the specification's floats.
bool isFloat(mlir::Type element);
/// Booleans are unsigned too.
bool isUnsigned(mlir::Type integer);
/// Whether an element type is quantized uniformly, per tensor or per axis.
bool isQuantized(mlir::Type element);

mlir::LogicalResult verifyWellTyped(mlir::Operation *op);
mlir::LogicalResult verifySameElements(mlir::Operation *op);
mlir::LogicalResult verifyElementwise(mlir::Operation *op);

/// Every op has it: its quantized types are valid, and of a kind that it takes.
template <typename Op>
struct WellTyped : mlir::OpTrait::TraitBase<Op, WellTyped> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return verifyWellTyped(op);
  }
};

/// Operands and results have one element type, but for scales and zero points.
template <typename Op>
struct SameElements : mlir::OpTrait::TraitBase<Op, SameElements> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return verifySameElements(op);
  }
};

/// Marks an op whose result at an index depends only on its operands at that
/// index. The predicate of `select` and the bounds of `clamp` may have rank 0.
template <typename Op>
struct Elementwise : mlir::OpTrait::TraitBase<Op, Elementwise> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return verifyElementwise(op);
  }
};

/// A sliding window with its defaults filled in. Each list has an entry per
/// dimension of a `reduce_window`, or per spatial dimension of a convolution.
struct Window {
  llvm::SmallVector<int64_t> sizes, strides, padLow, padHigh;
  llvm::SmallVector<int64_t> baseDilations, windowDilations;
  llvm::SmallVector<bool> reversal;
};

} // namespace plait::stablehlo

#define GET_OP_CLASSES
#include "StableHLO/IR/Ops.h.inc"
