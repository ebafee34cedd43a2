// A kernel of two products, in which each row of the second one's left operand
// follows from one row of the first one's result: the scores. What happens to
// them in between, such as masks, biases and a softmax, is any fused code.

#pragma once

#include "Backends/CPU/Schedules/Product.h"
#include "format/CallingConvention.h"

namespace plait::cpu {

class Attention {
public:
  /// What the scores of one task may take of the stack.
  static constexpr int64_t kScoreBytes = format::kStackBytes / 16 * 9;

  /// Null if `kernel` is no such kernel, or if a tile's scores might not fit.
  static std::optional<Attention> match(mlir::func::FuncOp kernel,
                                        const Ranges &ranges);

  /// The tiles of rows whose scores a task keeps.
  Size tilesPerBlock() const;
  /// The elements between two rows of scores.
  Size scoreStride() const { return scoring.panels * scoring.panelColumns; }

  /// For a batch and a row of `mixing`: the row in its left operand, and the
  /// batch and the row in the result of `scoring`.
  kernels::Index weightsRow(llvm::ArrayRef<Size> batchAndRow) const;
  kernels::Index scoresRow(llvm::ArrayRef<Size> batchAndRow) const;

  Product scoring, mixing;

private:
  Attention(MatmulOp first, MatmulOp second, Ranges ranges)
      : scoring(first), mixing(second), ranges(std::move(ranges)) {}
  bool findWeightsRow();
  bool findScoresRow();
  kernels::Index substitute(llvm::ArrayRef<Size> index,
                            llvm::ArrayRef<Size> batchAndRow) const;

  Ranges ranges;
  /// For each batch and row dimension of `mixing`, that of its left operand.
  llvm::SmallVector<std::optional<size_t>> dimensions;
  /// Over a variable for each of the latter.
  kernels::Index weights, scores;
};

} // namespace plait::cpu
