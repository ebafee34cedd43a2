// What the kernels around a `cpu.matmul` share: its sizes, and the code for a
// block of its rows by a group of its columns, whose sums lie on the stack.

#pragma once

#include "Backends/CPU/CPU.h"
#include "Backends/CPU/Schedules/Tiles.h"
#include "Kernels/Emit/Elements.h"

namespace plait::cpu {

struct Product {
  explicit Product(MatmulOp op);

  /// Where a batch starts in the left operand, and a row in its batch.
  Size offsetOfBatch(llvm::ArrayRef<Size> batch) const;
  Size offsetOfRow(llvm::ArrayRef<Size> row) const;
  /// Where a group of panels starts in the packed operand.
  Size offsetOfGroup(llvm::ArrayRef<Size> batch, const Size &group) const;
  /// As `emitTasks` counts it.
  Size work() const;

  mutable MatmulOp op;
  /// Of the operands, and of the sums.
  mlir::Type factor, element;
  Shape batchShape, rowShape;
  Size rows, columns;
  int64_t panelColumns, groupColumns;
  Size panels, groups;
  Size taps, panelStride;
};

/// Some rows of one batch.
struct RowBlock {
  kernels::Index batch;
  Size first, count;
  /// Row r starts at `lhs[offsets[r]]`.
  kernels::Buffer lhs, offsets;
};

class ProductWriter {
public:
  /// Cuts the rows into even blocks of at most `mostTiles` tiles.
  ProductWriter(const Product &product, Tiles &tiles, const Size &mostTiles);

  const Size &blocks() const { return blockCount; }
  /// Leaves it to the caller to say where the rows are.
  RowBlock openBlock(kernels::LoopNest &nest, const Size &batch,
                     const Size &number) const;
  /// Calls the tiles of a block for one piece of the packed operand, and then
  /// `afterRow`, if given, for each of a tile's rows.
  void callTiles(kernels::LoopNest &nest, const RowBlock &block,
                 const kernels::Buffer &sums, const Size &sumsStride,
                 TileArguments arguments,
                 llvm::function_ref<void(const Size &row)> afterRow) const;
  /// Computes the whole sums, and stores what the epilogue makes of them.
  void emitGroup(kernels::Elements &elements, const RowBlock &block,
                 const Size &group) const;

private:
  llvm::SmallVector<int64_t> possibleTileRows() const;
  void emitSlices(kernels::Elements &elements, const RowBlock &block,
                  const Size &group, const kernels::Buffer &sums,
                  llvm::function_ref<void(const Size &row)> finishRow) const;
  void emitEpilogue(kernels::Elements &elements, const RowBlock &block,
                    const Size &group, const kernels::Buffer &sums,
                    const Size &row) const;

  const Product &product;
  Tiles &tiles;
  Ranges ranges;
  Size blockCount, tilesPerBlock;
  int64_t mostRows;
};

} // namespace plait::cpu
