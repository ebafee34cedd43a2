// Elementwise ops, as one layer or as a formula of several.

#include "Backends/TensorRT/Convert/Converter.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;

namespace plait::tensorrt {

using enum UnaryOperation;
using Kind = ElementWiseOperation;

static Layer compare(Converter &c, hlo::CompareOp op, Layer x, Layer y) {
  using enum hlo::ComparisonDirection;
  if (op.getCompareType() == hlo::ComparisonType::TOTALORDER)
    return c.refuse("TensorRT cannot see the bits of a float");
  if (x.isBoolean())
    return compare(c, op, x.widen(), y.widen());
  switch (op.getComparisonDirection()) {
  case EQ:
    return x.equals(y);
  case NE:
    return Value(x) == Value(y) && x.isFloat() ? x.isNaN() : !x.equals(y);
  case GE:
    return x.isFloat() ? (x > y) | x.equals(y) : !(x < y);
  case GT:
    return x > y;
  case LE:
    return x.isFloat() ? (x < y) | x.equals(y) : !(x > y);
  case LT:
    return x < y;
  }
  llvm_unreachable("unknown direction");
}

static Layer lowerLogic(Converter &c, Operation *op, Layer x, Layer y) {
  if (isa<hlo::AddOp, hlo::MaxOp, hlo::OrOp>(op))
    return x | y;
  if (isa<hlo::AndOp, hlo::MinOp, hlo::MulOp>(op))
    return x & y;
  if (isa<hlo::XorOp>(op))
    return x.apply(Kind::kXOR, y);
  return isa<hlo::NotOp>(op) ? !x : c.refuse("there is no such layer");
}

/// Dividing by 1 in place of 0 or -1 cannot trap.
static Layer divide(Layer x, Layer y, bool wantsRemainder) {
  if (std::optional<double> fixed = splatOf(y); fixed && *fixed > 0)
    return wantsRemainder ? x - x / y * y : x / y;
  Layer isZero = y.equals(0), negates = y.equals(-1);
  Layer safe = (isZero | negates).choose(y.number(1), y);
  if (wantsRemainder)
    return isZero.choose(x, x - x / safe * safe);
  return isZero.choose(x.number(-1), negates.choose(-x, x / safe));
}

static Layer lowerInteger(Converter &c, Operation *op, Layer x, Layer y,
                          Type element) {
  return TypeSwitch<Operation *, Layer>(op)
      .Case([&](hlo::AbsOp) { return wrap(x.abs(), element); })
      .Case([&](hlo::AddOp) { return wrap(x + y, element); })
      .Case([&](hlo::DivOp) { return wrap(divide(x, y, false), element); })
      .Case([&](hlo::MaxOp) { return x.max(y); })
      .Case([&](hlo::MinOp) { return x.min(y); })
      .Case([&](hlo::MulOp) { return wrap(x * y, element); })
      .Case([&](hlo::NegOp) { return wrap(-x, element); })
      .Case([&](hlo::NotOp) {
        return x.number(element.isUnsignedInteger() ? UINT8_MAX : -1) - x;
      })
      .Case([&](hlo::RemOp) { return divide(x, y, true); })
      .Case([&](hlo::SignOp) { return x.clamp(-1, 1); })
      .Case([&](hlo::SubtractOp) { return wrap(x - y, element); })
      .Default([&](Operation *) {
        return c.refuse("TensorRT has no layers for the bits and powers of "
                        "integers");
      });
}

/// Also for -0.
static Layer isNegative(Layer x) { return (x < 0) | (x.apply(kRECIP) < 0); }

/// The error of `1 + x` cancels between the logarithm and the quotient.
static Layer log1p(Layer x) {
  Layer u = x + 1;
  return (u.equals(1) | u.equals(kInfinity))
      .choose(x, u.apply(kLOG) * (x / (u - 1)));
}

/// The error of `exp(x)` cancels between the difference and the logarithm.
static Layer expm1(Layer x) {
  Layer u = x.apply(kEXP);
  return u.equals(1).choose(
      x, (x.abs() < 1).choose((u - 1) * (x / u.apply(kLOG)), u - 1));
}

/// A step of Newton's method makes up for the rounding of 1/3.
static Layer cbrt(Layer x) {
  Layer magnitude = x.abs();
  Layer root = magnitude.apply(Kind::kPOW, x.number(1.0 / 3));
  root = root - (root - magnitude / root / root) / 3;
  return (x.equals(0) | magnitude.equals(kInfinity))
      .choose(x, (x < 0).choose(-root, root));
}

static Layer atan2(Layer y, Layer x) {
  Layer rise = y.abs(), run = x.abs();
  Layer angle = rise.equals(run)
                    .choose(rise.equals(0).choose(x.number(0), 1), rise / run)
                    .apply(kATAN);
  angle = isNegative(x).choose(x.number(std::numbers::pi) - angle, angle);
  return angle * isNegative(y).choose(x.number(-1), 1);
}

static Layer roundAway(Layer x) {
  Layer whole = x.abs().apply(kFLOOR);
  Layer rounded = (x.abs() - whole < 0.5).choose(whole, whole + 1);
  return rounded * isNegative(x).choose(x.number(-1), 1);
}

/// Dekker's product, from halves of 12 bits, gives what rounding has lost.
static Layer multiplyAdd(Layer x, Layer y, Layer z) {
  constexpr double kSplitter = (1 << 12) + 1;
  auto split = [](Layer whole) {
    Layer scaled = whole * kSplitter, high = scaled - (scaled - whole);
    return std::pair(high, whole - high);
  };
  auto [xHigh, xLow] = split(x);
  auto [yHigh, yLow] = split(y);
  Layer product = x * y;
  Layer lost =
      xHigh * yHigh - product + xHigh * yLow + xLow * yHigh + xLow * yLow;
  return product + z + (lost.abs() < kInfinity).choose(lost, 0);
}

/// For a function that takes several layers, between which nothing may be
/// rounded to a narrow type.
static Layer lowerFormula(Converter &c, Operation *op,
                          ArrayRef<Layer> operands) {
  Layer x = operands.front().widen(), y = operands.back().widen();
  return TypeSwitch<Operation *, Layer>(op)
      .Case([&](hlo::Atan2Op) { return atan2(x, y); })
      .Case([&](hlo::CbrtOp) { return cbrt(x); })
      .Case([&](hlo::Expm1Op) { return expm1(x); })
      .Case([&](hlo::FmaOp) { return multiplyAdd(x, operands[1].widen(), y); })
      .Case([&](hlo::Log1pOp) { return log1p(x); })
      .Case([&](hlo::LogisticOp) {
        Layer e = (-x.abs()).apply(kEXP);
        return (x < 0).choose(e, 1) / (e + 1);
      })
      .Case([&](hlo::RoundOp) { return roundAway(x); })
      .Case([&](hlo::RsqrtOp) { return x.apply(kSQRT).apply(kRECIP); })
      .Default([&](Operation *) {
        return c.refuse("no layers compute it exactly");
      });
}

static Layer lowerFloat(Converter &c, Operation *op, ArrayRef<Layer> operands) {
  Layer x = operands.front(), y = operands.back();
  return TypeSwitch<Operation *, Layer>(op)
      .Case([&](hlo::AbsOp) { return x.abs(); })
      .Case([&](hlo::AddOp) { return x + y; })
      .Case([&](hlo::CeilOp) { return x.apply(kCEIL); })
      .Case([&](hlo::CosineOp) { return x.apply(kCOS); })
      .Case([&](hlo::DivOp) { return x / y; })
      .Case([&](hlo::Exp2Op) { return x.number(2).apply(Kind::kPOW, x); })
      .Case([&](hlo::ExpOp) { return x.apply(kEXP); })
      .Case([&](hlo::FloorOp) { return x.apply(kFLOOR); })
      .Case([&](hlo::IsFiniteOp) { return x.abs() < kInfinity; })
      .Case([&](hlo::LogOp) { return x.apply(kLOG); })
      .Case([&](hlo::MaxOp) { return keepingNaN(x.max(y)); })
      .Case([&](hlo::MinOp) { return keepingNaN(x.min(y)); })
      .Case([&](hlo::MulOp) { return x * y; })
      .Case([&](hlo::NegOp) { return -x; })
      .Case([&](hlo::PowOp) { return x.apply(Kind::kPOW, y); })
      .Case([&](hlo::RoundNearestEvenOp) { return x.apply(kROUND); })
      .Case([&](hlo::SignOp) {
        return (x > 0).choose(x.number(1), (x < 0).choose(x.number(-1), x));
      })
      .Case([&](hlo::SineOp) { return x.apply(kSIN); })
      .Case([&](hlo::SqrtOp) { return x.apply(kSQRT); })
      .Case([&](hlo::SubtractOp) { return x - y; })
      .Case([&](hlo::TanOp) { return x.apply(kTAN); })
      .Case([&](hlo::TanhOp) { return x.apply(ActivationType::kTANH); })
      .Default([&](Operation *) {
        Layer wide = lowerFormula(c, op, operands);
        return c.obstacle.empty() ? wide.cast(x.element()) : wide;
      });
}

Layer lowerElementwise(Converter &c, Operation *op, ArrayRef<Layer> operands) {
  Layer x = operands.front(), y = operands.back();
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  return TypeSwitch<Operation *, Layer>(op)
      .Case([&](hlo::BitcastConvertOp) {
        if (from == to || (from.isInteger(8) && to.isInteger(8)))
          return wrap(x, to);
        return c.refuse("TensorRT cannot see the bits of a number");
      })
      .Case([&](hlo::ClampOp) {
        if (x.isBoolean())
          return (x | operands[1]) & y;
        return keepingNaN(keepingNaN(operands[1].max(x)).min(y));
      })
      .Case([&](hlo::CompareOp test) { return compare(c, test, x, y); })
      .Case([&](hlo::ConvertOp) { return convertTo(x, to); })
      .Case([&](hlo::SelectOp) { return x.choose(operands[1], y); })
      .Default([&](Operation *) {
        if (x.isFloat())
          return lowerFloat(c, op, operands);
        return x.isBoolean() ? lowerLogic(c, op, x, y)
                             : lowerInteger(c, op, x, y, to);
      });
}

} // namespace plait::tensorrt
