#include "StableHLO/Shapes/Counters.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace plait::stablehlo {

bool isPassedOnUnchanged(WhileOp loop, unsigned i) {
  Block &body = loop.getBody().front();
  Value yielded = body.getTerminator()->getOperand(i);
  while (auto inner = yielded.getDefiningOp<WhileOp>()) {
    unsigned position = cast<OpResult>(yielded).getResultNumber();
    if (!isPassedOnUnchanged(inner, position))
      break;
    yielded = inner->getOperand(position);
  }
  return yielded == body.getArgument(i) || yielded == loop->getOperand(i);
}

std::optional<int64_t> smallConstant(Value value) {
  APInt bits;
  if (!getElementTypeOrSelf(value).isSignlessInteger() ||
      !matchPattern(value, m_ConstantInt(&bits)) || bits.getBitWidth() < 32 ||
      !bits.isSignedIntN(32))
    return std::nullopt;
  return bits.getSExtValue();
}

static std::optional<int64_t> stepFrom(Value counter, Operation *next) {
  if (!isa_and_nonnull<AddOp, SubtractOp>(next))
    return std::nullopt;
  if (isa<AddOp>(next) && next->getOperand(1) == counter)
    return smallConstant(next->getOperand(0));
  std::optional<int64_t> step = smallConstant(next->getOperand(1));
  if (!step || next->getOperand(0) != counter)
    return std::nullopt;
  return isa<AddOp>(next) ? *step : -*step;
}

std::optional<Counter> findCounter(WhileOp loop) {
  using enum ComparisonDirection;
  Block &condition = loop.getCond().front(), &body = loop.getBody().front();
  auto test = condition.back().getOperand(0).getDefiningOp<CompareOp>();
  if (!test || llvm::is_contained({EQ, NE}, test.getComparisonDirection()))
    return std::nullopt;
  ComparisonDirection direction = test.getComparisonDirection();
  for (unsigned side : {0, 1}) {
    auto tested = dyn_cast<BlockArgument>(test.getOperand(side));
    if (!tested || tested.getOwner() != &condition)
      continue;
    unsigned number = tested.getArgNumber();
    std::optional<int64_t> step =
        stepFrom(body.getArgument(number),
                 body.back().getOperand(number).getDefiningOp());
    bool isBelow = (direction == LT || direction == LE) == (side == 0);
    if (step && (isBelow ? *step > 0 : *step < 0))
      return Counter{body.getArgument(number), *step, test.getOperand(1 - side),
                     direction == LE || direction == GE};
  }
  return std::nullopt;
}

std::optional<CountedLoop> findCountedLoop(WhileOp loop) {
  std::optional<Counter> counter = findCounter(loop);
  if (!counter || counter->step != 1 || counter->isInclusive)
    return std::nullopt;
  std::optional<int64_t> first =
      smallConstant(loop->getOperand(counter->value.getArgNumber()));
  if (!first)
    return std::nullopt;
  return CountedLoop{counter->value, *first, counter->limit};
}

Interval Counter::rangeInBody(Interval first, Interval limits) const {
  int64_t gap = isInclusive ? 0 : 1;
  Interval range = step > 0 ? Interval{first.min, limits.max - gap}
                            : Interval{limits.min + gap, first.max};
  // The body may never run, and a range still needs a value.
  range.max = std::max(range.min, range.max);
  int64_t next = 0;
  if (llvm::AddOverflow(step > 0 ? range.max : range.min, step, next) ||
      !llvm::isIntN(getElementTypeOrSelf(value).getIntOrFloatBitWidth(), next))
    return {};
  return range;
}

} // namespace plait::stablehlo
