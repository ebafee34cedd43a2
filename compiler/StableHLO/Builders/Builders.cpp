#include "StableHLO/Builders/Builders.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace plait::stablehlo {

static RankedTensorType withShape(Value tensor, ArrayRef<Size> shape) {
  return getTensorType(shape, getElementTypeOrSelf(tensor));
}

Value createSize(OpBuilder &builder, Location location, const Size &size,
                 Type element) {
  auto type = RankedTensorType::get({}, element);
  std::optional<int64_t> constant = size.constant();
  if (!constant)
    return SizeOp::create(builder, location, type, size);
  APInt bits(element.getIntOrFloatBitWidth(), *constant, /*isSigned=*/true,
             /*implicitTrunc=*/true);
  return ConstantOp::create(builder, location,
                            DenseElementsAttr::get(type, bits));
}

Value createZero(OpBuilder &builder, Location location, Type element) {
  SmallVector<char> bytes(bytesPerElement(element), 0);
  return ConstantOp::create(builder, location,
                            DenseElementsAttr::getFromRawBuffer(
                                RankedTensorType::get({}, element), bytes));
}

Value createReshape(OpBuilder &builder, Location location, Value operand,
                    ArrayRef<Size> shape) {
  Type type = withShape(operand, shape);
  if (type == operand.getType())
    return operand;
  return ReshapeOp::create(builder, location, type, operand);
}

Value createBroadcast(OpBuilder &builder, Location location, Value operand,
                      ArrayRef<Size> shape, ArrayRef<int64_t> dimensions) {
  Type type = withShape(operand, shape);
  if (type == operand.getType() && isIdentityPermutation(dimensions))
    return operand;
  return BroadcastInDimOp::create(builder, location, type, operand, dimensions);
}

Value createTranspose(OpBuilder &builder, Location location, Value operand,
                      ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return operand;
  return TransposeOp::create(builder, location, operand, permutation);
}

Value createSlice(OpBuilder &builder, Location location, Value operand,
                  ArrayRef<Size> starts, ArrayRef<Size> sizes) {
  Type type = withShape(operand, sizes);
  if (type == operand.getType())
    return operand;
  Shape limits;
  for (auto [start, size] : llvm::zip(starts, sizes))
    limits.push_back(start + size);
  return SliceOp::create(builder, location, type, operand, Shape(starts),
                         limits, Shape(sizes.size(), 1));
}

Value createElement(OpBuilder &builder, Location location, Value tensor,
                    int64_t index) {
  Size count = product(shapeOf(tensor));
  if (count == 1)
    return createReshape(builder, location, tensor, {});
  Value vector = createReshape(builder, location, tensor, count);
  Value slice = createSlice(builder, location, vector, {index}, {1});
  return createReshape(builder, location, slice, {});
}

bool Padding::isEmpty() const {
  return llvm::all_of(llvm::concat<const Size>(low, high, interior),
                      [](const Size &amount) { return amount == 0; });
}

Shape Padding::applyTo(ArrayRef<Size> shape, const Ranges &ranges) const {
  Shape padded;
  for (auto [i, size] : llvm::enumerate(shape)) {
    padded.push_back(low[i] + size + high[i]);
    if (interior[i] != 0)
      padded.back() += ranges.max(size - 1, 0) * interior[i];
  }
  return padded;
}

Value createPad(OpBuilder &builder, Location location, Value operand,
                Value fill, const Padding &padding, const Ranges &ranges) {
  if (padding.isEmpty())
    return operand;
  Type type = withShape(operand, padding.applyTo(shapeOf(operand), ranges));
  return PadOp::create(builder, location, type, operand, fill, padding.low,
                       padding.high, padding.interior);
}

} // namespace plait::stablehlo
