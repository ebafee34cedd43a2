// The code for a block of a product's rows by a group of its columns, whose
// sums lie on the stack. Matmul and attention kernels share it.

#pragma once

#include "Backends/CPU/Schedules/Product.h"
#include "Backends/CPU/Schedules/Tiles.h"
#include "Kernels/Emit/Elements.h"

namespace plait::cpu {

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
