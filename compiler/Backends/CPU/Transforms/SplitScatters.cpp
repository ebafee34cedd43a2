#include "Backends/CPU/CPU.h"

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Tensor.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::cpu {

#define GEN_PASS_DEF_SPLITSCATTERSPASS
#include "Backends/CPU/Passes.h.inc"

namespace {

/// Fixed, so that every thread count gives the same bits.
constexpr int64_t kChunks = 8;
constexpr int64_t kMinUpdates = 32'768;
/// So that the private sums cost little to clear and to add up.
constexpr int64_t kMinUpdatesPerElement = 2 * kChunks;

bool isWorthSplitting(ScatterOp op, const Ranges &ranges) {
  ScatterDimensionNumbersAttr numbers = op.getScatterDimensionNumbers();
  Type element = getElementTypeOrSelf(op.getResult(0));
  int64_t updates = ranges.typicalOf(product(shapeOf(op.getUpdates()[0])));
  // Narrow floats would be rounded between the two stages.
  return op.getNumResults() == 1 && element.getIntOrFloatBitWidth() >= 32 &&
         element == getElementTypeOrSelf(op.getUpdates()[0]) &&
         isa_and_nonnull<AddOp>(
             combinerOf(op.getUpdateComputation().front(), 0)) &&
         numbers.getInputBatchingDims().empty() &&
         numbers.getIndexVectorDim() > 0 &&
         !llvm::is_contained(numbers.getUpdateWindowDims(), 0) &&
         updates >= kMinUpdates &&
         ranges.typicalOf(shapeOf(op.getUpdates()[0])[0]) >= kChunks &&
         updates / kMinUpdatesPerElement >=
             ranges.typicalOf(product(shapeOf(op.getResult(0))));
}

void split(ScatterOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Tensor input(b, op.getInputs()[0]), indices(b, op.getScatterIndices()),
      updates(b, op.getUpdates()[0]);
  Size count = updates.shape()[0], step = floorDiv(count, kChunks),
       covered = step * kChunks;
  auto inChunks = [&](Tensor all) {
    Shape shape = all.shape();
    shape[0] = step;
    shape.insert(shape.begin(), kChunks);
    return all.slice(0, 0, covered).reshape(shape);
  };
  auto shifted = [](ArrayRef<int64_t> dimensions) {
    return llvm::map_to_vector(dimensions, [](int64_t d) { return d + 1; });
  };

  Shape shape = input.shape();
  shape.insert(shape.begin(), kChunks);
  Value zeros = Tensor::splat(b, shape, input.element(), -0.0);
  Value chunkedIndices = inChunks(indices), chunkedUpdates = inChunks(updates);
  auto chunked = cast<ScatterOp>(b.clone(*op));
  chunked->setOperands({zeros, chunkedIndices, chunkedUpdates});
  chunked.getResult(0).setType(cast<RankedTensorType>(zeros.getType()));
  ScatterDimensionNumbersAttr numbers = op.getScatterDimensionNumbers();
  chunked.setScatterDimensionNumbersAttr(ScatterDimensionNumbersAttr::get(
      b.getContext(), shifted(numbers.getUpdateWindowDims()),
      shifted(numbers.getInsertedWindowDims()), int64_t{0}, int64_t{0},
      shifted(numbers.getScatterDimsToOperandDims()),
      numbers.getIndexVectorDim() + 1));

  Tensor result = input;
  for (int64_t chunk : llvm::seq(kChunks))
    result = result + Tensor(b, chunked.getResult(0))
                          .slice(0, chunk, 1)
                          .reshape(input.shape());
  if (covered == count) {
    op.getResult(0).replaceAllUsesWith(result);
    op->erase();
    return;
  }
  Value lastIndices = indices.slice(0, covered, count - covered);
  op->setOperands(
      {result, lastIndices, updates.slice(0, covered, count - covered)});
}

struct SplitScattersPass : impl::SplitScattersPassBase<SplitScattersPass> {
  void runOnOperation() override {
    Ranges ranges = rangesOf(getOperation());
    getOperation()->walk([&](ScatterOp op) {
      if (isWorthSplitting(op, ranges))
        split(op);
    });
  }
};

} // namespace
} // namespace plait::cpu
