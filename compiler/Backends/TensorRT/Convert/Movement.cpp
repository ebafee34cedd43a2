// Constants, shuffles, slices, pads and concatenation.

#include "Backends/TensorRT/Convert/Converter.h"

using namespace mlir;

namespace plait::tensorrt {

Layer lower(Converter &c, hlo::ConstantOp op) {
  auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
  if (!splat)
    return Layer::constant(c.b, op.getValue());
  Type element = splat.getElementType();
  Layer scalar =
      element.isInteger(8)
          ? Layer::size(c.b,
                        APSInt(splat.getSplatValue<APInt>(),
                               element.isUnsignedInteger())
                            .getExtValue(),
                        computingTypeOf(element))
          : Layer::constant(
                c.b, splat.resizeSplat(RankedTensorType::get({}, element)));
  return scalar.reshape(Shape(op.getType().getRank(), 1));
}

Layer lower(Converter &c, hlo::IotaOp op) {
  Shape shape = shapeOf(op.getResult());
  int64_t axis = op.getIotaDimensionAttr().getInt();
  return convertTo(Layer::iota(c.b, shape[axis]).along(axis, std::ssize(shape)),
                   op.getType().getElementType());
}

Layer lower(Converter &c, SizeOp op) {
  Type element = op.getType().getElementType();
  Type wide = element.isInteger(64) ? element : c.b.getI32Type();
  return convertTo(Layer::size(c.b, op.getValue(), wide), element);
}

Layer lower(Converter &c, hlo::BroadcastInDimOp op) {
  ArrayRef<int64_t> dimensions = op.getBroadcastDimensions();
  auto order = llvm::to_vector(llvm::seq(std::ssize(dimensions)));
  std::ranges::sort(order, {}, [&](int64_t d) { return dimensions[d]; });
  Layer x = c.compact(op.getOperand());
  Shape shape(op.getType().getRank(), 1);
  for (auto [d, size] : llvm::zip(dimensions, x.shape()))
    shape[d] = size;
  return x.transpose(order).reshape(shape);
}

Layer lower(Converter &c, hlo::ReshapeOp op) {
  Layer x = c.compact(op.getOperand());
  if (product(x.shape()) == 1)
    return x.reshape(Shape(op.getType().getRank(), 1));
  return x.expand(shapeOf(op.getOperand())).reshape(shapeOf(op.getResult()));
}

Layer lower(Converter &c, hlo::TransposeOp op) {
  return c.compact(op.getOperand()).transpose(op.getPermutation());
}

Layer lower(Converter &c, hlo::ReverseOp op) {
  Layer x = c.compact(op.getOperand());
  Shape starts(x.rank());
  SmallVector<int64_t> strides(x.rank(), 1);
  for (int64_t d : op.getDimensions())
    std::tie(starts[d], strides[d]) = std::tuple(x.shape()[d] - 1, -1);
  return x.slice(starts, x.shape(), strides);
}

Layer lower(Converter &c, hlo::SliceOp op) {
  SmallVector<int64_t> strides;
  for (const Size &stride : op.getStrides()) {
    if (!stride.constant())
      return c.refuse("its stride is not fixed");
    strides.push_back(stride.constantTerm());
  }
  Layer x = c.compact(op.getOperand());
  Shape starts = op.getStartIndices(), sizes = shapeOf(op.getResult());
  for (auto [start, size, length] : llvm::zip(starts, sizes, x.shape()))
    if (length == 1)
      std::tie(start, size) = std::tuple(0, 1);
  return x.slice(starts, sizes, strides);
}

/// Puts `gap` copies of `fill` between the elements along one dimension.
static Layer spreadOut(Layer x, Layer fill, int64_t axis, const Size &gap) {
  Shape split = x.shape(), joined = split, after(x.rank() + 1);
  split.insert(split.begin() + axis + 1, 1);
  after[axis + 1] = gap;
  joined[axis] *= gap + 1;
  return x.reshape(split)
      .pad(fill, Shape(after.size()), after)
      .reshape(joined)
      .slice(axis, 0, joined[axis] - gap);
}

Layer lower(Converter &c, hlo::PadOp op) {
  Layer x = c.full(op.getOperand()), fill = c.compact(op.getPaddingValue());
  for (auto [axis, gap] : llvm::enumerate(op.getInteriorPadding()))
    if (gap != 0)
      x = spreadOut(x, fill, static_cast<int64_t>(axis), gap);
  // What a negative edge cuts off goes after the others have been added.
  Shape before = op.getEdgePaddingLow(), after = op.getEdgePaddingHigh();
  Shape starts;
  for (auto [low, high] : llvm::zip(before, after)) {
    starts.push_back(c.ranges.max(-low, 0));
    low = c.ranges.max(low, 0);
    high = c.ranges.max(high, 0);
  }
  return x.pad(fill, before, after)
      .slice(starts, shapeOf(op.getResult()),
             SmallVector<int64_t>(x.rank(), 1));
}

Layer lower(Converter &c, hlo::ConcatenateOp op) {
  return Layer::concatenate(c.full(op.getInputs()),
                            op.getDimensionAttr().getInt());
}

} // namespace plait::tensorrt
