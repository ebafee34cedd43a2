#include "StableHLO/Builders/ShapeOperands.h"

#include "StableHLO/IR/TensorTypes.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

using namespace mlir;

namespace plait::stablehlo {

Value createInteger(ImplicitLocOpBuilder &builder, int64_t value,
                    Type element) {
  if (!element)
    element = builder.getI64Type();
  Attribute integer = builder.getIntegerAttr(element, value);
  return ConstantOp::create(
      builder,
      DenseElementsAttr::get(RankedTensorType::get({}, element), integer));
}

Value createDimension(ImplicitLocOpBuilder &builder, Value tensor,
                      int64_t dimension) {
  Value size = GetDimensionSizeOp::create(
      builder, RankedTensorType::get({}, builder.getI32Type()), tensor,
      dimension);
  return createCast(builder, size, builder.getI64Type());
}

SmallVector<Value> createDimensions(ImplicitLocOpBuilder &builder,
                                    Value tensor) {
  return llvm::map_to_vector(llvm::seq(rankOf(tensor)), [&](int64_t dimension) {
    return createDimension(builder, tensor, dimension);
  });
}

Value createList(ImplicitLocOpBuilder &builder, ArrayRef<Value> scalars) {
  if (scalars.empty())
    return ConstantOp::create(builder, builder.getI64TensorAttr({}));
  RankedTensorType type = typeOf(scalars.front());
  auto items = llvm::map_to_vector(scalars, [&](Value scalar) -> Value {
    return ReshapeOp::create(builder, type.clone(1), scalar);
  });
  return ConcatenateOp::create(builder, type.clone(std::ssize(items)), items,
                               /*dimension=*/uint64_t{0});
}

Value createCast(ImplicitLocOpBuilder &builder, Value tensor, Type element) {
  Type from = getElementTypeOrSelf(tensor);
  if (from == element)
    return tensor;
  auto quantized = dyn_cast<quant::QuantizedType>(element);
  if (!quantized)
    return ConvertOp::create(builder, tensor, element);
  if (!isQuantized(from))
    tensor = createCast(builder, tensor, quantized.getExpressedType());
  return UniformQuantizeOp::create(builder, typeOf(tensor).clone(element),
                                   tensor);
}

Value createSplatLike(ImplicitLocOpBuilder &builder, Value scalar, Value like) {
  if (rankOf(like) == 0)
    return scalar;
  Value shape = createList(builder, createDimensions(builder, like));
  return DynamicBroadcastInDimOp::create(
      builder, typeOf(like).clone(getElementTypeOrSelf(scalar)), scalar, shape,
      Dimensions(), /*known_expanding_dimensions=*/nullptr,
      /*known_nonexpanding_dimensions=*/nullptr);
}

Value createZerosLike(ImplicitLocOpBuilder &builder, Value like) {
  Value zero = createInteger(builder, 0, builder.getI32Type());
  return createSplatLike(
      builder, createCast(builder, zero, getElementTypeOrSelf(like)), like);
}

} // namespace plait::stablehlo
