#include "Backends/TensorRT/Convert/Layer.h"

#include "Backends/TensorRT/IR/LayerRules.h"
#include "Executor/IR/Executor.h"
#include "StableHLO/Builders/Dimensions.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace plait::tensorrt {

Layer Layer::constant(ImplicitLocOpBuilder &b, ElementsAttr data) {
  return {b, ConstantOp::create(b, data.getType(), data)};
}

static Layer scalar(ImplicitLocOpBuilder &b, TypedAttr value) {
  return Layer::constant(
      b, DenseElementsAttr::get(RankedTensorType::get({}, value.getType()),
                                Attribute(value)));
}

Layer Layer::number(double number) const {
  return isFloat() ? scalar(*b, b->getFloatAttr(element(), number))
                   : size(static_cast<int64_t>(number));
}

Layer Layer::size(ImplicitLocOpBuilder &b, const Size &size, Type integer) {
  if (size.constant())
    return scalar(b, b.getIntegerAttr(integer, size.constantTerm()));
  return create<SizeOp>(b, {}, integer, size);
}

Layer Layer::iota(ImplicitLocOpBuilder &b, const Size &length) {
  return create<IotaOp>(b, length, b.getI32Type(), Value());
}

Layer Layer::concatenate(ArrayRef<Layer> parts, int64_t axis) {
  if (parts.size() == 1)
    return parts[0];
  Shape shape = parts[0].shape();
  for (Layer part : parts.drop_front())
    shape[axis] += part.shape()[axis];
  return create<ConcatenationOp>(*parts[0].b, shape, parts[0].element(),
                                 llvm::to_vector_of<Value>(parts), axis);
}

/// With leading dimensions of 1.
static Shape withRank(ArrayRef<Size> shape, size_t rank) {
  Shape longer(rank - shape.size(), 1);
  longer.append(shape.begin(), shape.end());
  return longer;
}

/// Gives the operands one rank, and returns the shape of the result.
static Shape align(ArrayRef<Layer *> operands) {
  Shape result;
  for (Layer *operand : operands)
    result.resize(std::max<size_t>(result.size(), operand->rank()), 1);
  for (Layer *operand : operands) {
    Shape shape = withRank(operand->shape(), result.size());
    *operand = operand->reshape(shape);
    for (auto [whole, own] : llvm::zip(result, shape))
      if (whole == 1)
        whole = own;
  }
  return result;
}

Layer Layer::apply(UnaryOperation kind) const {
  return into<UnaryOp>(shape(), kind);
}

Layer Layer::apply(ActivationType kind) const {
  return into<ActivationOp>(shape(), kind, nullptr);
}

Layer Layer::apply(ElementWiseOperation kind, Layer other) const {
  Layer first = *this;
  Shape result = align({&first, &other});
  return create<ElementWiseOp>(*b, result,
                               isComparison(kind) ? b->getI1Type() : element(),
                               first, other, kind);
}

static ElementsAttr widenBytes(ElementsAttr data, Type i32) {
  SmallVector<char> storage;
  bool isUnsigned = data.getElementType().isUnsignedInteger();
  auto wide = llvm::map_to_vector(
      executor::bytesIn(data, storage), [&](char byte) -> int32_t {
        return isUnsigned ? static_cast<uint8_t>(byte)
                          : static_cast<int8_t>(byte);
      });
  return DenseElementsAttr::get(data.getShapedType().clone(i32),
                                ArrayRef(wide));
}

Layer Layer::cast(Type to) const {
  // TensorRT lets only a dequantization read a constant of 8 bits.
  if (auto data = value.getDefiningOp<ConstantOp>();
      data && element().isInteger(8) && to.isInteger(32))
    return constant(*b, widenBytes(data.getWeights(), to));
  return to == element() ? *this : create<CastOp>(*b, shape(), to, value);
}

Layer Layer::widen() const {
  if (isFloat())
    return cast(b->getF32Type());
  return isBoolean() ? cast(b->getI32Type()) : *this;
}

Layer Layer::isNaN() const {
  return create<IsNaNOp>(*b, shape(), b->getI1Type(), value);
}

Layer Layer::select(Layer x, Layer y) const {
  if (x.isBoolean())
    return (*this & x) | (y & !*this);
  Layer condition = *this;
  Shape result = align({&condition, &x, &y});
  if (std::optional<double> holds = splatOf(value))
    return (*holds != 0 ? x : y).expand(result);
  return create<SelectOp>(*b, result, x.element(), condition, x, y);
}

Layer Layer::reshape(ArrayRef<Size> to) const {
  if (auto earlier = value.getDefiningOp<ReshapeOp>();
      earlier && !earlier.getShape())
    return Layer(*b, earlier.getInput()).reshape(to);
  return to == ArrayRef(shape()) ? *this : into<ReshapeOp>(to, Value());
}

Layer Layer::along(int64_t axis, int64_t rank) const {
  Shape to(rank, 1);
  to[axis] = product(shape());
  return reshape(to);
}

Layer Layer::transpose(ArrayRef<int64_t> order) const {
  if (auto earlier = value.getDefiningOp<TransposeOp>())
    return Layer(*b, earlier.getInput())
        .transpose(applyPermutation(earlier.getOrder(), order));
  Shape from = shape(), to = stablehlo::pick(from, order);
  if (stablehlo::movesOnlyOnes(from, order))
    return reshape(to);
  return into<TransposeOp>(
      to, AffineMap::getPermutationMap(order, b->getContext()));
}

Layer Layer::expand(ArrayRef<Size> to) const {
  Shape from = withRank(shape(), to.size());
  // Two spellings of one size need no layer of their own either.
  if (llvm::all_of_zip(from, to, [](const Size &own, const Size &wanted) {
        return own != 1 || wanted == 1;
      }))
    return reshape(to);
  return reshape(from).into<BroadcastOp>(
      to, Value(), llvm::to_vector(llvm::seq(std::ssize(to))));
}

Layer Layer::slice(ArrayRef<Size> starts, ArrayRef<Size> sizes,
                   ArrayRef<int64_t> strides) const {
  if (sizes == ArrayRef(shape()) &&
      llvm::all_of(starts, [](const Size &start) { return start == 0; }))
    return *this;
  return into<SliceOp>(sizes, Value(), Value(),
                       getSizeListAttr(b->getContext(), starts),
                       getSizeListAttr(b->getContext(), sizes), strides);
}

Layer Layer::slice(int64_t axis, const Size &start, const Size &size,
                   int64_t stride) const {
  Shape starts(rank()), sizes = shape();
  SmallVector<int64_t> strides(rank(), 1);
  std::tie(starts[axis], sizes[axis], strides[axis]) =
      std::tuple(start, size, stride);
  return slice(starts, sizes, strides);
}

Layer Layer::pad(Layer fill, ArrayRef<Size> before,
                 ArrayRef<Size> after) const {
  Shape to = shape();
  for (auto [size, low, high] : llvm::zip(to, before, after))
    size += low + high;
  if (to == shape())
    return *this;
  if (isBoolean())
    return widen().pad(fill.widen(), before, after) > 0;
  return into<PadOp>(to, fill.reshape(Shape()), Shape(before), Shape(after));
}

Layer Layer::reduce(ReduceOperation kind, ArrayRef<int64_t> axes) const {
  Shape to = shape();
  for (int64_t axis : axes)
    to[axis] = 1;
  return to == shape()
             ? *this
             : into<ReduceOp>(to, axes, /*keepDimensions=*/true, kind);
}

Layer Layer::gather(int64_t axis, Layer indices) const {
  return into<GatherOp>(gatheredShape(shape(), axis, indices.shape()), indices,
                        axis);
}

} // namespace plait::tensorrt
