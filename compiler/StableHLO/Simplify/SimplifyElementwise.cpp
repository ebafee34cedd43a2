// Algebra that is exact under IEEE rules, and the order of elementwise ops and
// broadcasts.

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/IR/Verify.h"
#include "StableHLO/Shapes/IntegerArithmetic.h"
#include "StableHLO/Simplify/Matchers.h"
#include "StableHLO/Simplify/Simplify.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace plait::stablehlo {

static Value foldScalar(Operation *op, OpBuilder &builder,
                        const Ranges &ranges) {
  auto type = cast<ShapedType>(op->getResult(0).getType());
  if (type.getRank() != 0)
    return {};
  Type element = type.getElementType();
  std::optional<Size> size = evaluate(
      op, [&](Value operand) { return asSize(operand, ranges); }, ranges);
  if (!size || (!size->constant() &&
                (element.isInteger(1) || !fitsIn(*size, element, ranges))))
    return {};
  return createSize(builder, op->getLoc(), *size, element);
}

// JAX leaves the exponent of a power's derivative, and the divisor of a
// variance, as arithmetic on constants. Only what needs no rounding folds.

/// A finite scalar that is the same whether or not subnormals are flushed.
static std::optional<APFloat> ordinaryFloatOf(Value value) {
  APFloat x(0.0);
  if (rankOf(value) != 0 || !matchPattern(value, m_ConstantFloat(&x)) ||
      !(x.isNormal() || x.isPosZero()))
    return std::nullopt;
  return x;
}

static Value foldFloatDifference(SubtractOp op, OpBuilder &builder,
                                 const Ranges &) {
  auto x = ordinaryFloatOf(op.getLhs()), y = ordinaryFloatOf(op.getRhs());
  if (!x || !y ||
      x->subtract(*y, APFloat::rmNearestTiesToEven) != APFloat::opOK ||
      !x->isNormal())
    return {};
  return ConstantOp::create(builder, op.getLoc(),
                            DenseElementsAttr::get(op.getType(), *x));
}

static Value foldFloatComparison(CompareOp op, OpBuilder &builder,
                                 const Ranges &) {
  auto x = ordinaryFloatOf(op.getLhs()), y = ordinaryFloatOf(op.getRhs());
  if (!x || !y)
    return {};
  bool holds = compareNumbers(op.getComparisonDirection(), x->convertToDouble(),
                              y->convertToDouble());
  return ConstantOp::create(builder, op.getLoc(),
                            DenseElementsAttr::get(op.getType(), holds));
}

static Value foldIntegerToFloat(ConvertOp op, OpBuilder &builder,
                                const Ranges &) {
  Type from = getElementTypeOrSelf(op.getOperand()),
       to = op.getType().getElementType();
  APInt integer;
  if (op.getType().getRank() != 0 || !(to.isF32() || to.isF64()) ||
      !matchPattern(op.getOperand(), m_ConstantInt(&integer)))
    return {};
  APFloat x(cast<FloatType>(to).getFloatSemantics());
  if (x.convertFromAPInt(integer, !isUnsigned(from),
                         APFloat::rmNearestTiesToEven) != APFloat::opOK)
    return {};
  return ConstantOp::create(builder, op.getLoc(),
                            DenseElementsAttr::get(op.getType(), x));
}

static bool isNeutral(Operation *op, const APFloat &value) {
  // -0 + 0 is +0, so the neutral zero of a sum is the negative one.
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](AddOp) { return value.isNegZero(); })
      .Case([&](SubtractOp) { return value.isPosZero(); })
      .Case<MulOp, DivOp>([&](auto) { return value.isExactlyValue(1); })
      .Case([&](MaxOp) { return value.isNegInfinity(); })
      .Case([&](MinOp) { return value.isPosInfinity(); })
      .Default(false);
}

static bool isNeutral(Operation *op, const APInt &value) {
  bool isSigned = !isUnsigned(getElementTypeOrSelf(op->getResult(0)));
  return TypeSwitch<Operation *, bool>(op)
      .Case<AddOp, SubtractOp, OrOp, XorOp, ShiftLeftOp, ShiftRightLogicalOp,
            ShiftRightArithmeticOp>([&](auto) { return value.isZero(); })
      .Case<MulOp, DivOp>([&](auto) { return value.isOne(); })
      .Case([&](AndOp) { return value.isAllOnes(); })
      .Case([&](MaxOp) {
        return isSigned ? value.isMinSignedValue() : value.isMinValue();
      })
      .Case([&](MinOp) {
        return isSigned ? value.isMaxSignedValue() : value.isMaxValue();
      })
      .Default(false);
}

static Value dropNeutralOperand(Operation *op, OpBuilder &, const Ranges &) {
  auto isNeutralOperand = [&](unsigned i) {
    Value scalar = asScalar(op->getOperand(i));
    APFloat real(0.0);
    APInt integer;
    return scalar && ((matchPattern(scalar, m_ConstantFloat(&real)) &&
                       isNeutral(op, real)) ||
                      (matchPattern(scalar, m_ConstantInt(&integer)) &&
                       isNeutral(op, integer)));
  };
  if (op->getNumOperands() != 2)
    return {};
  if (isNeutralOperand(1))
    return op->getOperand(0);
  if (op->hasTrait<OpTrait::IsCommutative>() && isNeutralOperand(0))
    return op->getOperand(1);
  return {};
}

static Value keepAbsorbingOperand(Operation *op, OpBuilder &, const Ranges &) {
  if (!isa<AndOp, OrOp>(op))
    return {};
  for (Value operand : op->getOperands()) {
    Value scalar = asScalar(operand);
    if (APInt bits; scalar && matchPattern(scalar, m_ConstantInt(&bits)) &&
                    (isa<AndOp>(op) ? bits.isZero() : bits.isAllOnes()))
      return operand;
  }
  return {};
}

static Value decideSelect(SelectOp op, OpBuilder &, const Ranges &) {
  if (op.getOnTrue() == op.getOnFalse())
    return op.getOnTrue();
  Value scalar = asScalar(op.getPred());
  APInt truth;
  if (!scalar || !matchPattern(scalar, m_ConstantInt(&truth)))
    return {};
  return truth.isZero() ? op.getOnFalse() : op.getOnTrue();
}

/// Whether `to` is of the same kind as `from`, and holds all its values.
static bool widens(Type from, Type to) {
  if (isa<FloatType>(from))
    return (to.isF64() && from.getIntOrFloatBitWidth() < 64) ||
           (to.isF32() && from.getIntOrFloatBitWidth() < 32);
  if (!from.isInteger() || !to.isInteger())
    return false;
  return to.getIntOrFloatBitWidth() > from.getIntOrFloatBitWidth() &&
         (isUnsigned(from) || !to.isUnsignedInteger());
}

static Value joinConverts(ConvertOp op, OpBuilder &builder, const Ranges &) {
  if (op.getType() == op.getOperand().getType())
    return op.getOperand();
  auto inner = op.getOperand().getDefiningOp<ConvertOp>();
  if (!inner || !widens(getElementTypeOrSelf(inner.getOperand()),
                        inner.getType().getElementType()))
    return {};
  return ConvertOp::create(builder, op.getLoc(), inner.getOperand(),
                           op.getType().getElementType());
}

/// A copy of `op` on operands of another shape.
static Value recreate(Operation *op, OpBuilder &builder, ValueRange operands) {
  Operation *copy = op->clone();
  copy->setOperands(operands);
  copy->getResult(0).setType(getTensorType(
      shapeOf(operands.front()), getElementTypeOrSelf(op->getResult(0))));
  return builder.insert(copy)->getResult(0);
}

/// The predicate of `select` and the bounds of `clamp`.
static Value broadcastScalarOperands(Operation *op, OpBuilder &builder,
                                     const Ranges &) {
  auto isImplicit = [&](Value operand) {
    return rankOf(operand) != rankOf(op->getResult(0));
  };
  if (llvm::none_of(op->getOperands(), isImplicit))
    return {};
  SmallVector<Value> operands = op->getOperands();
  for (Value &operand : operands)
    if (isImplicit(operand))
      operand = createBroadcast(builder, op->getLoc(), operand,
                                shapeOf(op->getResult(0)), {});
  return recreate(op, builder, operands);
}

static Value computeBeforeBroadcast(Operation *op, OpBuilder &builder,
                                    const Ranges &) {
  SmallVector<Value> sources;
  Shape small;
  SmallVector<int64_t> dimensions;
  for (Value operand : op->getOperands()) {
    std::optional<Broadcast> broadcast = asBroadcast(operand);
    if (!broadcast)
      return {};
    sources.push_back(broadcast->source);
    if (broadcast->dimensions.empty())
      continue;
    Shape shape = shapeOf(broadcast->source);
    if (!dimensions.empty() &&
        (dimensions != broadcast->dimensions || small != shape))
      return {};
    dimensions = broadcast->dimensions;
    small = shape;
  }

  Location location = op->getLoc();
  for (Value &source : sources)
    if (rankOf(source) == 0)
      source = createBroadcast(builder, location, source, small, {});
  return createBroadcast(builder, location, recreate(op, builder, sources),
                         shapeOf(op->getResult(0)), dimensions);
}

/// With rank 0 it can fold, and the host can take it.
static Value computeOneElementAsScalar(Operation *op, OpBuilder &builder,
                                       const Ranges &) {
  Shape shape = shapeOf(op->getResult(0));
  if (shape.empty() || product(shape) != 1)
    return {};
  auto scalars = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return createReshape(builder, op->getLoc(), operand, {});
  });
  return createReshape(builder, op->getLoc(), recreate(op, builder, scalars),
                       shape);
}

/// With one element for each result, the body runs once.
static Value reduceOneElement(ReduceOp op, OpBuilder &builder, const Ranges &) {
  Shape given = shapeOf(op.getInputs().front());
  if (op.getNumResults() != 1 || !isScalarArithmetic(op.getBody()) ||
      llvm::any_of(op.getDimensions(),
                   [&](int64_t d) { return given[d] != 1; }))
    return {};
  ImplicitLocOpBuilder b(op.getLoc(), builder);
  Shape shape = shapeOf(op.getResult(0));
  return applyToEachElement(
      b, op.getBody(),
      {createBroadcast(b, op.getLoc(), op.getInitValues().front(), shape, {}),
       createReshape(b, op.getLoc(), op.getInputs().front(), shape)});
}

void addElementwiseRules(RuleSet &rules) {
  rules.add(reduceOneElement);
  rules.add(joinConverts);
  rules.add(foldFloatDifference);
  rules.add(foldFloatComparison);
  rules.add(foldIntegerToFloat);
  rules.add(decideSelect);
  rules.addForElementwise(foldScalar);
  rules.addForElementwise(dropNeutralOperand);
  rules.addForElementwise(keepAbsorbingOperand);
  rules.addForElementwise(computeOneElementAsScalar);
  rules.addForElementwise(broadcastScalarOperands);
  rules.addForElementwise(computeBeforeBroadcast);
}

} // namespace plait::stablehlo
