// Lists of dimensions, as the ops' dimension numbers imply them.

#pragma once

#include "StableHLO/IR/Ops.h"

namespace plait::stablehlo {

/// The dimensions below `rank` that are in neither list.
inline llvm::SmallVector<int64_t>
otherDimensions(size_t rank, llvm::ArrayRef<int64_t> first,
                llvm::ArrayRef<int64_t> second = {}) {
  return llvm::filter_to_vector(llvm::seq<int64_t>(rank), [&](int64_t d) {
    return !llvm::is_contained(first, d) && !llvm::is_contained(second, d);
  });
}

inline Shape pick(llvm::ArrayRef<Size> shape,
                  llvm::ArrayRef<int64_t> dimensions) {
  return llvm::map_to_vector<4>(dimensions,
                                [&](int64_t d) { return shape[d]; });
}

/// Whether a transpose of `shape` moves only dimensions of 1, and so is a
/// reshape.
inline bool movesOnlyOnes(llvm::ArrayRef<Size> shape,
                          llvm::ArrayRef<int64_t> permutation) {
  return llvm::is_sorted(llvm::filter_to_vector(
      permutation, [&](int64_t d) { return shape[d] != 1; }));
}

/// The dimension of the inputs along which each of `update_window_dims` lies.
inline llvm::SmallVector<int64_t> spannedDimensions(ScatterOp op) {
  ScatterDimensionNumbersAttr numbers = op.getScatterDimensionNumbers();
  auto input = mlir::cast<mlir::ShapedType>(op.getInputs().front().getType());
  return otherDimensions(input.getRank(), numbers.getInsertedWindowDims(),
                         numbers.getInputBatchingDims());
}

} // namespace plait::stablehlo
