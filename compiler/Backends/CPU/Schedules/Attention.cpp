#include "Backends/CPU/Schedules/Attention.h"

#include "Backends/CPU/Schedules/Tiles.h"
#include "Kernels/Accesses.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

/// More would push short rows of scores out of the first-level cache.
constexpr int64_t kMaxTiles = 8;

std::optional<Attention> Attention::match(func::FuncOp kernel,
                                          const Ranges &ranges) {
  auto products = llvm::to_vector(kernel.getOps<MatmulOp>());
  if (products.size() != 2)
    return std::nullopt;
  Attention attention(products[0], products[1], ranges);
  const Product &scoring = attention.scoring, &mixing = attention.mixing;
  int64_t mostColumns =
      kScoreBytes / Tiles::kMaxRows / bytesPerElement(scoring.element);
  if (!products[1].getLhs().getDefiningOp() ||
      scoring.element != mixing.factor || scoring.taps != 1 ||
      mixing.taps != 1 || scoring.columns != mixing.op.getDepth() ||
      !ranges.provesAtMost(scoring.columns, mostColumns) ||
      product(scoring.batchShape) * scoring.rows !=
          product(mixing.batchShape) * mixing.rows ||
      !attention.findWeightsRow() || !attention.findScoresRow())
    return std::nullopt;
  return attention;
}

/// `mixing` must read its operand by whole dimensions, each of them once.
bool Attention::findWeightsRow() {
  Shape shape = shapeOf(mixing.op.getLhs());
  Shape extents = shapeOf(mixing.op.getResult());
  Shape strides(mixing.op.getBatchStrides().getValues());
  llvm::append_range(strides, mixing.op.getRowStrides().getValues());
  if (shape.size() < 2 || shape.back() != mixing.op.getDepth())
    return false;
  for (auto [extent, stride] : llvm::zip(extents, strides)) {
    std::optional<size_t> &found = dimensions.emplace_back();
    for (size_t d : llvm::seq(shape.size() - 1))
      if (shape[d] == extent &&
          product(ArrayRef(shape).drop_front(d + 1)) == stride)
        found = d;
    if (!found && extent != 1)
      return false;
  }
  return llvm::all_of(llvm::seq(shape.size() - 1), [&](size_t d) {
    return shape[d] == 1 || llvm::count(dimensions, d) == 1;
  });
}

/// A row of weights must follow from one row of scores.
bool Attention::findScoresRow() {
  Operation *root = mixing.op.getLhs().getDefiningOp();
  Accesses accesses(root, ranges, /*anchored=*/false);
  for (Operation *op = root; op != scoring.op; op = op->getPrevNode()) {
    if (!op || (!accesses.of(op).empty() && isAlwaysStored(op)))
      return false;
    accesses.expand(op);
  }
  weights = accesses.of(root).front().index;
  weights.pop_back();
  const Loop *columnLoop = accesses.domainLoops().back();
  const Loop *rowLoop = accesses.commonRowLoop(scoring.op);
  if (!columnLoop || !rowLoop || rowLoop->kind != Loop::Kind::Domain ||
      rowLoop == columnLoop)
    return false;
  ArrayRef<Access> reads = accesses.of(scoring.op.getOperation());
  scores = Index(ArrayRef(reads.front().index).drop_back());
  if (llvm::any_of(scores, isReadFromData))
    return false;

  // The rows of a block must share their keys.
  for (std::optional<size_t> d :
       ArrayRef(dimensions).drop_front(mixing.batchShape.size()))
    for (const Size &batch :
         ArrayRef(scores).take_front(scoring.batchShape.size()))
      if (d && weights[*d] != 0 && batch.uses(*weights[*d].symbolName()))
        return false;
  return true;
}

Size Attention::tilesPerBlock() const {
  int64_t room = kScoreBytes / Tiles::kMaxRows / kPanelBytes;
  return ranges.min(ranges.floorDiv(room, ranges.max(scoring.panels, 1)),
                    kMaxTiles);
}

Index Attention::substitute(ArrayRef<Size> index,
                            ArrayRef<Size> batchAndRow) const {
  auto valueOf = [&](StringRef name) -> std::optional<Size> {
    for (auto [d, value] : llvm::zip(dimensions, batchAndRow))
      if (d && weights[*d].symbolName() == name)
        return value;
    return std::nullopt;
  };
  return llvm::map_to_vector<4>(
      index, [&](const Size &size) { return size.substitute(valueOf); });
}

Index Attention::weightsRow(ArrayRef<Size> batchAndRow) const {
  return substitute(weights, batchAndRow);
}

Index Attention::scoresRow(ArrayRef<Size> batchAndRow) const {
  return substitute(scores, batchAndRow);
}

} // namespace plait::cpu
