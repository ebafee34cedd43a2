// A scan stacks a value from each trip. For a gradient, JAX stacks both an
// activation and its slope, which is cheaper to compute again than to store.

#include "StableHLO/Shapes/Counters.h"
#include "StableHLO/Simplify/Matchers.h"
#include "StableHLO/Simplify/Simplify.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace plait::stablehlo {
namespace {

/// An array of which each trip writes one row, until it has written them all.
struct Stack {
  Value whole, row, start;
};

/// `value` in terms of `trip`, if it is a sum of that and of sizes.
std::optional<Size> inTermsOf(Value value, Value counter, const Size &trip,
                              const Ranges &ranges, int steps = 3) {
  if (value == counter)
    return trip;
  Operation *op = value.getDefiningOp();
  if (steps == 0 || !isa_and_nonnull<AddOp, SubtractOp>(op))
    return asSize(value, ranges);
  auto x = inTermsOf(op->getOperand(0), counter, trip, ranges, steps - 1);
  auto y = inTermsOf(op->getOperand(1), counter, trip, ranges, steps - 1);
  if (!x || !y)
    return std::nullopt;
  return isa<AddOp>(op) ? *x + *y : *x - *y;
}

SmallVector<Stack> findStacks(WhileOp loop, const Ranges &ranges) {
  std::optional<CountedLoop> counter = findCountedLoop(loop);
  if (!counter || counter->first != 0)
    return {};
  std::optional<Size> trips = asSize(counter->limit, ranges);
  Size trip = Size::symbol("%trip");
  SmallVector<Stack> stacks;
  for (OpOperand &next : loop.getBody().front().back().getOpOperands()) {
    unsigned number = next.getOperandNumber();
    auto update = next.get().getDefiningOp<DynamicUpdateSliceOp>();
    if (!update || update.getStartIndices().empty() ||
        update.getOperand() != loop.getBody().getArgument(number))
      continue;
    Shape shape = shapeOf(update.getResult());
    Size rows = std::exchange(shape[0], 1);
    Value start = update.getStartIndices().front(), row = update.getUpdate();
    std::optional<Size> place = inTermsOf(start, counter->value, trip, ranges);
    if (trips != rows || shapeOf(row) != shape ||
        (place != trip && place != rows - 1 - trip))
      continue;
    if (auto reshape = row.getDefiningOp<ReshapeOp>();
        reshape &&
        ArrayRef(shapeOf(reshape.getOperand())) == ArrayRef(shape).drop_front())
      row = reshape.getOperand();
    stacks.push_back({loop->getResult(number), row, start});
  }
  return stacks;
}

/// How one stack's row follows from the rows of others.
class Formula {
public:
  Formula(WhileOp loop, const Stack &goal, ArrayRef<Stack> stacks)
      : loop(loop), goal(goal), stacks(stacks) {}

  bool isCheap() { return collect(goal.row) && readsAStack; }

  /// What `slice` of the goal holds, from the same slices of the others.
  Value emit(DynamicSliceOp slice) {
    OpBuilder builder(slice);
    IRMapping values;
    for (Value step : steps) {
      Type type =
          getTensorType(slice.getSliceSizes(), getElementTypeOrSelf(step));
      Value value;
      if (Value whole = sourceOf(step)) {
        value = builder.clone(*slice)->getResult(0);
        value.getDefiningOp()->setOperand(0, whole);
      } else if (Value scalar = invariantIn(step)) {
        if (!isOutside(scalar))
          scalar = builder.clone(*scalar.getDefiningOp())->getResult(0);
        value = createBroadcast(builder, step.getLoc(), scalar,
                                slice.getSliceSizes(), {});
      } else {
        value = builder.clone(*step.getDefiningOp(), values)->getResult(0);
      }
      value.setType(type);
      values.map(step, value);
    }
    return values.lookup(goal.row);
  }

private:
  Value sourceOf(Value row) const {
    for (const Stack &stack : stacks)
      if (row != goal.row && stack.row == row && stack.start == goal.start)
        return stack.whole;
    return nullptr;
  }

  bool isOutside(Value value) const {
    return !loop->isAncestor(value.getParentBlock()->getParentOp());
  }

  Value invariantIn(Value splat) const {
    Value scalar = asScalar(splat);
    return scalar && (isOutside(scalar) || scalar.getDefiningOp<ConstantOp>())
               ? scalar
               : Value();
  }

  bool collect(Value value) {
    constexpr int kMaxOps = 4;
    Operation *op = value.getDefiningOp();
    if (sourceOf(value))
      readsAStack = true;
    else if (!steps.contains(value) && !invariantIn(value) &&
             (!isa_and_nonnull<AddOp, CompareOp, MaxOp, MinOp, MulOp, NegOp,
                               SelectOp, SubtractOp>(op) ||
              ++ops > kMaxOps ||
              !llvm::all_of(op->getOperands(), [&](Value operand) {
                return shapeOf(operand) == shapeOf(value) && collect(operand);
              })))
      return false;
    steps.insert(value);
    return true;
  }

  WhileOp loop;
  const Stack &goal;
  ArrayRef<Stack> stacks;
  /// Operands come before their users.
  SetVector<Value> steps;
  int ops = 0;
  bool readsAStack = false;
};

} // namespace

bool recomputeStacks(Operation *root, const Ranges &ranges) {
  bool changed = false;
  root->walk([&](WhileOp loop) {
    SmallVector<Stack> stacks = findStacks(loop, ranges);
    llvm::erase_if(stacks,
                   [](const Stack &stack) { return stack.whole.use_empty(); });
    for (const Stack &stack : stacks) {
      Formula formula(loop, stack, stacks);
      if (!llvm::all_of(stack.whole.getUsers(),
                        llvm::IsaPred<DynamicSliceOp>) ||
          !formula.isCheap())
        continue;
      for (Operation *slice : llvm::to_vector(stack.whole.getUsers()))
        IRRewriter(slice).replaceOp(slice,
                                    formula.emit(cast<DynamicSliceOp>(slice)));
      changed = true;
    }
  });
  return changed;
}

} // namespace plait::stablehlo
