// Where the specification leaves a case open, the result is XLA's.

#include "Kernels/Emit/Arithmetic.h"

#include "Kernels/Emit/Conversions.h"
#include "Kernels/Emit/NativeFunction.h"
#include "Kernels/Emit/VectorMath.h"
#include "Kernels/Kernel.h"
#include "StableHLO/IR/MissingCase.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::kernels {

Number totalOrderOf(Number x) {
  Number bits = x.asInteger();
  Number magnitude = bits.constant(APInt::getSignedMaxValue(bits.bits()));
  return (bits < 0).choose(bits ^ magnitude, bits);
}

using IntegerTest = arith::CmpIPredicate;
using FloatTest = arith::CmpFPredicate;

/// Calls a function of the C library, given by its name for doubles.
static Number callLibrary(StringRef name, ArrayRef<Number> operands) {
  Number first = operands.front();
  ImplicitLocOpBuilder &b = first.builder();
  std::string symbol = (name + (first.bits() == 32 ? "f" : "")).str();
  auto lanes = dyn_cast<VectorType>(Value(first).getType());
  if (!lanes)
    return {b, callImport(b, symbol, first.element(),
                          llvm::to_vector_of<Value>(operands))};
  auto count = [&](int64_t n) { return arith::ConstantIndexOp::create(b, n); };
  auto loop = scf::ForOp::create(b, count(0), count(lanes.getNumElements()),
                                 count(1), ValueRange{first});
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(loop.getBody());
  OpFoldResult lane = loop.getInductionVar();
  auto scalars = llvm::map_to_vector(operands, [&](Value operand) -> Value {
    return vector::ExtractOp::create(b, operand, lane);
  });
  Value result = callImport(b, symbol, first.element(), scalars);
  scf::YieldOp::create(b, ValueRange{vector::InsertOp::create(
                              b, result, loop.getRegionIterArg(0), lane)});
  return {b, loop.getResult(0)};
}

/// A lane's result does not depend on whether another lane needs the library.
static Number complete(const Partial &partial, StringRef name,
                       ArrayRef<Number> operands) {
  ImplicitLocOpBuilder &b = partial.value.builder();
  Value allValid = partial.isValid;
  if (isa<VectorType>(allValid.getType()))
    allValid =
        vector::ReductionOp::create(b, vector::CombiningKind::AND, allValid);
  auto branch =
      scf::IfOp::create(b, Value(partial.value).getType(),
                        LLVM::ExpectOp::create(
                            b, allValid, arith::ConstantIntOp::create(b, 1, 1)),
                        /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, ValueRange{partial.value});
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(b, ValueRange{partial.isValid.choose(
                              partial.value, callLibrary(name, operands))});
  return {b, branch.getResult(0)};
}

static Number compare(CompareOp op, Number x, Number y, Type element) {
  // In the order of ComparisonDirection.
  constexpr std::array kFloat = {FloatTest::OEQ, FloatTest::UNE,
                                 FloatTest::OGE, FloatTest::OGT,
                                 FloatTest::OLE, FloatTest::OLT};
  constexpr std::array kSigned = {IntegerTest::eq,  IntegerTest::ne,
                                  IntegerTest::sge, IntegerTest::sgt,
                                  IntegerTest::sle, IntegerTest::slt};
  constexpr std::array kUnsigned = {IntegerTest::eq,  IntegerTest::ne,
                                    IntegerTest::uge, IntegerTest::ugt,
                                    IntegerTest::ule, IntegerTest::ult};
  auto direction = llvm::to_underlying(op.getComparisonDirection());
  if (!x.isFloat())
    return x.compare((isUnsigned(element) ? kUnsigned : kSigned)[direction], y);
  if (op.getCompareType() != ComparisonType::TOTALORDER)
    return x.compare(kFloat[direction], y);
  return totalOrderOf(x).compare(kSigned[direction], totalOrderOf(y));
}

/// x86's minimum gives its second operand for two zeros or a NaN. The bits of
/// both orders together are IEEE's, in half of LLVM's instructions.
static Number floatMinimum(Number x, Number y) {
  return ((x < y).choose(x, y).asInteger() | (y < x).choose(y, x).asInteger())
      .asFloat();
}

static Number floatMaximum(Number x, Number y) {
  Number both =
      (x > y).choose(x, y).asInteger() & (y > x).choose(y, x).asInteger();
  return x.compare(FloatTest::UNO, y)
      .choose(x.constant(std::numeric_limits<double>::quiet_NaN()),
              both.asFloat());
}

static bool hasConstant(Number x, Number y) {
  return llvm::any_of(ValueRange{x, y},
                      [](Value z) { return matchPattern(z, m_Constant()); });
}

static Number minimum(Number x, Number y, Type element) {
  return x.isFloat()           ? x.apply<arith::MinimumFOp>(y)
         : isUnsigned(element) ? x.apply<arith::MinUIOp>(y)
                               : x.apply<arith::MinSIOp>(y);
}

static Number maximum(Number x, Number y, Type element) {
  return x.isFloat()           ? x.apply<arith::MaximumFOp>(y)
         : isUnsigned(element) ? x.apply<arith::MaxUIOp>(y)
                               : x.apply<arith::MaxSIOp>(y);
}

/// Dividing by 1 in place of 0, or of -1 where that overflows, cannot trap.
static Number safeDivisor(Number x, Number y, Type element) {
  Number traps = y.equals(0);
  if (!isUnsigned(element))
    traps = traps | (y.equals(-1) &
                     x.equals(x.constant(APInt::getSignedMinValue(x.bits()))));
  return traps.choose(y.constant(1), y);
}

static Number integerPower(Number base, Number exponent, Type element) {
  ImplicitLocOpBuilder &b = base.builder();
  auto count = [&](int64_t n) {
    return arith::ConstantIntOp::create(b, n, 32);
  };
  auto squaring = scf::ForOp::create(
      b, count(0), count(base.bits()), count(1),
      ValueRange{base.constant(1), base, exponent},
      [&](OpBuilder &, Location, Value, ValueRange state) {
        Number result(b, state[0]), square(b, state[1]), bits(b, state[2]);
        scf::YieldOp::create(
            b, ValueRange{(bits & 1).equals(1).choose(result * square, result),
                          square * square, bits >> 1});
      });
  Number result(b, squaring.getResult(0));
  if (isUnsigned(element))
    return result;
  Number isUnit = base.equals(1) | base.equals(-1);
  return ((exponent > -1) | isUnit).choose(result, result.constant(0));
}

static Number integerArithmetic(Operation *op, Number x, Number y,
                                Type element) {
  bool isBoolean = element.isInteger(1), noSign = isUnsigned(element);
  auto shiftFits = [&] {
    return y.compare(IntegerTest::ult, y.constant(y.bits()));
  };
  return TypeSwitch<Operation *, Number>(op)
      .Case([&](AbsOp) { return x.apply<math::AbsIOp>(); })
      .Case([&](AddOp) { return isBoolean ? x | y : x + y; })
      .Case([&](AndOp) { return x & y; })
      .Case([&](ClzOp) { return x.apply<math::CountLeadingZerosOp>(); })
      .Case([&](DivOp) {
        Number safe = safeDivisor(x, y, element);
        return y.equals(0).choose(x.constant(-1),
                                  noSign ? x.apply<arith::DivUIOp>(safe)
                                         : x.apply<arith::DivSIOp>(safe));
      })
      .Case([&](NotOp) { return x ^ -1; })
      .Case([&](OrOp) { return x | y; })
      .Case([&](PopulationCountOp) { return x.apply<math::CtPopOp>(); })
      .Case([&](PowOp) { return integerPower(x, y, element); })
      .Case([&](RemOp) {
        Number safe = safeDivisor(x, y, element);
        return y.equals(0).choose(x, noSign ? x.apply<arith::RemUIOp>(safe)
                                            : x.apply<arith::RemSIOp>(safe));
      })
      .Case([&](ShiftLeftOp) {
        return shiftFits().choose(x << y, x.constant(0));
      })
      .Case([&](ShiftRightArithmeticOp) {
        return x >> y.apply<arith::MinUIOp>(y.bits() - 1);
      })
      .Case([&](ShiftRightLogicalOp) {
        return shiftFits().choose(x.apply<arith::ShRUIOp>(y), x.constant(0));
      })
      .Case([&](SignOp) {
        return x.apply<arith::MinSIOp>(1).apply<arith::MaxSIOp>(-1);
      })
      .Case([&](XorOp) { return x ^ y; })
      .Default(missingCase<Number>);
}

static Number floatArithmetic(Operation *op, ArrayRef<Number> operands,
                              bool inlineMath) {
  Number x = operands.front(), y = operands.back();
  auto library = [&](StringRef name) { return callLibrary(name, operands); };
  auto function = [&](StringRef name, Number (*inlined)(Number), Number of) {
    return inlineMath ? inlined(of) : callLibrary(name, of);
  };
  auto periodic = [&](StringRef name, Partial (*inlined)(Number)) {
    return inlineMath ? complete(inlined(x), name, x) : library(name);
  };
  return TypeSwitch<Operation *, Number>(op)
      .Case([&](AbsOp) { return x.apply<math::AbsFOp>(); })
      .Case([&](AddOp) { return x + y; })
      .Case([&](Atan2Op) { return library("atan2"); })
      .Case([&](CbrtOp) { return library("cbrt"); })
      .Case([&](CeilOp) { return x.apply<math::CeilOp>(); })
      .Case([&](CosineOp) { return periodic("cos", inlineCos); })
      .Case([&](DivOp) { return x / y; })
      .Case([&](Exp2Op) { return library("exp2"); })
      .Case([&](ExpOp) { return function("exp", inlineExp, x); })
      .Case([&](Expm1Op) { return function("expm1", inlineExpm1, x); })
      .Case([&](FloorOp) { return x.apply<math::FloorOp>(); })
      .Case([&](FmaOp) {
        return op->hasAttr(kMaySplit) ? multiplyAdd(x, operands[1], y)
                                      : x.apply<math::FmaOp>(operands[1], y);
      })
      .Case([&](IsFiniteOp) {
        return x.apply<math::AbsFOp>() <
               std::numeric_limits<double>::infinity();
      })
      .Case([&](Log1pOp) { return function("log1p", inlineLog1p, x); })
      .Case([&](Log2Op) { return library("log2"); })
      .Case([&](LogOp) { return function("log", inlineLog, x); })
      .Case([&](LogisticOp) {
        // Never overflows, so the far left tail keeps its precision.
        Number e = function("exp", inlineExp, -x.apply<math::AbsFOp>());
        return (x < 0).choose(e, x.constant(1)) / (e + 1);
      })
      .Case([&](PowOp) {
        return inlineMath && x.bits() == 32
                   ? complete(inlinePow(x, y), "pow", operands)
                   : library("pow");
      })
      .Case([&](RemOp) { return library("fmod"); })
      .Case([&](RoundNearestEvenOp) { return x.apply<math::RoundEvenOp>(); })
      .Case([&](RoundOp) { return x.apply<math::RoundOp>(); })
      .Case([&](RsqrtOp) { return x.constant(1) / x.apply<math::SqrtOp>(); })
      .Case([&](SignOp) {
        return (x > 0).choose(x.constant(1), (x < 0).choose(x.constant(-1), x));
      })
      .Case([&](SineOp) { return periodic("sin", inlineSin); })
      .Case([&](SqrtOp) { return x.apply<math::SqrtOp>(); })
      .Case([&](TanOp) { return library("tan"); })
      .Case([&](TanhOp) { return function("tanh", inlineTanh, x); })
      .Default(missingCase<Number>);
}

/// Each step is rounded to the type of the scale, as the specification has it.
static Number quantize(QuantizeOp op, Number x, Number scale, Number zero) {
  Type real = op.getScale().getType().getElementType();
  Type stored = op.getType().getElementType();
  auto limit = [&](IntegerAttr bound) {
    return roundTo(x.constant(static_cast<double>(bound.getInt())), real);
  };
  x = roundTo(roundTo(x / scale, real) + convert(zero, stored, real), real);
  x = minimum(maximum(x, limit(op.getMinAttr()), real), limit(op.getMaxAttr()),
              real);
  return convert(x.apply<math::RoundEvenOp>(), real, stored);
}

static Number dequantize(DequantizeOp op, Number x, Number scale, Number zero) {
  Type stored = op.getOperand().getType().getElementType();
  // The difference may not fit the stored type.
  Type wide = x.builder().getIntegerType(x.bits() < 32 ? 32 : 64);
  return convert(convert(x, stored, wide) - convert(zero, stored, wide), wide,
                 op.getType().getElementType()) *
         scale;
}

Number emitArithmetic(Operation *op, ArrayRef<Number> operands,
                      bool inlineMath) {
  Number x = operands.front(), y = operands.back();
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  // Against a constant, LLVM's own code is short.
  auto usesBits = [&] {
    return inlineMath && x.isFloat() && !hasConstant(x, y);
  };
  return TypeSwitch<Operation *, Number>(op)
      .Case([&](BitcastConvertOp) {
        return fromMemory(
            toMemory(x, from).cast<arith::BitcastOp>(memoryType(to)), to);
      })
      .Case([&](ClampOp) {
        return minimum(maximum(operands[1], x, from), y, from);
      })
      .Case([&](CompareOp test) { return compare(test, x, y, from); })
      .Case([&](ConvertOp) { return convert(x, from, to); })
      .Case([&](DequantizeOp typed) {
        return dequantize(typed, x, operands[1], y);
      })
      .Case([&](MaxOp) {
        return usesBits() ? floatMaximum(x, y) : maximum(x, y, from);
      })
      .Case([&](MinOp) {
        return usesBits() ? floatMinimum(x, y) : minimum(x, y, from);
      })
      .Case([&](MulOp) { return x * y; })
      .Case([&](NegOp) { return -x; })
      .Case(
          [&](QuantizeOp typed) { return quantize(typed, x, operands[1], y); })
      .Case([&](SelectOp) { return x.choose(operands[1], y); })
      .Case([&](SubtractOp) { return x - y; })
      .Default([&](Operation *) {
        return x.isFloat() ? floatArithmetic(op, operands, inlineMath)
                           : integerArithmetic(op, x, y, from);
      });
}

} // namespace plait::kernels
