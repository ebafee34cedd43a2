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

Value createScalar(ImplicitLocOpBuilder &builder, int32_t value, Type element) {
  return createCast(
      builder, createInteger(builder, value, builder.getI32Type()), element);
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

Value createDynamicBroadcast(ImplicitLocOpBuilder &builder, Type type,
                             Value operand, ArrayRef<Value> sizes,
                             Dimensions dimensions) {
  return DynamicBroadcastInDimOp::create(
      builder, type, operand, createList(builder, sizes), dimensions,
      /*known_expanding_dimensions=*/nullptr,
      /*known_nonexpanding_dimensions=*/nullptr);
}

Value createSplatLike(ImplicitLocOpBuilder &builder, Value scalar, Value like) {
  if (rankOf(like) == 0)
    return scalar;
  return createDynamicBroadcast(
      builder, typeOf(like).clone(getElementTypeOrSelf(scalar)), scalar,
      createDimensions(builder, like));
}

Value createZerosLike(ImplicitLocOpBuilder &builder, Value like) {
  return createSplatLike(
      builder, createScalar(builder, 0, getElementTypeOrSelf(like)), like);
}

CustomCallOp createSizeCall(ImplicitLocOpBuilder &builder, StringRef target,
                            ValueRange operands, TypeRange results) {
  CustomCallOp::Properties properties;
  properties.call_target_name = builder.getStringAttr(target);
  if (results.empty())
    properties.has_side_effect = builder.getBoolAttr(true);
  return CustomCallOp::create(builder, results, operands, properties);
}

} // namespace plait::stablehlo
