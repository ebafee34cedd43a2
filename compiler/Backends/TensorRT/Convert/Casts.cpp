// Conversions between element types, and quantization.

#include "Backends/TensorRT/Convert/Converter.h"

#include "StableHLO/Shapes/IntegerArithmetic.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace plait::tensorrt {

Type computingTypeOf(Type element) {
  return element.isInteger(8) ? IntegerType::get(element.getContext(), 32)
                              : element;
}

Layer wrap(Layer x, Type element) {
  if (!element.isInteger(8))
    return x;
  Layer above = x - x.size(hlo::rangeOfType(element).min);
  return x - above.apply(ElementWiseOperation::kFLOOR_DIV, x.size(256)) * 256;
}

/// A cast is defined only inside the range.
static Layer saturate(Layer x, Type integer) {
  auto [least, most] = hlo::rangeOfType(integer);
  Layer isHuge = !(x < static_cast<double>(most));
  Layer inside = isHuge.choose(x.number(0), x.max(static_cast<double>(least)))
                     .cast(computingTypeOf(integer));
  return (isHuge & !x.isNaN()).choose(inside.size(most), inside);
}

Layer convertTo(Layer x, Type element) {
  Type to = computingTypeOf(element);
  if (element.isInteger(1))
    return x.isBoolean() ? x : !x.widen().equals(0);
  if (x.isFloat() && !element.isFloat())
    return saturate(x.widen(), element);
  if (element.isFloat())
    return x.element() == to ? x : x.cast(x.builder().getF32Type()).cast(to);
  return x.isBoolean() ? x.cast(to) : wrap(x.cast(to), element);
}

namespace {
/// What a layer of quantization takes.
struct Scale {
  ElementsAttr values;
  IntegerAttr axis;
};
} // namespace

/// TensorRT quantizes f32 to i8 by constant scales, and has no zero points.
template <typename Op>
static std::optional<Scale> scaleOf(Op op) {
  Value scale = op.getScale(), zero = op.getZeroPoint();
  SmallVector<int64_t> axes =
      llvm::to_vector(llvm::seq(op.getType().getRank()));
  while (auto spread = scale.getDefiningOp<hlo::BroadcastInDimOp>()) {
    axes = llvm::map_to_vector(spread.getBroadcastDimensions(),
                               [&](int64_t d) { return axes[d]; });
    scale = spread.getOperand();
  }
  while (auto spread = zero.getDefiningOp<hlo::BroadcastInDimOp>())
    zero = spread.getOperand();
  DenseFPElementsAttr values;
  if (!matchPattern(scale, m_Constant(&values)) ||
      !values.getElementType().isF32() || !matchPattern(zero, m_Zero()) ||
      !getElementTypeOrSelf(zero).isSignlessInteger(8) ||
      axes.size() > kMaxRank)
    return std::nullopt;
  Builder builder(op);
  if (values.isSplat())
    return Scale{
        values.resizeSplat(RankedTensorType::get({}, builder.getF32Type())),
        nullptr};
  if (axes.size() != 1)
    return std::nullopt;
  return Scale{values,
               builder.getI32IntegerAttr(static_cast<int32_t>(axes[0]))};
}

Layer lower(Converter &c, hlo::QuantizeOp op) {
  Type stored = op.getType().getElementType();
  auto least = static_cast<double>(op.getMinAttr().getInt());
  auto most = static_cast<double>(op.getMaxAttr().getInt());
  Layer scale = c.compact(op.getScale());
  if (std::optional<Scale> simple = scaleOf(op)) {
    Layer x = c.full(op.getOperand());
    if (least > INT8_MIN)
      x = x.max(scale * least);
    if (most < INT8_MAX)
      x = x.min(scale * most);
    return Layer::create<QuantizeOp>(c.b, x.shape(), stored, x,
                                     Layer::constant(c.b, simple->values),
                                     simple->axis);
  }
  Layer x = c.compact(op.getOperand()) / scale +
            convertTo(c.compact(op.getZeroPoint()), scale.element());
  x = keepingNaN(keepingNaN(x.max(least)).min(most));
  return convertTo(x.apply(UnaryOperation::kROUND), stored);
}

Layer lower(Converter &c, hlo::DequantizeOp op) {
  Type real = op.getType().getElementType();
  if (std::optional<Scale> simple = scaleOf(op))
    return Layer::create<DequantizeOp>(
        c.b, shapeOf(op.getResult()), real, c.stored(op.getOperand()),
        Layer::constant(c.b, simple->values), simple->axis);
  Layer x = c.compact(op.getOperand()), zero = c.compact(op.getZeroPoint());
  // The difference may not fit the stored type.
  if (!op.getOperand().getType().getElementType().isInteger(8))
    for (Layer *integers : {&x, &zero})
      *integers = integers->cast(c.b.getI64Type());
  return convertTo(x - zero, real) * c.compact(op.getScale());
}

} // namespace plait::tensorrt
