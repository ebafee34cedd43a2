#include "StableHLO/Legalize/ConvertArithmetic.h"

#include "StableHLO/Builders/ShapeOperands.h"
#include "StableHLO/IR/TensorTypes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace plait::stablehlo {

namespace {
/// How an op reads its signless integers. StableHLO's `i1` is a boolean, and
/// its other signless integers are signed.
enum class Reading : uint8_t { Signed, Unsigned, Bits };

struct Twin {
  StringRef name;
  Reading reading = Reading::Signed;
};
} // namespace

static const llvm::StringMap<Twin> &twins() {
  using enum Reading;
  // clang-format off
  static const llvm::StringMap<Twin> table = {
      {"addf", {"add"}}, {"subf", {"subtract"}}, {"mulf", {"multiply"}},
      {"addi", {"add"}}, {"subi", {"subtract"}}, {"muli", {"multiply"}},
      {"divf", {"divide"}}, {"remf", {"remainder"}}, {"negf", {"negate"}},
      {"divsi", {"divide"}}, {"divui", {"divide", Unsigned}},
      {"remsi", {"remainder"}}, {"remui", {"remainder", Unsigned}},
      {"maximumf", {"maximum"}}, {"minimumf", {"minimum"}},
      {"maxsi", {"maximum"}}, {"maxui", {"maximum", Unsigned}},
      {"minsi", {"minimum"}}, {"minui", {"minimum", Unsigned}},
      {"andi", {"and", Bits}}, {"ori", {"or", Bits}}, {"xori", {"xor", Bits}},
      {"shli", {"shift_left"}}, {"shrsi", {"shift_right_arithmetic"}},
      {"shrui", {"shift_right_logical"}},
      {"select", {"select", Bits}}, {"bitcast", {"bitcast_convert"}},
      {"extf", {"convert"}}, {"truncf", {"convert"}}, {"trunci", {"convert"}},
      {"extsi", {"convert"}}, {"extui", {"convert", Unsigned}},
      {"sitofp", {"convert"}}, {"uitofp", {"convert", Unsigned}},
      {"fptosi", {"convert"}}, {"fptoui", {"convert", Unsigned}},
      {"index_cast", {"convert"}}, {"index_castui", {"convert", Unsigned}},
      // From `math`.
      {"absf", {"abs"}}, {"absi", {"abs"}}, {"ceil", {"ceil"}},
      {"floor", {"floor"}}, {"round", {"round_nearest_afz"}},
      {"roundeven", {"round_nearest_even"}}, {"fma", {"fma"}},
      {"sqrt", {"sqrt"}}, {"rsqrt", {"rsqrt"}}, {"cbrt", {"cbrt"}},
      {"exp", {"exponential"}}, {"expm1", {"exponential_minus_one"}},
      {"exp2", {"exp2"}}, {"log", {"log"}}, {"log1p", {"log_plus_one"}},
      {"log2", {"log2"}}, {"powf", {"power"}}, {"atan2", {"atan2"}},
      {"sin", {"sine"}}, {"cos", {"cosine"}}, {"tan", {"tan"}},
      {"tanh", {"tanh"}}, {"ctpop", {"popcnt"}},
      {"ctlz", {"count_leading_zeros"}}};
  // clang-format on
  return table;
}

static Type readAs(Reading reading, Type element) {
  if (reading != Reading::Unsigned || !element.isInteger() ||
      element.isInteger(1))
    return element;
  return IntegerType::get(element.getContext(), element.getIntOrFloatBitWidth(),
                          IntegerType::Unsigned);
}

static SmallVector<Value> readOperands(ImplicitLocOpBuilder &builder,
                                       Operation *op, Reading reading) {
  return llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return createCast(builder, operand,
                      readAs(reading, getElementTypeOrSelf(operand)));
  });
}

static bool isBoolean(Type type) {
  return getElementTypeOrSelf(type).isInteger(1);
}

static Value createTwin(ImplicitLocOpBuilder &builder, Operation *op,
                        Twin twin) {
  RankedTensorType type = typeOf(op->getResult(0));
  Type element = type.getElementType();
  bool widensBoolean = twin.reading == Reading::Unsigned && !isBoolean(type);
  if (twin.reading != Reading::Bits && !widensBoolean &&
      (isBoolean(type) || llvm::any_of(op->getOperandTypes(), isBoolean)))
    return {};
  Operation *made = static_cast<OpBuilder &>(builder).create(
      op->getLoc(), builder.getStringAttr("stablehlo." + twin.name),
      readOperands(builder, op, twin.reading),
      type.clone(readAs(twin.reading, element)));
  return createCast(builder, made->getResult(0), element);
}

static Value convertConstant(ImplicitLocOpBuilder &builder, Operation *op,
                             Attribute value) {
  RankedTensorType type = typeOf(op->getResult(0));
  if (auto integer = dyn_cast<IntegerAttr>(value))
    value = DenseElementsAttr::get(type, integer.getValue());
  else if (auto real = dyn_cast<FloatAttr>(value))
    value = DenseElementsAttr::get(type, real.getValue());
  else if (auto dense = dyn_cast<DenseIntElementsAttr>(value))
    value = dense.bitcast(type.getElementType());
  if (!isa<DenseIntOrFPElementsAttr, DenseResourceElementsAttr>(value))
    return {};
  return ConstantOp::create(builder, value);
}

static Value compareIntegers(ImplicitLocOpBuilder &builder, Operation *op,
                             arith::CmpIPredicate predicate) {
  using enum ComparisonDirection;
  // eq, ne, then slt to sge, then ult to uge.
  constexpr std::array kDirections = {EQ, NE, LT, LE, GT, GE, LT, LE, GT, GE};
  bool isUnsigned = predicate >= arith::CmpIPredicate::ult;
  bool isSigned = predicate >= arith::CmpIPredicate::slt && !isUnsigned;
  if (isSigned && isBoolean(op->getOperand(0).getType()))
    return {};
  SmallVector<Value> x = readOperands(
      builder, op, isUnsigned ? Reading::Unsigned : Reading::Signed);
  return CompareOp::create(builder, x[0], x[1],
                           kDirections[llvm::to_underlying(predicate)]);
}

static Value compareFloats(ImplicitLocOpBuilder &builder, Value a, Value b,
                           arith::CmpFPredicate predicate) {
  using enum arith::CmpFPredicate;
  using enum ComparisonDirection;
  auto is = [&](ComparisonDirection direction) -> Value {
    return CompareOp::create(builder, a, b, direction);
  };
  auto either = [&](ComparisonDirection first,
                    ComparisonDirection second) -> Value {
    Value one = is(first);
    return OrOp::create(builder, one, is(second));
  };
  auto isNot = [&](arith::CmpFPredicate other) -> Value {
    return NotOp::create(builder, compareFloats(builder, a, b, other));
  };
  // clang-format off
  switch (predicate) {
  case AlwaysFalse: return CompareOp::create(builder, a, a, LT);
  case AlwaysTrue: return isNot(AlwaysFalse);
  case OEQ: return is(EQ);
  case OGT: return is(GT);
  case OGE: return is(GE);
  case OLT: return is(LT);
  case OLE: return is(LE);
  case ONE: return either(LT, GT);
  case ORD: return either(LT, GE);
  case UEQ: return isNot(ONE);
  case UGT: return isNot(OLE);
  case UGE: return isNot(OLT);
  case ULT: return isNot(OGE);
  case ULE: return isNot(OGT);
  case UNE: return is(NE);
  case UNO: return isNot(ORD);
  }
  // clang-format on
  return {};
}

/// In JAX's spelling, which size inference recognizes.
static Value divideRoundingDown(ImplicitLocOpBuilder &builder, Value a,
                                Value b) {
  auto constant = [&](int64_t value) {
    return createSplatLike(
        builder, createInteger(builder, value, getElementTypeOrSelf(a)), a);
  };
  auto differ = [&](Value x, Value y) -> Value {
    return CompareOp::create(builder, x, y, ComparisonDirection::NE);
  };
  Value quotient = DivOp::create(builder, a, b);
  Value rest = RemOp::create(builder, a, b);
  Value sign = SignOp::create(builder, a);
  Value isNegative = differ(sign, SignOp::create(builder, b));
  Value roundedUp =
      AndOp::create(builder, isNegative, differ(rest, constant(0)));
  return SelectOp::create(builder, roundedUp,
                          SubtractOp::create(builder, quotient, constant(1)),
                          quotient);
}

Value convertArithmetic(ImplicitLocOpBuilder &builder, Operation *op) {
  if (auto twin = twins().find(op->getName().stripDialect());
      twin != twins().end())
    return createTwin(builder, op, twin->second);
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return convertConstant(builder, op, constant.getValue());
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return compareIntegers(builder, op, compare.getPredicate());
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return compareFloats(builder, op->getOperand(0), op->getOperand(1),
                         compare.getPredicate());
  if (isa<arith::FloorDivSIOp>(op))
    return divideRoundingDown(builder, op->getOperand(0), op->getOperand(1));
  return {};
}

} // namespace plait::stablehlo
