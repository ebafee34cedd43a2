// StableHLO's maxima and minima give NaN for a NaN, and TensorRT's need not.
// Such a layer is only marked at first, since its test would hide a softmax or
// a ReLU from `raiseLayers`.

#include "Backends/TensorRT/Convert/Converter.h"

#include <cmath>

using namespace mlir;

namespace plait::tensorrt {

/// On a layer that takes a maximum or a minimum: it must give NaN for a NaN.
constexpr StringLiteral kKeepsNaN = "tensorrt.keeps_nan";

Layer keepingNaN(Layer extreme) {
  if (Operation *op = Value(extreme).getDefiningOp();
      extreme.isFloat() &&
      isa_and_nonnull<ElementWiseOp, PoolingOp, ReduceOp>(op))
    op->setAttr(kKeepsNaN, UnitAttr::get(op->getContext()));
  return extreme;
}

/// Where a NaN is among the inputs of an element of the layer's result.
static Layer findNaNs(ImplicitLocOpBuilder &b, Operation *op) {
  Layer isNaN = Layer(b, op->getOperand(0)).isNaN();
  if (isa<ElementWiseOp>(op)) {
    std::optional<double> other = splatOf(op->getOperand(1));
    return other && !std::isnan(*other)
               ? isNaN
               : isNaN | Layer(b, op->getOperand(1)).isNaN();
  }
  Operation *any = b.clone(*op);
  Layer marks = isNaN.cast(getElementTypeOrSelf(op->getResult(0)));
  any->moveAfter(Value(marks).getDefiningOp());
  any->setOperand(0, marks);
  if (auto reduce = dyn_cast<ReduceOp>(any))
    reduce.setReduceOperation(ReduceOperation::kMAX);
  return Layer(b, any->getResult(0)) > 0;
}

void propagateNaNs(Operation *network) {
  network->walk([](Operation *op) {
    if (!op->removeAttr(kKeepsNaN))
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op->getNextNode());
    Layer extreme(b, op->getResult(0));
    Value guarded = findNaNs(b, op).choose(
        extreme.number(std::numeric_limits<double>::quiet_NaN()), extreme);
    op->getResult(0).replaceAllUsesExcept(guarded, guarded.getDefiningOp());
  });
}

} // namespace plait::tensorrt
