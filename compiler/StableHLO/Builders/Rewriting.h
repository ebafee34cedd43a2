// Steps that the passes share once types carry their sizes.

#pragma once

#include "StableHLO/Builders/Builders.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/PatternMatch.h"

namespace plait::stablehlo {

/// The results of `op`, and the arguments of its regions.
llvm::SmallVector<mlir::Value> valuesDefinedBy(mlir::Operation *op);

/// These change a tensor's type in place, and leave its users to the caller.
void setShape(mlir::Value tensor, llvm::ArrayRef<Size> shape);
void setElement(mlir::Value tensor, mlir::Type element);
/// Gives `function` the types that its body now takes and returns.
void updateSignature(mlir::func::FuncOp function);

/// Replaces a loop or a branch by one with the same operands and regions, and
/// further results.
mlir::Operation *appendResults(mlir::Operation *op, mlir::TypeRange types);

/// An index that is out of range takes the last branch.
void replaceByBranch(mlir::RewriterBase &rewriter, CaseOp op, int64_t index);

/// The operand and the permutation of a transpose of `value`, once it has taken
/// in the transpose that makes `value`, if one does.
std::pair<mlir::Value, llvm::SmallVector<int64_t>>
foldTranspose(mlir::Value value, llvm::ArrayRef<int64_t> permutation);

/// Returns its operand where the padding is empty.
mlir::Value createZeroPad(mlir::OpBuilder &builder, mlir::Location location,
                          mlir::Value operand, const Padding &padding,
                          const Ranges &ranges);
/// A gather that puts the dimensions of `indices` in place of `axis`.
mlir::Value createTake(mlir::OpBuilder &builder, mlir::Location location,
                       mlir::Value operand, mlir::Value indices, int64_t axis);

} // namespace plait::stablehlo
