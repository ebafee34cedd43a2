#include "StableHLO/Shapes/IntegerArithmetic.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using mlir::matchers::m_Any;
using mlir::matchers::m_Val;

namespace plait::stablehlo {

std::optional<Size> toSize(const APInt &bits, Type type) {
  if (isUnsigned(type) && bits.getActiveBits() == 64)
    return std::nullopt;
  Size size = isUnsigned(type) ? static_cast<int64_t>(bits.getZExtValue())
                               : bits.getSExtValue();
  return size.overflowed() ? std::nullopt : std::optional(size);
}

Interval rangeOfType(Type integer, unsigned mostBits) {
  unsigned bits = std::min(integer.getIntOrFloatBitWidth(), mostBits);
  if (integer.isUnsignedInteger())
    return {0, static_cast<int64_t>(llvm::maxUIntN(std::min(bits, 63U)))};
  return {llvm::minIntN(bits), llvm::maxIntN(bits)};
}

bool fitsIn(Interval range, Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  auto fits = [&](int64_t end) {
    return !Size(end).overflowed() &&
           (isUnsigned(type) ? end >= 0 && llvm::isUIntN(width, end)
                             : llvm::isIntN(width, end));
  };
  return fits(range.min) && fits(range.max);
}

bool fitsIn(const Size &size, Type type, const Ranges &ranges) {
  constexpr int64_t kNominalMax = 1 << 30;
  Ranges nominal;
  for (StringRef name : size.symbols()) {
    Interval range = ranges.rangeOf(Size::symbol(name));
    if (range.max == Interval::kInfinity)
      range.max = std::max(range.min, kNominalMax);
    nominal.addSymbol(name, range, range.min);
  }
  return fitsIn(nominal.rangeOf(size), type);
}

Size marginOf(ComparisonDirection direction, const Size &lhs, const Size &rhs) {
  using enum ComparisonDirection;
  Size difference = direction == GE || direction == GT ? lhs - rhs : rhs - lhs;
  return direction == GT || direction == LT ? difference - 1 : difference;
}

Size divide(const Size &a, const Size &b, const Ranges &ranges) {
  if (b == 1)
    return a;
  if (ranges.rangeOf(b).max < 0)
    return divide(-a, -b, ranges);
  auto isNegative = [](const Size::Term &term) { return term.coefficient < 0; };
  if (!a.constant() && llvm::all_of(a.terms(), isNegative))
    return -ranges.floorDiv(b - 1 - a, b);
  return ranges.floorDiv(a, b);
}

namespace {
class Evaluator {
public:
  Evaluator(ElementOf elementOf, const Ranges &ranges)
      : elementOf(elementOf), ranges(ranges) {}

  std::optional<Size> evaluate(Operation *op) {
    if (auto select = dyn_cast<SelectOp>(op))
      return evaluateSelect(select);
    Shape x;
    for (Value operand : op->getOperands()) {
      std::optional<Size> element = elementOf(operand);
      if (!element)
        return std::nullopt;
      x.push_back(*element);
    }
    return getElementTypeOrSelf(op->getResult(0)).isInteger(1)
               ? evaluateBoolean(op, x)
               : evaluateInteger(op, x);
  }

private:
  /// 1 where `size` is non-negative, else 0.
  Size step(const Size &size) const {
    return ranges.min(ranges.max(size + 1, 0), 1);
  }
  Size isZero(const Size &size) const {
    return ranges.min(step(size), step(-size));
  }
  bool excludesZero(const Size &size) const {
    return ranges.provesAtMost(1, size) || ranges.provesAtMost(size, -1);
  }

  std::optional<Size> evaluateBoolean(Operation *op, ArrayRef<Size> x) const {
    return TypeSwitch<Operation *, std::optional<Size>>(op)
        .Case<AndOp, MulOp, MinOp>([&](auto) { return ranges.min(x[0], x[1]); })
        .Case<OrOp, AddOp, MaxOp>([&](auto) { return ranges.max(x[0], x[1]); })
        .Case([&](XorOp) { return 1 - isZero(x[0] - x[1]); })
        .Case([&](NotOp) { return 1 - x[0]; })
        .Case([&](ConvertOp) { return 1 - isZero(x[0]); })
        .Case([&](CompareOp compare) {
          ComparisonDirection direction = compare.getComparisonDirection();
          if (direction == ComparisonDirection::EQ)
            return isZero(x[0] - x[1]);
          if (direction == ComparisonDirection::NE)
            return 1 - isZero(x[0] - x[1]);
          return step(marginOf(direction, x[0], x[1]));
        })
        .Default(std::nullopt);
  }

  std::optional<Size> evaluateInteger(Operation *op, ArrayRef<Size> x) const {
    auto clamp = [&](const Size &low, const Size &value, const Size &high) {
      return ranges.min(ranges.max(value, low), high);
    };
    auto onConstants = [&](auto operation) -> std::optional<Size> {
      if (!x[0].constant() || !x[1].constant())
        return std::nullopt;
      return operation(*x[0].constant(), *x[1].constant());
    };
    return TypeSwitch<Operation *, std::optional<Size>>(op)
        .Case([&](ConvertOp) { return x[0]; })
        .Case([&](AddOp) { return x[0] + x[1]; })
        .Case([&](SubtractOp) { return x[0] - x[1]; })
        .Case([&](MulOp) { return x[0] * x[1]; })
        .Case([&](DivOp) { return divideTowardZero(x[0], x[1]); })
        .Case([&](RemOp) { return remainderTowardZero(x[0], x[1]); })
        .Case([&](MinOp) { return ranges.min(x[0], x[1]); })
        .Case([&](MaxOp) { return ranges.max(x[0], x[1]); })
        .Case([&](ClampOp) { return clamp(x[0], x[1], x[2]); })
        .Case([&](NegOp) { return -x[0]; })
        .Case([&](NotOp) { return -1 - x[0]; })
        .Case([&](AbsOp) { return ranges.max(x[0], -x[0]); })
        .Case([&](SignOp) { return clamp(-1, x[0], 1); })
        .Case([&](AndOp) { return onConstants(std::bit_and()); })
        .Case([&](OrOp) { return onConstants(std::bit_or()); })
        .Case([&](XorOp) { return onConstants(std::bit_xor()); })
        .Default(std::nullopt);
  }

  std::optional<Size> divideTowardZero(const Size &a, const Size &b) const {
    if (ranges.provesAtMost(b, -1))
      return divideTowardZero(-a, -b);
    if (!ranges.provesAtMost(1, b))
      return std::nullopt;
    return divide(ranges.max(a, 0), b, ranges) -
           divide(ranges.max(-a, 0), b, ranges);
  }

  /// As two remainders that round down, whose ranges are easy to see.
  std::optional<Size> remainderTowardZero(const Size &a, const Size &b) const {
    if (ranges.provesAtMost(b, -1))
      return remainderTowardZero(a, -b);
    if (!ranges.provesAtMost(1, b))
      return std::nullopt;
    return modulo(ranges.max(a, 0), b) - modulo(ranges.max(-a, 0), b);
  }

  Size modulo(const Size &a, const Size &b) const {
    return a - b * divide(a, b, ranges);
  }

  bool isConstant(Value value, int64_t expected) const {
    return elementOf(value) == Size(expected);
  }

  /// The left operand of `value`, if that compares it with zero.
  Value comparedWithZero(Value value, ComparisonDirection direction) const {
    auto compare = value.getDefiningOp<CompareOp>();
    return compare && compare.getComparisonDirection() == direction &&
                   isConstant(compare.getRhs(), 0)
               ? compare.getLhs()
               : Value();
  }

  /// JAX computes `a // b` and `a % b` by correcting the results that round
  /// toward zero, where the signs differ and the remainder is not zero.
  std::optional<Size> matchRoundingDown(SelectOp op) const {
    using enum ComparisonDirection;
    auto both = op.getPred().getDefiningOp<AndOp>();
    auto signs = both ? both.getLhs().getDefiningOp<CompareOp>() : nullptr;
    if (!signs || signs.getComparisonDirection() != NE)
      return std::nullopt;
    Value rest = comparedWithZero(both.getRhs(), NE);
    auto remainder = rest ? rest.getDefiningOp<RemOp>() : nullptr;
    if (!remainder)
      return std::nullopt;
    Value a = remainder.getLhs(), b = remainder.getRhs(), one;
    std::optional<Size> x = elementOf(a), y = elementOf(b);
    if (!x || !y || !excludesZero(*y))
      return std::nullopt;

    Value plain = op.getOnFalse(), corrected = op.getOnTrue();
    if (matchPattern(plain, m_Op<DivOp>(m_Val(a), m_Val(b))) &&
        matchPattern(corrected, m_Op<SubtractOp>(m_Val(plain), m_Any(&one))) &&
        isConstant(one, 1) &&
        matchPattern(signs.getLhs(), m_Op<SignOp>(m_Val(a))) &&
        matchPattern(signs.getRhs(), m_Op<SignOp>(m_Val(b))))
      return divide(*x, *y, ranges);
    if (plain == rest &&
        matchPattern(corrected, m_Op<AddOp>(m_Val(rest), m_Val(b))) &&
        comparedWithZero(signs.getLhs(), LT) == rest &&
        comparedWithZero(signs.getRhs(), LT) == b)
      return modulo(*x, *y);
    return std::nullopt;
  }

  /// `a < b ? a : b` and its like.
  std::optional<Size> matchExtreme(Value predicate, const Size &onTrue,
                                   const Size &onFalse) const {
    using enum ComparisonDirection;
    auto compare = predicate.getDefiningOp<CompareOp>();
    if (!compare ||
        llvm::is_contained({EQ, NE}, compare.getComparisonDirection()))
      return std::nullopt;
    std::optional<Size> lhs = elementOf(compare.getLhs());
    std::optional<Size> rhs = elementOf(compare.getRhs());
    if (!lhs || !rhs)
      return std::nullopt;
    Size margin = marginOf(compare.getComparisonDirection(), *lhs, *rhs);
    auto decidedBy = [&](const Size &difference) {
      return difference == margin || difference == margin + 1;
    };
    if (decidedBy(onTrue - onFalse))
      return ranges.max(onTrue, onFalse);
    if (decidedBy(onFalse - onTrue))
      return ranges.min(onTrue, onFalse);
    return std::nullopt;
  }

  std::optional<Size> evaluateSelect(SelectOp op) const {
    if (std::optional<Size> rounded = matchRoundingDown(op))
      return rounded;
    std::optional<Size> predicate = elementOf(op.getPred());
    std::optional<Size> onTrue = elementOf(op.getOnTrue());
    std::optional<Size> onFalse = elementOf(op.getOnFalse());
    if (predicate && predicate->constant())
      return *predicate == 0 ? onFalse : onTrue;
    if (!predicate || !onTrue || !onFalse)
      return std::nullopt;
    return matchExtreme(op.getPred(), *onTrue, *onFalse)
        .value_or(*onFalse + *predicate * (*onTrue - *onFalse));
  }

  ElementOf elementOf;
  const Ranges &ranges;
};
} // namespace

std::optional<Size> evaluate(Operation *op, ElementOf elementOf,
                             const Ranges &ranges) {
  // A long computation on sizes is data, and its expression could explode.
  constexpr size_t kMaxAtoms = 96;
  if (!op->hasTrait<Elementwise>())
    return std::nullopt;
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (!type.isInteger())
    return std::nullopt;
  std::optional<Size> result = Evaluator(elementOf, ranges).evaluate(op);
  if (!result || result->overflowed() || result->countAtoms() > kMaxAtoms)
    return std::nullopt;
  if (std::optional<int64_t> constant = result->constant())
    return toSize(APInt(type.getIntOrFloatBitWidth(), *constant,
                        /*isSigned=*/true, /*implicitTrunc=*/true),
                  type);
  return result;
}

} // namespace plait::stablehlo
