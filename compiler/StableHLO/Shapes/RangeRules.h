// The range of an op's integer result, given those of its operands.

#pragma once

#include "StableHLO/IR/Ops.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace plait::stablehlo {

/// Nothing stands for any value.
using BitRange = std::optional<mlir::ConstantIntRanges>;

/// Between the bits of the elements of `tensor`, and the numbers that its type
/// makes of them. Numbers that might wrap have no range.
Interval toInterval(const mlir::ConstantIntRanges &range, mlir::Value tensor);
BitRange fromInterval(Interval range, mlir::Value tensor);

/// The union of the ranges at each index below `count`.
BitRange uniteAll(int64_t count, llvm::function_ref<BitRange(int64_t)> rangeAt);

/// `shape` is the input's largest, if its type does not say.
BitRange inferReduction(ReduceOp op, llvm::ArrayRef<mlir::ConstantIntRanges> x,
                        llvm::ArrayRef<int64_t> shape = {});

} // namespace plait::stablehlo
