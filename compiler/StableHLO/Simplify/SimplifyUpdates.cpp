// A sum or a choice of long arrays that differ in a few elements becomes an
// update of those. Gradients of loops that index are full of them.

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Builders/Tensor.h"
#include "StableHLO/Simplify/Matchers.h"
#include "StableHLO/Simplify/Simplify.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace plait::stablehlo {

/// A shorter array is passed over sooner than updated.
constexpr int64_t kMinLength = 64;
/// Keeps the time linear.
constexpr int kMaxChain = 64;

static bool isZeros(Value value) {
  Value scalar = asScalar(value);
  return scalar && (matchPattern(scalar, m_AnyZeroFloat()) ||
                    matchPattern(scalar, m_Zero()));
}

static bool isLongInLoop(Operation *op, const Ranges &ranges) {
  return op->getParentOfType<WhileOp>() &&
         ranges.rangeOf(product(shapeOf(op->getResult(0)))).max >= kMinLength;
}

/// Whether `op` is a scatter that could add its updates straight to a running
/// total.
static bool addsSparsely(Operation *op, const Ranges &ranges) {
  constexpr int64_t kMinElementsPerUpdate = 16, kMaxTerms = 1 << 16;
  auto scatter = dyn_cast<ScatterOp>(op);
  if (!scatter || scatter.getNumResults() != 1 ||
      !isa_and_nonnull<AddOp>(
          combinerOf(scatter.getUpdateComputation().front(), 0)))
    return false;
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (!isa<FloatType>(element) || scatter.getUniqueIndices())
    return true;
  // The total may swallow each of several terms for one element, though not
  // their sum.
  auto most = [&](Value value) {
    return ranges.rangeOf(product(shapeOf(value))).max;
  };
  int64_t updates = most(scatter.getUpdates()[0]);
  return element.getIntOrFloatBitWidth() >= 32 && updates <= kMaxTerms &&
         updates <= most(op->getResult(0)) / kMinElementsPerUpdate;
}

/// Whether updates make `value` out of something that `isBase`.
static bool isUpdateOf(Value value,
                       function_ref<bool(Operation *)> isScatterAllowed,
                       function_ref<bool(Value)> isBase) {
  for (int steps = 0; steps < kMaxChain; ++steps) {
    Operation *op = value.getDefiningOp();
    if (!op || !(isa<DynamicUpdateSliceOp>(op) || isScatterAllowed(op)))
      return false;
    value = op->getOperand(0);
    if (isBase(value))
      return true;
  }
  return false;
}

/// `combine(update, other)`, by combining what `update` starts from and
/// then its window.
static Value combineInWindow(DynamicUpdateSliceOp update, Tensor other,
                             function_ref<Tensor(Tensor, Tensor)> combine) {
  ImplicitLocOpBuilder &b = other.builder();
  Tensor window(b, update.getUpdate());
  Tensor old(b,
             DynamicSliceOp::create(b, update.getUpdate().getType(), other,
                                    update.getStartIndices(), window.shape()));
  Tensor changed = combine(window, old);
  return DynamicUpdateSliceOp::create(b, update.getType(),
                                      combine({b, update.getOperand()}, other),
                                      changed, update.getStartIndices());
}

/// The value that `x` and `y` share out, each with zeros where the other has
/// it; else null.
static Value sharedOut(Value x, Value y) {
  auto first = x.getDefiningOp<SelectOp>(),
       second = y.getDefiningOp<SelectOp>();
  if (!first || !second || first.getPred() != second.getPred())
    return {};
  if (isZeros(first.getOnTrue()))
    std::swap(first, second);
  bool matches = isZeros(first.getOnFalse()) && isZeros(second.getOnTrue()) &&
                 first.getOnTrue() == second.getOnFalse();
  return matches ? first.getOnTrue() : Value();
}

/// The one rule that is not exact: it reorders a scatter's sums, and a -0 that
/// gains only such zeros stays -0.
static Value addWhereUpdated(AddOp op, OpBuilder &builder,
                             const Ranges &ranges) {
  if (!isLongInLoop(op, ranges))
    return {};
  ImplicitLocOpBuilder b(op.getLoc(), builder);
  auto add = [&](Tensor x, Tensor y) -> Tensor {
    Value whole = sharedOut(x, y);
    return whole ? Tensor(b, whole) : isZeros(x) ? y : x + y;
  };
  for (unsigned side : {1, 0}) {
    Value sparse = op->getOperand(side);
    Tensor other(b, op->getOperand(1 - side));
    if (!isUpdateOf(
            sparse,
            [&](Operation *scatter) { return addsSparsely(scatter, ranges); },
            [&](Value base) {
              return isZeros(base) || sharedOut(base, other);
            }))
      continue;
    if (auto update = sparse.getDefiningOp<DynamicUpdateSliceOp>())
      return combineInWindow(update, other, add);
    Operation *scatter = sparse.getDefiningOp()->clone();
    scatter->setOperand(0, add({b, scatter->getOperand(0)}, other));
    return b.insert(scatter)->getResult(0);
  }
  return {};
}

static Value chooseWhereUpdated(SelectOp op, OpBuilder &builder,
                                const Ranges &ranges) {
  Value flag = asScalar(op.getPred());
  if (!flag || !isLongInLoop(op, ranges))
    return {};
  ImplicitLocOpBuilder b(op.getLoc(), builder);
  auto hasSignedIndices = [](Operation *update) {
    auto scatter = dyn_cast<ScatterOp>(update);
    return scatter && scatter.getNumResults() == 1 &&
           !scatter.getScatterDimensionNumbers()
                .getScatterDimsToOperandDims()
                .empty() &&
           getElementTypeOrSelf(scatter.getScatterIndices())
               .isSignlessInteger();
  };
  for (unsigned side : {1, 2}) {
    Value updated = op->getOperand(side);
    Tensor old(b, op->getOperand(3 - side));
    if (!isUpdateOf(updated, hasSignedIndices,
                    [&](Value base) { return base == Value(old); }))
      continue;
    auto choose = [&](Tensor x, Tensor y) {
      Tensor mask = Tensor(b, flag).broadcast(x.shape(), {});
      return side == 1 ? mask.choose(x, y) : mask.choose(y, x);
    };
    if (auto update = updated.getDefiningOp<DynamicUpdateSliceOp>())
      return combineInWindow(update, old, choose);
    // A scatter skips what falls outside.
    Operation *scatter = updated.getDefiningOp()->clone();
    Tensor indices = Tensor(b, scatter->getOperand(1)).convert(b.getI64Type());
    scatter->setOperand(0, choose({b, scatter->getOperand(0)}, old));
    scatter->setOperand(
        1, choose(indices, indices.constant(APInt::getSignedMaxValue(64))));
    return b.insert(scatter)->getResult(0);
  }
  return {};
}

/// Or the whole choice would have to be stored before its operand's update.
static Value sliceBeforeChoosing(DynamicSliceOp op, OpBuilder &builder,
                                 const Ranges &ranges) {
  auto choice = op.getOperand().getDefiningOp<SelectOp>();
  if (!choice || !asScalar(choice.getPred()) || !isLongInLoop(choice, ranges) ||
      !(isZeros(choice.getOnTrue()) || isZeros(choice.getOnFalse())))
    return {};
  ImplicitLocOpBuilder b(op.getLoc(), builder);
  auto slice = [&](Value whole) -> Tensor {
    if (Value scalar = asScalar(whole))
      return Tensor(b, scalar).broadcast(shapeOf(op), {});
    return {b, DynamicSliceOp::create(b, op.getType(), whole,
                                      op.getStartIndices(), shapeOf(op))};
  };
  Tensor mask = slice(choice.getPred()), first = slice(choice.getOnTrue());
  return mask.choose(first, slice(choice.getOnFalse()));
}

/// An update of most of an array is better made as a whole new one, into which
/// a stencil on the old values can fuse.
static Value replaceMostOfIt(DynamicUpdateSliceOp op, OpBuilder &builder,
                             const Ranges &ranges) {
  constexpr int64_t kMinQuarters = 3;
  Shape whole = shapeOf(op), part = shapeOf(op.getUpdate());
  if (op.getOperand().hasOneUse() || whole == part ||
      !isLongInLoop(op, ranges) ||
      4 * ranges.typicalOf(product(part)) <
          kMinQuarters * ranges.typicalOf(product(whole)))
    return {};
  Padding margins(whole.size());
  for (auto [d, operand] : llvm::enumerate(op.getStartIndices())) {
    std::optional<Size> start = asSize(operand, ranges);
    if (!start || !ranges.provesAtMost(0, *start) ||
        !ranges.provesAtMost(*start + part[d], whole[d]) ||
        !(whole[d] - part[d]).constant())
      return {};
    margins.low[d] = *start;
    margins.high[d] = whole[d] - part[d] - *start;
  }
  ImplicitLocOpBuilder b(op.getLoc(), builder);
  auto pad = [&](Value inner) -> Tensor {
    return {b, createZeroPad(b, b.getLoc(), inner, margins, ranges)};
  };
  Tensor inside = pad(Tensor::splat(b, part, b.getI1Type(), 1));
  return inside.choose(pad(op.getUpdate()), Tensor(b, op.getOperand()));
}

void addUpdateRules(RuleSet &rules) {
  rules.add(replaceMostOfIt);
  rules.add(sliceBeforeChoosing);
  rules.add(addWhereUpdated);
  rules.add(chooseWhereUpdated);
}

} // namespace plait::stablehlo
