// Loops that count: `i = first; i < limit; i += 1`.

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/IR/InBounds.h"
#include "StableHLO/Shapes/Counters.h"
#include "StableHLO/Simplify/Matchers.h"
#include "StableHLO/Simplify/Simplify.h"

using namespace mlir;

namespace plait::stablehlo {

/// Any other op would be a kernel of its own in each trip, and gain nothing.
static bool fusesAcrossTrips(Operation &op) {
  return op.getNumRegions() == 0
             ? !isa<ConvolutionOp, DotGeneralOp, LibraryCallOp>(op)
             : isa<ScatterOp>(op);
}

/// JAX writes its random generator, and the pivoting after an LU factorization,
/// as loops of a few trips. Unrolled, their counters and tables fold away and
/// all the trips fuse.
static bool unroll(WhileOp loop, int64_t trips) {
  constexpr int64_t kMaxTrips = 8, kMaxOps = 500;
  Block &body = loop.getBody().front();
  if (!isScalarArithmetic(loop.getCond()) ||
      (trips > 1 && (trips > kMaxTrips ||
                     trips * std::ssize(body.getOperations()) > kMaxOps ||
                     !llvm::all_of(body, fusesAcrossTrips))))
    return false;
  IRRewriter rewriter(loop);
  SmallVector<Value> carried = loop->getOperands();
  for (int64_t trip = 0; trip < trips; ++trip)
    carried = inlineBody(rewriter, body, carried);
  rewriter.replaceOp(loop, carried);
  return true;
}

using BoundedUse =
    function_ref<void(OpOperand &use, const Size &low, const Size &high)>;

/// Visits the uses of `value`, which lies in [low, high], and those of its sums
/// with sizes, up to `steps` ops away.
static void visitUses(Value value, const Size &low, const Size &high,
                      const Ranges &ranges, BoundedUse visit, int steps = 4) {
  Type element = getElementTypeOrSelf(value);
  auto fits = [&](const Size &size) {
    Interval range = ranges.rangeOf(size);
    return range.min >= INT32_MIN && range.max <= INT32_MAX;
  };
  if (steps == 0 || (element.isInteger(32) && !(fits(low) && fits(high))))
    return;
  for (OpOperand *use :
       llvm::to_vector(llvm::make_pointer_range(value.getUses()))) {
    visit(*use, low, high);
    Operation *user = use->getOwner();
    if (!isa<AddOp, SubtractOp>(user))
      continue;
    bool isLeft = use->getOperandNumber() == 0;
    std::optional<Size> other = asSize(user->getOperand(isLeft), ranges);
    if (!other || !fits(*other))
      continue;
    auto [least, most] = isa<AddOp>(user)
                             ? std::pair(low + *other, high + *other)
                         : isLeft ? std::pair(low - *other, high - *other)
                                  : std::pair(*other - high, *other - low);
    visitUses(user->getResult(0), least, most, ranges, visit, steps - 1);
  }
}

static void visitBoundedUses(const CountedLoop &counter, const Ranges &ranges,
                             BoundedUse visit) {
  std::optional<Size> limit = asSize(counter.limit, ranges);
  if (limit && ranges.rangeOf(*limit).max <= INT32_MAX)
    visitUses(counter.value, counter.first, *limit - 1, ranges, visit);
  // Any other limit still fits in the counter's type.
  else if (getElementTypeOrSelf(counter.value).isInteger(32))
    visitUses(counter.value, counter.first, INT32_MAX - 1, ranges, visit);
}

bool simplifyCountedLoops(Operation *root, const Ranges &ranges) {
  bool changed = false;
  auto removeWrapping = [&](OpOperand &use, const Size &low, const Size &) {
    auto test = dyn_cast<CompareOp>(use.getOwner());
    if (!test || test->use_empty() || use.getOperandNumber() != 0 ||
        test.getComparisonDirection() != ComparisonDirection::LT)
      return;
    std::optional<Size> other = asSize(test.getRhs(), ranges);
    if (!other || !ranges.provesAtMost(*other, low))
      return;
    OpBuilder builder(test);
    test.replaceAllUsesWith(
        createZero(builder, test.getLoc(), builder.getI1Type()));
    changed = true;
  };
  root->walk([&](WhileOp loop) {
    std::optional<CountedLoop> counter = findCountedLoop(loop);
    if (!counter)
      return;
    std::optional<int64_t> limit = smallConstant(counter->limit);
    if (limit && unroll(loop, *limit - counter->first))
      changed = true;
    else
      visitBoundedUses(*counter, ranges, removeWrapping);
  });
  return changed;
}

void markStartsInBounds(Operation *root, const Ranges &ranges) {
  auto mark = [&](OpOperand &use, const Size &low, const Size &high) {
    Operation *op = use.getOwner();
    if (!isa<DynamicSliceOp, DynamicUpdateSliceOp>(op))
      return;
    Shape whole = shapeOf(op->getOperand(0));
    int64_t d =
        std::ssize(whole) + use.getOperandNumber() - op->getNumOperands();
    if (d >= 0 && ranges.provesAtMost(0, low) &&
        ranges.provesAtMost(high + movedShapeOf(op)[d], whole[d]))
      markInBounds(op, d);
  };
  root->walk([&](WhileOp loop) {
    if (std::optional<CountedLoop> counter = findCountedLoop(loop))
      visitBoundedUses(*counter, ranges, mark);
  });
}

} // namespace plait::stablehlo
