// TensorRT fuses attention and convolutions only if it sees their own layers.

#include "Backends/TensorRT/Convert/Converter.h"

#include <cmath>

using namespace mlir;

namespace plait::tensorrt {
namespace {

using Kind = ElementWiseOperation;

/// Looks through what changes neither the order of the elements nor, much,
/// their values.
Value peel(Value x) {
  while (x &&
         (x.getDefiningOp<ReshapeOp>() ||
          (x.getDefiningOp<CastOp>() && getElementTypeOrSelf(x).isFloat() &&
           getElementTypeOrSelf(x.getDefiningOp()->getOperand(0)).isFloat())))
    x = x.getDefiningOp()->getOperand(0);
  return x;
}

// Each of these gives nulls unless `x` is such a layer.

std::pair<Value, Value> operandsOf(Value x, Kind kind) {
  auto op = x ? peel(x).getDefiningOp<ElementWiseOp>() : nullptr;
  if (!op || op.getOperationKind() != kind)
    return {};
  return {op.getInput1(), op.getInput2()};
}

Value operandOf(Value x, UnaryOperation kind) {
  auto op = x ? peel(x).getDefiningOp<UnaryOp>() : nullptr;
  return op && op.getUnaryOperation() == kind ? op.getInput() : nullptr;
}

ReduceOp reductionOf(Value x, ReduceOperation kind) {
  auto op = x ? peel(x).getDefiningOp<ReduceOp>() : nullptr;
  return op && op.getReduceOperation() == kind && op.getKeepDimensions()
             ? op
             : nullptr;
}

/// The operand that is no constant, and the constant.
std::pair<Value, double> withConstant(Value x, Kind kind) {
  auto [first, second] = operandsOf(x, kind);
  if (!first)
    return {};
  if (kind != Kind::kDIV && splatOf(first))
    std::swap(first, second);
  std::optional<double> constant = splatOf(second);
  return {constant ? first : nullptr, constant.value_or(0)};
}

bool isSame(Value a, Value b) {
  return a && b && peel(a) == peel(b) && shapeOf(a) == shapeOf(b);
}

/// Whether `repeated` holds the result of `op`, in the shape that it gives.
bool spreads(Value repeated, ReduceOp op) {
  return op && shapeOf(repeated) == shapeOf(op.getResult());
}

/// exp(x - max(x)) / sum(exp(x - max(x)))
Value raiseSoftmax(ImplicitLocOpBuilder &b, ElementWiseOp op) {
  auto [powers, total] = operandsOf(op, Kind::kDIV);
  ReduceOp sum = reductionOf(total, ReduceOperation::kSUM);
  auto [x, largest] =
      operandsOf(operandOf(powers, UnaryOperation::kEXP), Kind::kSUB);
  ReduceOp max = reductionOf(largest, ReduceOperation::kMAX);
  if (!spreads(total, sum) || !spreads(largest, max) ||
      sum.getReduceAxes().size() != 1 ||
      sum.getReduceAxes() != max.getReduceAxes() ||
      !isSame(sum.getInput(), powers) || !isSame(max.getInput(), x) ||
      shapeOf(x) != shapeOf(powers))
    return nullptr;
  // The logits must not be rounded before their maximum is taken off.
  Type element = op.getType().getElementType();
  Layer logits(b, x);
  return (logits.element() == element ? logits : logits.widen())
      .into<SoftmaxOp>(shapeOf(x), sum.getReduceAxes()[0])
      .cast(element);
}

/// The sum of which `x` is the mean.
ReduceOp sumBehindMean(Value x) {
  auto [total, divisor] = withConstant(x, Kind::kDIV);
  if (!total) {
    std::tie(total, divisor) = withConstant(x, Kind::kPROD);
    divisor = 1 / divisor;
  }
  ReduceOp sum = reductionOf(total, ReduceOperation::kSUM);
  if (!sum)
    return nullptr;
  Size count = 1;
  for (int64_t axis : sum.getReduceAxes())
    count *= shapeOf(sum.getInput())[axis];
  // A reciprocal has been rounded.
  constexpr double kRounding = 1e-6;
  return count.constant() &&
                 std::abs(static_cast<double>(count.constantTerm()) / divisor -
                          1) < kRounding
             ? sum
             : nullptr;
}

/// The sum behind the mean, if `x` is a tensor less its mean.
ReduceOp centres(Value x) {
  auto [input, mean] = operandsOf(x, Kind::kSUB);
  ReduceOp sum = sumBehindMean(mean);
  return spreads(mean, sum) && isSame(sum.getInput(), input) &&
                 shapeOf(x) == shapeOf(input)
             ? sum
             : nullptr;
}

/// (x - mean(x)) / sqrt(mean((x - mean(x))^2) + epsilon)
Value raiseNorm(ImplicitLocOpBuilder &b, ElementWiseOp op) {
  auto [centred, repeated] = operandsOf(op, Kind::kDIV);
  Value deviation = repeated;
  if (!centred) {
    std::tie(centred, repeated) = operandsOf(op, Kind::kPROD);
    if (operandOf(centred, UnaryOperation::kRECIP))
      std::swap(centred, repeated);
    deviation = operandOf(repeated, UnaryOperation::kRECIP);
  }
  auto [variance, epsilon] =
      withConstant(operandOf(deviation, UnaryOperation::kSQRT), Kind::kSUM);
  ReduceOp sum = centres(centred), squares = sumBehindMean(variance);
  if (!sum || !spreads(repeated, squares) ||
      sum.getReduceAxes() != squares.getReduceAxes() ||
      shapeOf(sum.getInput()) != shapeOf(squares.getInput()))
    return nullptr;
  auto [factor, other] = operandsOf(squares.getInput(), Kind::kPROD);
  ReduceOp again = centres(factor);
  Layer x(b, sum.getInput());
  ArrayRef<int64_t> axes = sum.getReduceAxes();
  if (again != sum || !isSame(factor, other) ||
      axes.front() + std::ssize(axes) != x.rank())
    return nullptr;
  Shape weights = x.shape();
  std::fill_n(weights.begin(), axes.front(), 1);
  auto filled = [&](double number) {
    return Layer::constant(
        b, DenseElementsAttr::get(getTensorType(weights, x.element()),
                                  b.getFloatAttr(x.element(), number)));
  };
  return x
      .into<NormalizationOp>(x.shape(), filled(1), filled(0), axes,
                             APFloat(static_cast<float>(epsilon)))
      .cast(op.getType().getElementType());
}

/// A test for NaN would keep it from joining the layer before it.
Value raiseReLU(ImplicitLocOpBuilder &b, ElementWiseOp op) {
  auto [x, floor] = withConstant(op, Kind::kMAX);
  if (!x || floor != 0 || x.getType() != op.getType())
    return nullptr;
  return Layer(b, x).apply(ActivationType::kRELU);
}

} // namespace

void raiseLayers(Operation *network) {
  network->walk([](ElementWiseOp op) {
    if (!op.getType().getElementType().isFloat())
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    for (auto raise : {raiseSoftmax, raiseNorm, raiseReLU})
      if (Value layer = raise(b, op))
        return op.replaceAllUsesWith(layer);
  });
}

} // namespace plait::tensorrt
