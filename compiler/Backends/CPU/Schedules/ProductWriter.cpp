// For each slice of the depth, every tile of rows passes over the same piece of
// the packed matrix, which stays in the cache, and fetches its share of the
// next piece from memory meanwhile. After the last slice, the epilogue runs on
// each tile at once.

#include "Backends/CPU/Schedules/ProductWriter.h"

#include "Backends/CPU/Schedules/ComputedPanels.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

/// A piece of the packed matrix then takes 128 KiB, so that it, the next one
/// and the rows fit in the second-level cache together.
constexpr int64_t kMaxSlice = 512;

/// As few as `most` allows.
static Size countParts(const Size &extent, const Size &most,
                       const Ranges &ranges) {
  return ranges.max(ranges.floorDiv(extent + most - 1, most), 1);
}

ProductWriter::ProductWriter(const Product &product, Tiles &tiles,
                             const Size &mostTiles)
    : product(product), tiles(tiles), ranges(rangesOf(product.op)),
      blockCount(countParts(ceilDiv(product.rows, Tiles::kMaxRows), mostTiles,
                            ranges)),
      tilesPerBlock(
          ceilDiv(ceilDiv(product.rows, Tiles::kMaxRows), blockCount)),
      mostRows(std::min(ranges.rangeOf(product.rows).max,
                        ranges.rangeOf(mostTiles).max * Tiles::kMaxRows)) {}

RowBlock ProductWriter::openBlock(LoopNest &nest, const Size &batch,
                                  const Size &number) const {
  ImplicitLocOpBuilder &b = nest.builder();
  Size full = nest.abbreviate(tilesPerBlock) * Tiles::kMaxRows;
  Size first = number * full;
  return {delinearize(batch, product.batchShape, nest.ranges()),
          first,
          blockCount == 1 ? product.rows
                          : nest.abbreviate(min(full, product.rows - first)),
          {},
          allocateOnStack(b, b.getI64Type(), mostRows)};
}

/// The heights that tiles can have, each of which costs a function.
SmallVector<int64_t> ProductWriter::possibleTileRows() const {
  std::optional<int64_t> total = product.rows.constant();
  if (!total || !tilesPerBlock.constant())
    return llvm::to_vector(
        llvm::seq_inclusive<int64_t>(1, std::min(Tiles::kMaxRows, mostRows)));
  int64_t full =
      std::min(tilesPerBlock.constantTerm() * Tiles::kMaxRows, *total);
  SetVector<int64_t> heights;
  for (int64_t block : {full, (*total - 1) % full + 1}) {
    int64_t count = llvm::divideCeilSigned(block, Tiles::kMaxRows);
    heights.insert(block / count);
    heights.insert(llvm::divideCeilSigned(block, count));
  }
  return llvm::to_vector(heights);
}

void ProductWriter::callTiles(LoopNest &nest, const RowBlock &block,
                              const Buffer &sums, const Size &sumsStride,
                              TileArguments arguments,
                              function_ref<void(const Size &)> afterRow) const {
  // Tiles are of even height, since a very low one wastes registers.
  Size count = nest.abbreviate(ceilDiv(block.count, Tiles::kMaxRows));
  Size height = nest.abbreviate(floorDiv(block.count, count));
  Size taller = nest.abbreviate(block.count - height * count);

  arguments.sumsStride = nest.valueOf(sumsStride);
  arguments.tileCount = nest.valueOf(count);
  nest.forEach(count, [&](const Size &tile) {
    auto start = [&](const Size &t) {
      return t * height + nest.ranges().min(t, taller);
    };
    Size first = nest.abbreviate(start(tile));
    Size tileRows =
        taller == 0 ? height : nest.abbreviate(start(tile + 1) - start(tile));
    arguments.rowOffsets = addressOf(nest, block.offsets, first);
    arguments.sums = addressOf(nest, sums, first * sumsStride);
    arguments.tile = nest.valueOf(tile);
    for (int64_t candidate : possibleTileRows())
      nest.whenNonNegative({tileRows - candidate, candidate - tileRows}, [&] {
        tiles.call(nest.builder(), candidate, arguments);
      });
    if (afterRow)
      nest.forEach(tileRows, [&](const Size &row) { afterRow(first + row); });
  });
}

void ProductWriter::emitSlices(
    Elements &elements, const RowBlock &block, const Size &group,
    const Buffer &sums, function_ref<void(const Size &)> finishRow) const {
  LoopNest &nest = elements.nest();
  const Ranges &known = nest.ranges();
  MatmulOp op = product.op;
  std::optional<ComputedPanels> computed;
  if (op.getPacked().getDefiningOp())
    computed.emplace(elements, product, block.batch, group);
  Size slices = countParts(
      op.getDepth(), computed ? ComputedPanels::kSlice : kMaxSlice, ranges);
  Size sliceDepth = computed ? ComputedPanels::kSlice
                             : nest.abbreviate(ceilDiv(op.getDepth(), slices));

  auto emitSlice = [&](const Size &tap, const Size &slice) {
    Size firstK = slice * sliceDepth;
    Size depth = nest.abbreviate(known.min(sliceDepth, op.getDepth() - firstK));
    Size step = tap * slices + slice;
    Size stepsLeft = nest.abbreviate(product.taps * slices - 1 - step);

    TileArguments arguments(product.factor, product.element);
    Index tapIndex = delinearize(tap, op.getTapCounts().getValues(), known);
    arguments.lhs =
        addressOf(nest, block.lhs, product.offsetOfTap(tapIndex) + firstK);
    arguments.depth = nest.valueOf(depth);
    arguments.panels =
        nest.valueOf(known.min(product.panels - group * Tiles::kPanelsPerGroup,
                               Tiles::kPanelsPerGroup));
    arguments.continues = nest.valueOf(step);
    if (computed) {
      arguments.packed = computed->makePiece(tap, slice).address;
      arguments.panelStride = nest.valueOf(sliceDepth * product.panelColumns);
      arguments.nextPanels = nest.valueOf(0);
    } else {
      arguments.packed =
          addressOf(nest, elements.bufferOf(op.getPacked()),
                    product.offsetOfGroup(block.batch, group) +
                        (tap * op.getDepth() + firstK) * product.panelColumns);
      arguments.panelStride = nest.valueOf(product.panelStride);
      // The next piece is further down these panels, or atop the next ones.
      Size isLast = nest.abbreviate(1 - known.min(stepsLeft, 1));
      arguments.nextPanels = nest.valueOf(
          depth * product.panelColumns +
          isLast * (Tiles::kPanelsPerGroup - 1) * product.panelStride);
    }
    callTiles(nest, block, sums, product.groupColumns, arguments,
              [&](const Size &row) {
                nest.whenNonNegative(-stepsLeft, [&] { finishRow(row); });
              });
  };
  nest.forEach(product.taps, [&](const Size &tap) {
    nest.forEach(slices, [&](const Size &slice) { emitSlice(tap, slice); });
  });
}

void ProductWriter::emitGroup(Elements &elements, const RowBlock &block,
                              const Size &group) const {
  LoopNest &nest = elements.nest();
  Buffer sums = allocateOnStack(nest.builder(), product.element,
                                mostRows * product.groupColumns);
  auto finishRow = [&](const Size &row) {
    emitEpilogue(elements, block, group, sums, row);
  };
  if (!ComputedPanels::staysInRegisters(product))
    return emitSlices(elements, block, group, sums, finishRow);
  ComputedPanels(elements, product, block.batch, group).multiply(block, sums);
  nest.forEach(block.count, finishRow);
}

/// Where the element `index` of a product ends up in its kernel's result.
static Index followEpilogue(MatmulOp op, Index index, const Ranges &known) {
  DenseSet<Operation *> derived = {op};
  for (Operation *next = op->getNextNode(); next; next = next->getNextNode()) {
    if (llvm::none_of(next->getOperands(), [&](Value operand) {
          return derived.contains(operand.getDefiningOp());
        }))
      continue;
    derived.insert(next);
    if (isRearrangement(next))
      index = resultIndex(next, index, known);
  }
  return index;
}

void ProductWriter::emitEpilogue(Elements &elements, const RowBlock &block,
                                 const Size &group, const Buffer &sums,
                                 const Size &row) const {
  LoopNest &nest = elements.nest();
  Index index = block.batch;
  index.append(
      delinearize(nest.bind(nest.valueOf(block.first + row), product.rows),
                  product.rowShape, nest.ranges()));
  Size firstPanel = group * Tiles::kPanelsPerGroup;
  Span span = {
      firstPanel,
      nest.ranges().min(firstPanel + Tiles::kPanelsPerGroup, product.panels)};
  auto finish = [&](const Size &column) {
    Value sum = load(nest, sums,
                     row * product.groupColumns + column -
                         firstPanel * product.panelColumns);
    elements.supply(product.op.getResult(),
                    [sum](ArrayRef<Size>) { return sum; });
    // What uses the sum must stay here, whatever its index.
    nest.pin();
    Index position = index;
    position.push_back(column);
    elements.storeResults(followEpilogue(product.op, position, nest.ranges()));
  };
  nest.forEachVector(product.columns, product.panelColumns, finish, span);
}

} // namespace plait::cpu
