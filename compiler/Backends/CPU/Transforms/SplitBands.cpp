#include "Backends/CPU/CPU.h"

#include "StableHLO/Builders/Tensor.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::cpu {

#define GEN_PASS_DEF_SPLITBANDSPASS
#include "Backends/CPU/Passes.h.inc"

namespace {

/// Whether the sums of a dot jump from row to row of this operand, which is too
/// large for the cache.
bool walksLongColumns(Value operand, int64_t contracting) {
  constexpr int64_t kLongRow = 256, kUncached = 1 << 18;
  Ranges ranges = rangesOf(operand.getParentRegion()->getParentOp());
  Shape shape = shapeOf(operand);
  return ranges.typicalOf(product(
             ArrayRef(shape).drop_front(contracting + 1))) >= kLongRow &&
         ranges.typicalOf(product(shape)) >= kUncached;
}

void splitIntoBands(DotGeneralOp op) {
  // As many streams as the processor's prefetcher follows.
  constexpr int64_t kBand = 16;
  DotDimensionNumbersAttr roles = op.getDotDimensionNumbers();
  Type element = op.getType().getElementType();
  if (!isa<FloatType>(element) || !roles.getLhsBatchingDimensions().empty() ||
      roles.getLhsContractingDimensions().size() != 1)
    return;
  int64_t left = roles.getLhsContractingDimensions()[0];
  int64_t right = roles.getRhsContractingDimensions()[0];
  Size depth = shapeOf(op.getLhs())[left], bands = floorDiv(depth, kBand);
  if (bands * kBand != depth || bands == 1 ||
      (!walksLongColumns(op.getLhs(), left) &&
       !walksLongColumns(op.getRhs(), right)))
    return;

  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto inBands = [&](Value operand, int64_t dimension) -> Value {
    Shape shape = shapeOf(operand);
    shape[dimension] = kBand;
    shape.insert(shape.begin() + dimension, bands);
    return Tensor(b, operand).reshape(shape);
  };
  Value lhs = inBands(op.getLhs(), left), rhs = inBands(op.getRhs(), right);
  Shape shape = shapeOf(op.getResult());
  shape.insert(shape.begin(), bands);
  auto partial = DotGeneralOp::create(
      b, getTensorType(shape, element.isF64() ? element : b.getF32Type()), lhs,
      rhs,
      DotDimensionNumbersAttr::get(b.getContext(), left, right, left + 1,
                                   right + 1),
      nullptr, nullptr);
  partial->setAttr(kernels::kStored, b.getUnitAttr());
  op.replaceAllUsesWith(Value(Tensor(b, partial).sum(0).convert(element)));
  op.erase();
}

struct SplitBandsPass : impl::SplitBandsPassBase<SplitBandsPass> {
  void runOnOperation() override { getOperation()->walk(splitIntoBands); }
};

} // namespace
} // namespace plait::cpu
