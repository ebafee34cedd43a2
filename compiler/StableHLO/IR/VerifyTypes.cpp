// Verifies types and attributes, and the rules on quantization that ops share.

#include "StableHLO/IR/Verify.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

using namespace mlir;

namespace plait::stablehlo {

using ErrorEmitter = function_ref<InFlightDiagnostic()>;
using PerAxisType = quant::UniformQuantizedPerAxisType;

static bool haveOneStorage(quant::QuantizedType a, quant::QuantizedType b) {
  return a.getStorageType() == b.getStorageType() &&
         a.isSigned() == b.isSigned();
}

bool haveOneBaseline(Type a, Type b) {
  auto x = dyn_cast<quant::QuantizedType>(a);
  auto y = dyn_cast<quant::QuantizedType>(b);
  if (!x || !y)
    return a == b;
  return x.getTypeID() == y.getTypeID() && haveOneStorage(x, y) &&
         x.getStorageTypeMin() == y.getStorageTypeMin() &&
         x.getStorageTypeMax() == y.getStorageTypeMax() &&
         x.getExpressedType() == y.getExpressedType();
}

static bool mayBePerAxis(Operation *op, bool isFirstOperand) {
  if (isa<ConvolutionOp, DynamicConvOp, DotOp, DotGeneralOp>(op))
    return !isFirstOperand;
  return isa<AddOp, BitcastConvertOp, BroadcastInDimOp, CaseOp, CompositeOp,
             ConstantOp, CustomCallOp, DynamicBroadcastInDimOp,
             DynamicReshapeOp, GetDimensionSizeOp, GetTupleElementOp, IfOp,
             InfeedOp, OutfeedOp, RecvOp, ReshapeOp, ReturnOp, SendOp,
             TransposeOp, TupleOp, UniformDequantizeOp, UniformQuantizeOp,
             WhileOp>(op);
}

static ParseResult checkQuantized(Operation *op, Value tensor,
                                  bool isFirstOperand) {
  auto type = dyn_cast<quant::QuantizedType>(getElementTypeOrSelf(tensor));
  if (!type || !isQuantized(type))
    return success();
  if (!type.getStorageType().isInteger() ||
      type.getStorageType().isSignedInteger() ||
      !llvm::is_contained({2U, 4U, 8U, 16U, 32U},
                          type.getStorageTypeIntegralWidth()))
    return op->emitOpError()
           << "the storage of " << type
           << " must be iN or uN, with N of 2, 4, 8, 16 or 32";
  Check check(op);
  SmallVector<int64_t> zeroPoints = zeroPointsOf(type);
  for (int64_t zeroPoint : zeroPoints)
    if (check.atLeast("a zero point", zeroPoint, type.getStorageTypeMin()) ||
        check.atMost("a zero point", zeroPoint, type.getStorageTypeMax()))
      return failure();

  std::optional<int64_t> axis = quantizedAxisOf(tensor);
  if (!axis || !isa<RankedTensorType>(tensor.getType()))
    return success();
  if (!mayBePerAxis(op, isFirstOperand))
    return op->emitOpError()
           << "cannot have " << tensor.getType() << ", quantized per axis";
  return failure(check.dimensions("a quantized type", *axis, rankOf(tensor)) ||
                 check.extents("the number of scales", std::ssize(zeroPoints),
                               dimensionsOf(tensor)[*axis]));
}

LogicalResult verifyWellTyped(Operation *op) {
  for (OpOperand &operand : op->getOpOperands())
    if (checkQuantized(op, operand.get(), operand.getOperandNumber() == 0))
      return failure();
  for (Value result : op->getResults())
    if (checkQuantized(op, result, /*isFirstOperand=*/false))
      return failure();
  return success();
}

/// A sum may mix tensors that are quantized per tensor and per axis.
static LogicalResult verifyQuantizedSum(Operation *op,
                                        quant::QuantizedType type) {
  std::optional<int64_t> axis = quantizedAxisOf(op->getResult(0));
  for (Value operand : op->getOperands()) {
    auto other = dyn_cast<quant::QuantizedType>(getElementTypeOrSelf(operand));
    if (!other || !haveOneStorage(type, other) ||
        other.getExpressedType() != type.getExpressedType())
      return op->emitOpError()
             << "an operand must be stored and expressed as the result's "
             << type << " is, but is " << operand.getType();
    if (quantizedAxisOf(operand) && quantizedAxisOf(operand) != axis)
      return op->emitOpError()
             << "the result must be quantized along axis "
             << *quantizedAxisOf(operand) << ", as an operand is";
  }
  return success();
}

LogicalResult verifySameElements(Operation *op) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (isa<AddOp>(op) && isQuantized(element))
    return verifyQuantizedSum(op, cast<quant::QuantizedType>(element));
  auto agrees = [&](Type type) {
    return haveOneBaseline(getElementTypeOrSelf(type), element);
  };
  if (llvm::all_of(op->getOperandTypes(), agrees) &&
      llvm::all_of(op->getResultTypes(), agrees))
    return success();
  return op->emitOpError()
         << "requires the same element type for all operands and results";
}

Check::Result Check::movedElements(Value operand) const {
  Value result = op->getResult(0);
  auto from = dyn_cast<PerAxisType>(getElementTypeOrSelf(operand));
  auto to = dyn_cast<PerAxisType>(getElementTypeOrSelf(result));
  if (!from || !to)
    return element("the result", result, operand);
  auto repeats = [](auto original, auto copy) {
    return original == copy ||
           (original.size() == 1 &&
            llvm::count(copy, original[0]) == std::ssize(copy));
  };
  if (repeats(from.getScales(), to.getScales()) &&
      repeats(from.getZeroPoints(), to.getZeroPoints()))
    return baseline("the result", result, operand);
  return op->emitOpError()
         << "the result must have the scales and zero points of " << from;
}

Check::Result Check::quantizedProduct(Value lhs, Value rhs) const {
  Value result = op->getResult(0);
  auto left = dyn_cast<quant::QuantizedType>(getElementTypeOrSelf(lhs));
  auto right = dyn_cast<quant::QuantizedType>(getElementTypeOrSelf(rhs));
  if (!right || bool(left) != isQuantized(getElementTypeOrSelf(result)))
    return op->emitOpError()
           << "must be quantized in rhs alone, or in lhs, rhs and the result";
  if (left && left.getStorageType() != right.getStorageType())
    return op->emitOpError() << "lhs and rhs must have one storage type";
  if (expressedElementOf(lhs) != right.getExpressedType() ||
      expressedElementOf(result) != right.getExpressedType())
    return op->emitOpError() << "lhs and the result must be expressed in "
                             << right.getExpressedType() << ", as rhs is";
  if (quantizedAxisOf(result) && !quantizedAxisOf(rhs))
    return op->emitOpError()
           << "the result can be quantized per axis only if rhs is";
  return success();
}

LogicalResult FutureType::verify(ErrorEmitter error, ArrayRef<Type> types) {
  if (llvm::all_of(types, llvm::IsaPred<RankedTensorType>))
    return success();
  return error() << "a future can hold only ranked tensors";
}

LogicalResult TypeExtensionsAttr::verifyEncoding(Dimensions shape, Type,
                                                 ErrorEmitter error) const {
  if (getBounds().size() != shape.size())
    return error() << "a tensor of rank " << shape.size() << " cannot have "
                   << getBounds().size() << " bounds";
  for (auto [dimension, extent, bound] : llvm::enumerate(shape, getBounds()))
    if (ShapedType::isStatic(extent) && ShapedType::isStatic(bound))
      return error() << "dimension " << dimension
                     << " is static, so its bound must be ?";
  return success();
}

/// Whether some processor multiplies in this way.
static bool isKnownAlgorithm(Type lhs, Type rhs, Type sum, int64_t operations,
                             bool isImprecise) {
  if (lhs.isFloat(8) && rhs.isFloat(8))
    return sum.isF32() && operations == 1;
  if (lhs != rhs || isImprecise)
    return false;
  if (operations == 1)
    return lhs.isTF32() ? sum.isF32()
                        : isFloat(lhs) &&
                              (sum == lhs || (lhs.isFloat(16) && sum.isF32()));
  return sum.isF32() &&
         (lhs.isBF16() ? llvm::is_contained({3, 6, 9}, operations)
                       : lhs.isTF32() && operations == 3);
}

LogicalResult DotAlgorithmAttr::verify(ErrorEmitter error, Type lhs, Type rhs,
                                       Type sum, int64_t lhsComponents,
                                       int64_t rhsComponents,
                                       int64_t operations, bool isImprecise) {
  if (lhsComponents != 1 || rhsComponents != 1)
    return error() << "a dot algorithm's component counts must be 1, but are "
                   << lhsComponents << " and " << rhsComponents;
  if (isKnownAlgorithm(lhs, rhs, sum, operations, isImprecise))
    return success();
  return error() << "no dot algorithm multiplies " << lhs << " by " << rhs
                 << " into " << sum << " in " << operations << " operations"
                 << (isImprecise ? " with imprecise accumulation" : "");
}

LogicalResult ResultAccuracyAttr::verify(ErrorEmitter error, FloatAttr atol,
                                         FloatAttr rtol, int64_t ulps,
                                         ResultAccuracyModeAttr mode) {
  auto valueOf = [](FloatAttr limit) {
    return limit ? limit.getValueAsDouble() : 0;
  };
  if (valueOf(atol) < 0 || valueOf(rtol) < 0 || ulps < 0)
    return error() << "a tolerance cannot be negative";
  bool hasTolerance = valueOf(atol) != 0 || valueOf(rtol) != 0 || ulps != 0;
  if (hasTolerance == (mode.getValue() == ResultAccuracyMode::TOLERANCE))
    return success();
  return error() << "the accuracy " << stringifyEnum(mode.getValue())
                 << (hasTolerance ? " takes no" : " needs a") << " tolerance";
}

LogicalResult ReplicaGroupMeshAxesAttr::verify(ErrorEmitter error,
                                               Attribute mesh, ArrayAttr axes) {
  if (!isa<MeshAttr, FlatSymbolRefAttr>(mesh))
    return error() << "expected a mesh or its symbol, but got " << mesh;
  if (!llvm::all_of(axes, llvm::IsaPred<AxisRefAttr, StringAttr>))
    return error() << "expected a list of axes, but got " << axes;
  return success();
}

} // namespace plait::stablehlo
