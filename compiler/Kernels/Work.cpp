#include "Kernels/Work.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::kernels {

int64_t costOf(Operation *op) {
  if (isRearrangement(op) || isa<ConstantOp, IotaOp, SizeOp>(op))
    return 0;
  if (isa<Atan2Op, CbrtOp, PowOp, RemOp, TanOp>(op))
    return 100;
  if (isa<CosineOp, SineOp>(op))
    return 30;
  if (isa<Exp2Op, ExpOp, Expm1Op, Log1pOp, Log2Op, LogOp, LogisticOp, TanhOp>(
          op))
    return 20;
  if (isa<DivOp, GatherOp, RsqrtOp, SqrtOp>(op))
    return 6;
  return 1;
}

Work workOf(Operation *op, const Ranges &ranges) {
  // For each element. These use no vectors, or pass over it many times.
  constexpr double kSort = 400, kScattered = 20;
  auto count = [&](ArrayRef<Size> shape) {
    double elements = 1;
    for (const Size &size : shape)
      elements *=
          static_cast<double>(std::max<int64_t>(ranges.typicalOf(size), 1));
    return elements;
  };
  double elements = count(domainOf(op));
  if (isa<ConvolutionOp, DotGeneralOp>(op))
    return {elements + count(shapeOf(op->getOperand(0))) +
                count(shapeOf(op->getOperand(1))),
            elements * count(reducedExtents(op))};
  if (isReduction(op))
    elements *= count(reducedExtents(op));
  if (isa<SortOp>(op))
    return {elements * kSort, 0};
  if (isa<ScanOp, ScatterOp>(op))
    return {elements * kScattered, 0};
  return {elements * static_cast<double>(1 + costOf(op)), 0};
}

} // namespace plait::kernels
