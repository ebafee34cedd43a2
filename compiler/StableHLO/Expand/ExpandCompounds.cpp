// Ops that are a few simpler ops put together.

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Dimensions.h"
#include "StableHLO/Expand/Loops.h"
#include "StableHLO/Expand/Passes.h"
#include "StableHLO/Shapes/Windows.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDCOMPOUNDSPASS
#include "StableHLO/Expand/Passes.h.inc"

namespace {

/// The arithmetic of the batch norms. Narrow floats are widened first, since
/// neither a count of elements nor a sum of squares need fit them.
class Features {
public:
  template <typename Op>
  Features(ImplicitLocOpBuilder &b, Op op)
      : b(b), shape(shapeOf(op.getOperand())),
        dimension(static_cast<int64_t>(op.getFeatureIndex())),
        epsilon(op.getEpsilon().convertToDouble()),
        stated(getElementTypeOrSelf(op.getOperand())) {}

  Tensor read(Value value) const {
    return Tensor(b, value).convert(stated.isF64() ? stated : b.getF32Type());
  }
  Tensors finish(Tensors results) const {
    for (Tensor &result : results)
      result = result.convert(stated);
    return results;
  }

  Tensor spread(Tensor perFeature) const {
    return perFeature.broadcast(shape, dimension);
  }
  Tensor deviation(Tensor variance) const {
    return (variance + epsilon).apply<SqrtOp>();
  }
  Tensor normalize(Tensor centered, Tensor variance) const {
    return centered / spread(deviation(variance));
  }

  Tensor sum(Tensor terms) const {
    return terms.sum(otherDimensions(shape.size(), dimension));
  }
  Tensor meanFrom(Tensor sum) const {
    Shape others = shape;
    others[dimension] = 1;
    return sum / indexOf(b, product(others)).convert(sum.element());
  }

private:
  ImplicitLocOpBuilder &b;
  Shape shape;
  int64_t dimension;
  double epsilon;
  Type stated;
};

template <typename Op>
Tensor scaleAndShift(const Features &f, Op op, Tensor normalized) {
  return normalized * f.spread(f.read(op.getScale())) +
         f.spread(f.read(op.getOffset()));
}

Tensors expand(ImplicitLocOpBuilder &b, BatchNormInferenceOp op) {
  Features f(b, op);
  Tensor centered = f.read(op.getOperand()) - f.spread(f.read(op.getMean()));
  return f.finish(
      {scaleAndShift(f, op, f.normalize(centered, f.read(op.getVariance())))});
}

Tensors expand(ImplicitLocOpBuilder &b, BatchNormTrainingOp op) {
  Features f(b, op);
  Tensor x = f.read(op.getOperand()), mean = f.meanFrom(f.sum(x));
  Tensor centered = x - f.spread(mean);
  Tensor variance = f.meanFrom(f.sum(centered * centered));
  return f.finish(
      {scaleAndShift(f, op, f.normalize(centered, variance)), mean, variance});
}

Tensors expand(ImplicitLocOpBuilder &b, BatchNormGradOp op) {
  Features f(b, op);
  Tensor variance = f.read(op.getVariance());
  Tensor gradient = f.read(op.getGradOutput());
  Tensor normalized = f.normalize(
      f.read(op.getOperand()) - f.spread(f.read(op.getMean())), variance);
  Tensor ofScale = f.sum(gradient * normalized), ofOffset = f.sum(gradient);
  Tensor ofOperand = (gradient - f.spread(f.meanFrom(ofOffset)) -
                      normalized * f.spread(f.meanFrom(ofScale))) *
                     f.spread(f.read(op.getScale()) / f.deviation(variance));
  return f.finish({ofOperand, ofScale, ofOffset});
}

Tensors expand(ImplicitLocOpBuilder &b, MapOp op) {
  Shape shape = shapeOf(op.getResult());
  Region &body = op.getComputation();
  if (!isScalarArithmetic(body)) {
    Tensor blank =
        Tensor::splat(b, product(shape), getElementTypeOrSelf(op), 0);
    auto mapOne = [&](Tensor position, const Tensors &result) {
      Tensors elements = elementsAt(asTensors(b, op.getInputs()), position);
      return withElementsAt(result, position, applyBody(body, elements));
    };
    return {repeat(b, product(shape), {blank}, mapOne).front().reshape(shape)};
  }
  return {Tensor(b, applyToEachElement(b, body, op.getInputs()))};
}

/// For each window, where in the flattened operand its chosen element lies, or
/// -1 if it holds only padding.
Tensor choosePositions(ImplicitLocOpBuilder &b, SelectAndScatterOp op,
                       const Ranges &ranges) {
  Tensor operand(b, op.getOperand());
  Size count = product(operand.shape());
  Type index =
      b.getIntegerType(llvm::isInt<32>(ranges.rangeOf(count).max) ? 32 : 64);
  SmallVector<Value> inputs = {
      operand, Tensor::iota(b, count, index, 0).reshape(operand.shape())};
  SmallVector<Value> initials = {Tensor::splat(b, {}, operand.element(), 0),
                                 Tensor::splat(b, {}, index, -1)};
  Shape windows = shapeOf(op.getSource());
  auto choice = ReduceWindowOp::create(
      b,
      {getTensorType(windows, operand.element()),
       getTensorType(windows, index)},
      inputs, initials, b.getDenseI64ArrayAttr(op.getWindow().sizes),
      op.getWindowStridesAttr(), /*base_dilations=*/nullptr,
      /*window_dilations=*/nullptr, op.getPaddingAttr());

  SmallVector<Value> both = initials;
  both.append(initials);
  buildBody(b, choice.getBody(), scalarTypesOf(both), [&](ValueRange values) {
    Tensors x = asTensors(b, values);
    Tensor prefersFirst = applyBody(op.getSelect(), {x[0], x[2]}).front();
    Tensor keeps = (x[3] < 0) | ((x[1] >= 0) & prefersFirst);
    return SmallVector<Value>{keeps.choose(x[0], x[2]),
                              keeps.choose(x[1], x[3])};
  });
  return {b, choice.getResult(1)};
}

/// Gives each element of the operand the value of the window in whose stride it
/// lies, or else `fill`.
Tensor repeatOverStrides(Tensor perWindow, double fill, SelectAndScatterOp op) {
  ImplicitLocOpBuilder &b = perWindow.builder();
  SymbolicWindow window = windowOf(op);
  Shape split, covered, shape = shapeOf(op.getResult());
  SmallVector<int64_t> dimensions;
  Padding rest(shape.size());
  for (auto [d, count] : llvm::enumerate(perWindow.shape())) {
    dimensions.push_back(std::ssize(split));
    split.append({count, window.strides[d]});
    covered.push_back(count * window.strides[d]);
    rest.low[d] = -window.padding.low[d];
    rest.high[d] = shape[d] - covered[d] - rest.low[d];
  }
  Value repeated = perWindow.broadcast(split, dimensions).reshape(covered);
  if (rest.isEmpty())
    return {b, repeated};
  Value filler = Tensor::splat(b, {}, perWindow.element(), fill);
  return {b,
          PadOp::create(b, getTensorType(shape, perWindow.element()), repeated,
                        filler, rest.low, rest.high, rest.interior)};
}

Tensors expand(ImplicitLocOpBuilder &b, SelectAndScatterOp op) {
  Shape shape = shapeOf(op.getResult());
  Type element = getElementTypeOrSelf(op);
  Tensor positions = choosePositions(b, op, rangesOf(op));
  Value blank = Tensor(b, op.getInitValue())
                    .convert(element)
                    .broadcast(product(shape), {});
  Value updates = Tensor(b, op.getSource()).convert(element);
  // If windows do not overlap, each element can look up whether it was chosen.
  if (Window window = op.getWindow();
      llvm::equal(window.sizes, window.strides) &&
      isScalarArithmetic(op.getScatter())) {
    Tensor start = Tensor(b, blank).reshape(shape);
    Tensor own = Tensor::iota(b, product(shape), positions.element(), 0);
    Tensor combined(
        b, applyToEachElement(b, op.getScatter(),
                              {start, repeatOverStrides({b, updates}, 0, op)}));
    return {repeatOverStrides(positions, -1, op)
                .equals(own.reshape(shape))
                .choose(combined, start)};
  }
  auto roles = ScatterDimensionNumbersAttr::get(
      b.getContext(), {}, /*inserted_window_dims=*/0, {}, {},
      /*scatter_dims_to_operand_dims=*/0,
      /*index_vector_dim=*/std::ssize(shape));
  auto scatter =
      ScatterOp::create(b, blank.getType(), blank, positions, updates, roles);
  copyBody(b, op.getScatter().front(), scatter.getUpdateComputation());
  return {Tensor(b, scatter.getResult(0)).reshape(shape)};
}

struct ExpandCompoundsPass
    : impl::ExpandCompoundsPassBase<ExpandCompoundsPass> {
  void runOnOperation() override {
    expandEach<BatchNormGradOp, BatchNormInferenceOp, BatchNormTrainingOp,
               MapOp, SelectAndScatterOp>(
        getOperation(),
        [](ImplicitLocOpBuilder &b, auto op) { return expand(b, op); });
  }
};

} // namespace
} // namespace plait::stablehlo
