#include "Kernels/Emit/Conversions.h"

#include "Kernels/Emit/SmallFloats.h"
#include "StableHLO/IR/Ops.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using plait::stablehlo::isUnsigned;

namespace plait::kernels {

static bool isNarrowFloat(Type element) {
  return isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 32;
}

static bool isNarrowerThanByte(Type element) {
  return element.isInteger() && element.getIntOrFloatBitWidth() < 8;
}

Type registerType(Type element) {
  if (isNarrowFloat(element))
    return Float32Type::get(element.getContext());
  if (element.isInteger())
    return IntegerType::get(element.getContext(),
                            element.getIntOrFloatBitWidth());
  return element;
}

Type memoryType(Type element) {
  if (element.isF32() || element.isF64())
    return element;
  return IntegerType::get(element.getContext(), 8 * bytesPerElement(element));
}

Number fromMemory(Number stored, Type element) {
  Builder &b = stored.builder();
  if (element.isInteger(1))
    return stored.compare(arith::CmpIPredicate::ne, stored.constant(0));
  if (isNarrowerThanByte(element))
    return stored.cast<arith::TruncIOp>(registerType(element));
  if (isSmallFloat(element))
    return SmallFloat(element).decode(stored);
  if (element.isBF16())
    return (stored.cast<arith::ExtUIOp>(b.getI32Type()) << 16).asFloat();
  if (!element.isF16())
    return stored;
  // The processor's conversions would set a NaN's quiet bit, which may be data.
  Number x = stored.asFloat().cast<arith::ExtFOp>(b.getF32Type());
  Number bits = stored.cast<arith::ExtSIOp>(b.getI32Type());
  return x.isNaN().choose(((bits << 13) | 0x7f800000).asFloat(), x);
}

static Value halfBehind(Value x) {
  auto widened = x.getDefiningOp<arith::ExtFOp>();
  return widened && getElementTypeOrSelf(widened.getIn()).isF16()
             ? widened.getIn()
             : nullptr;
}

Number withAnyNaN(Number x) {
  auto choice = Value(x).getDefiningOp<arith::SelectOp>();
  if (!choice || !halfBehind(choice.getFalseValue()))
    return x;
  // A program's own test for NaN is a comparison for inequality.
  auto bits = choice.getTrueValue().getDefiningOp<arith::BitcastOp>();
  auto test = choice.getCondition().getDefiningOp<arith::CmpFOp>();
  bool isFromMemory =
      bits && test && test.getPredicate() == arith::CmpFPredicate::UNO &&
      llvm::count(test->getOperands(), choice.getFalseValue()) == 2;
  return isFromMemory ? Number(x.builder(), choice.getFalseValue()) : x;
}

Number toMemory(Number x, Type element) {
  if (isNarrowerThanByte(element))
    return x.cast<arith::ExtUIOp>(memoryType(element));
  if (isSmallFloat(element))
    return SmallFloat(element).encode(x);
  if (element.isBF16())
    return (x.asInteger() >> 16).cast<arith::TruncIOp>(memoryType(element));
  if (!element.isF16())
    return x;
  if (Value half = halfBehind(withAnyNaN(x)))
    return Number(x.builder(), half).asInteger();
  Number bits = x.asInteger();
  Number nan = ((bits >> 16) & 0x8000) | ((bits >> 13) & 0x7fff);
  return x.isNaN().choose(nan.cast<arith::TruncIOp>(memoryType(element)),
                          x.cast<arith::TruncFOp>(element).asInteger());
}

Number roundTo(Number x, Type element) {
  if (isSmallFloat(element))
    return SmallFloat(element).round(x);
  if (element.isF16())
    return x.cast<arith::TruncFOp>(element).cast<arith::ExtFOp>(x.element());
  if (!element.isBF16())
    return x;
  // In integers, because LLVM calls a library for each lane on AVX2.
  Number bits = x.asInteger();
  Number nearestEven = bits + 0x7fff + ((bits >> 16) & 1);
  return (x.isNaN().choose(bits | 0x400000, nearestEven) & -0x10000).asFloat();
}

/// From f64 to the neighbour with an odd last bit, unless exact. Rounding that
/// to a narrow float gives what rounding the f64 directly would.
static Number roundToOddF32(Number x) {
  Number nearest = x.cast<arith::TruncFOp>(x.builder().getF32Type());
  Number size = x.apply<math::AbsFOp>();
  Number nearestSize =
      nearest.cast<arith::ExtFOp>(x.element()).apply<math::AbsFOp>();
  Number bits = nearest.asInteger();
  return (nearestSize > size)
      .choose((bits - 1) | 1, (nearestSize < size).choose(bits | 1, bits))
      .asFloat();
}

static Number floatToInteger(Number x, Type to) {
  ImplicitLocOpBuilder &b = x.builder();
  StringRef name = isUnsigned(to) ? "llvm.fptoui.sat" : "llvm.fptosi.sat";
  return {b, LLVM::CallIntrinsicOp::create(b, x.withElement(registerType(to)),
                                           b.getStringAttr(name), Value(x))
                 .getResult(0)};
}

Number convert(Number x, Type from, Type to) {
  if (from == to)
    return x;
  x = withAnyNaN(x);
  Type type = registerType(to);
  if (to.isInteger(1))
    return x.equals(0) ^ 1;
  if (to.isInteger()) {
    if (x.isFloat())
      return floatToInteger(x, to);
    if (x.bits() == type.getIntOrFloatBitWidth())
      return x;
    if (x.bits() > type.getIntOrFloatBitWidth())
      return x.cast<arith::TruncIOp>(type);
    return isUnsigned(from) ? x.cast<arith::ExtUIOp>(type)
                            : x.cast<arith::ExtSIOp>(type);
  }
  if (!x.isFloat())
    x = isUnsigned(from) ? x.cast<arith::UIToFPOp>(type)
                         : x.cast<arith::SIToFPOp>(type);
  else if (from.isF64())
    x = to.isF32() ? x.cast<arith::TruncFOp>(type) : roundToOddF32(x);
  else if (to.isF64())
    x = x.cast<arith::ExtFOp>(type);
  return roundTo(x, to);
}

Number emitSplat(ImplicitLocOpBuilder &b, Operation *constant) {
  auto data =
      cast<SplatElementsAttr>(cast<stablehlo::ConstantOp>(constant).getValue());
  Type type = registerType(data.getElementType());
  if (type.isInteger())
    return {b,
            arith::ConstantIntOp::create(b, type, data.getSplatValue<APInt>())};
  auto value = data.getSplatValue<APFloat>();
  bool inexact = false;
  value.convert(cast<FloatType>(type).getFloatSemantics(),
                APFloat::rmNearestTiesToEven, &inexact);
  return {b, arith::ConstantFloatOp::create(b, cast<FloatType>(type), value)};
}

} // namespace plait::kernels
