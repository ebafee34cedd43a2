#include "Kernels/Work.h"

#include "Kernels/Accesses.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::kernels {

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

bool isGenerated(Operation *op) {
  return isa<SizeOp, BroadcastInDimOp, ConstantOp, IotaOp>(op);
}

} // namespace plait::kernels
