#include "StableHLO/IR/TensorTypes.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

using namespace mlir;

namespace plait::stablehlo {

using PerAxisType = quant::UniformQuantizedPerAxisType;

SmallVector<Type> typesDefinedBy(Operation *op) {
  SmallVector<Type> types(op->getResultTypes());
  for (Region &region : op->getRegions())
    llvm::append_range(types, region.getArgumentTypes());
  return types;
}

bool isFloat(Type element) {
  return isa<FloatType>(element) && !element.isTF32() &&
         element.getIntOrFloatBitWidth() <= 64;
}

bool isUnsigned(Type integer) {
  return integer.isUnsignedInteger() || integer.isInteger(1);
}

bool isQuantized(Type element) {
  return isa<quant::UniformQuantizedType, PerAxisType>(element);
}

Type realElementOf(Value tensor) {
  Type element = getElementTypeOrSelf(tensor);
  auto complex = dyn_cast<ComplexType>(element);
  return complex ? complex.getElementType() : element;
}

Type expressedElementOf(Value tensor) {
  Type element = getElementTypeOrSelf(tensor);
  auto quantized = dyn_cast<quant::QuantizedType>(element);
  return quantized ? quantized.getExpressedType() : element;
}

std::optional<int64_t> quantizedAxisOf(Value tensor) {
  if (auto perAxis = dyn_cast<PerAxisType>(getElementTypeOrSelf(tensor)))
    return perAxis.getQuantizedDimension();
  return std::nullopt;
}

SmallVector<int64_t> zeroPointsOf(Type quantized) {
  if (auto perAxis = dyn_cast<PerAxisType>(quantized))
    return llvm::to_vector(perAxis.getZeroPoints());
  return {cast<quant::UniformQuantizedType>(quantized).getZeroPoint()};
}

int64_t extentOf(const Size &size) {
  return size.constant().value_or(ShapedType::kDynamic);
}

Size sizeOf(int64_t extent) {
  return ShapedType::isDynamic(extent) ? Size::symbol("?") : Size(extent);
}

SmallVector<int64_t> extentsAt(Dimensions extents, Dimensions dimensions) {
  return llvm::map_to_vector(
      dimensions, [&](int64_t dimension) { return extents[dimension]; });
}

SmallVector<int64_t> extentsWithout(Dimensions extents, Dimensions dimensions) {
  SmallVector<int64_t> kept;
  for (auto [dimension, extent] : llvm::enumerate(extents))
    if (!llvm::is_contained(dimensions, static_cast<int64_t>(dimension)))
      kept.push_back(extent);
  return kept;
}

std::optional<SmallVector<int64_t>> constantsIn(Value list) {
  DenseIntElementsAttr values;
  // The op that defines it may not have been verified yet.
  if (auto constant = list.getDefiningOp<ConstantOp>())
    values = dyn_cast_or_null<DenseIntElementsAttr>(constant.getValueAttr());
  if (!values || values.getType() != list.getType())
    return std::nullopt;
  bool isUnsigned = values.getElementType().isUnsignedInteger();
  return llvm::map_to_vector(values, [&](const APInt &value) {
    return isUnsigned ? static_cast<int64_t>(value.getZExtValue())
                      : value.getSExtValue();
  });
}

Shape sizesListedIn(Value list) {
  if (std::optional<SmallVector<int64_t>> values = constantsIn(list))
    return Shape(ArrayRef(*values));
  return Shape(dimensionsOf(list).front(), sizeOf(ShapedType::kDynamic));
}

} // namespace plait::stablehlo
