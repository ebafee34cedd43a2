// The sizes of a `cpu.matmul`, and where its operands' parts lie.

#pragma once

#include "Backends/CPU/CPU.h"

namespace plait::cpu {

struct Product {
  explicit Product(MatmulOp op);

  /// Where a batch starts in the left operand, and a row in its batch.
  Size offsetOfBatch(llvm::ArrayRef<Size> batch) const;
  Size offsetOfRow(llvm::ArrayRef<Size> row) const;
  /// Where a tap starts in a row, from its position in the window.
  Size offsetOfTap(llvm::ArrayRef<Size> tap) const;
  /// Where a group of panels starts in the packed operand.
  Size offsetOfGroup(llvm::ArrayRef<Size> batch, const Size &group) const;
  /// As `emitTasks` counts it.
  Size work() const;

  mutable MatmulOp op;
  /// Of the operands, and of the sums.
  mlir::Type factor, element;
  Shape batchShape, rowShape;
  Size rows, columns;
  /// The columns lie in panels, and a task takes a group of those.
  int64_t panelColumns, groupColumns;
  Size panels, groups;
  Size taps;
  /// The elements in a panel.
  Size panelStride;
};

} // namespace plait::cpu
