#include "StableHLO/Shapes/ValueRanges.h"

#include "StableHLO/Shapes/Counters.h"
#include "StableHLO/Shapes/RangeRules.h"
#include "mlir/Analysis/DataFlow/DeadCodeAnalysis.h"
#include "mlir/Analysis/DataFlow/IntegerRangeAnalysis.h"

using namespace mlir;

namespace plait::stablehlo {

namespace {
/// Before sizes are in the types, it starts from what is known of them.
class SeededAnalysis : public dataflow::IntegerRangeAnalysis {
public:
  using Lattice = dataflow::IntegerValueRangeLattice;

  SeededAnalysis(DataFlowSolver &solver, const SizeFacts &facts)
      : IntegerRangeAnalysis(solver), facts(facts) {}

  void setToEntryState(Lattice *lattice) override {
    if (!set(lattice, knownRangeOf(lattice->getAnchor())) && !carry(lattice))
      IntegerRangeAnalysis::setToEntryState(lattice);
  }

  LogicalResult visitOperation(Operation *op, ArrayRef<const Lattice *> inputs,
                               ArrayRef<Lattice *> results) override {
    if (results.size() == 1 &&
        (set(results[0], knownRangeOf(op->getResult(0))) ||
         set(results[0], reduce(op, inputs))))
      return success();
    return IntegerRangeAnalysis::visitOperation(op, inputs, results);
  }

private:
  bool set(Lattice *lattice, const BitRange &range) {
    if (range)
      propagateIfChanged(lattice, lattice->join(IntegerValueRange(range)));
    return range.has_value();
  }

  /// Nothing until the analysis has reached `tensor`. It then comes back to
  /// `block`.
  BitRange await(Block *block, Value tensor) {
    const IntegerValueRange &range =
        getLatticeElementFor(getProgramPointBefore(block), tensor)->getValue();
    return range.isUninitialized() ? BitRange() : range.getValue();
  }

  /// Takes on an integer that a loop leaves unchanged, or moves in one
  /// direction until it reaches a limit.
  bool carry(Lattice *lattice) {
    auto carried = dyn_cast<BlockArgument>(lattice->getAnchor());
    Block *block = carried ? carried.getOwner() : nullptr;
    auto loop = block ? dyn_cast<WhileOp>(block->getParentOp()) : nullptr;
    if (!loop || !getElementTypeOrSelf(carried).isInteger())
      return false;
    unsigned number = carried.getArgNumber();
    BitRange first = await(block, loop->getOperand(number));
    if (isPassedOnUnchanged(loop, number)) {
      set(lattice, first);
      return true;
    }
    std::optional<Counter> counter = findCounter(loop);
    if (!counter || counter->value != carried)
      return false;
    BitRange limit = await(block, counter->limit);
    if (!first || !limit)
      return true;
    return set(lattice,
               fromInterval(counter->rangeInBody(toInterval(*first, carried),
                                                 toInterval(*limit, carried)),
                            carried));
  }

  BitRange knownRangeOf(Value tensor) const {
    if (!isSmallInteger(tensor.getType()) || facts.known.mayWrap(tensor))
      return std::nullopt;
    int64_t count = cast<ShapedType>(tensor.getType()).getNumElements();
    return uniteAll(count, [&](int64_t index) {
      std::optional<Size> size = facts.known.lookup({tensor, index});
      return size ? fromInterval(facts.ranges.rangeOf(*size), tensor)
                  : BitRange();
    });
  }

  BitRange reduce(Operation *op, ArrayRef<const Lattice *> inputs) const {
    if (!isa<ReduceOp>(op) || !facts.shapes.contains(op->getOperand(0)) ||
        !getElementTypeOrSelf(op->getOperand(0)).isInteger() ||
        llvm::any_of(inputs, [](const Lattice *input) {
          return input->getValue().isUninitialized();
        }))
      return std::nullopt;
    return inferReduction(
        cast<ReduceOp>(op),
        {inputs[0]->getValue().getValue(), inputs[1]->getValue().getValue()},
        llvm::map_to_vector(
            facts.shapes.at(op->getOperand(0)),
            [&](const Size &size) { return facts.ranges.rangeOf(size).max; }));
  }

  SizeFacts facts;
};
} // namespace

ValueRanges::ValueRanges(Operation *root, const SizeFacts *facts)
    : solver(DataFlowConfig().setInterprocedural(false)) {
  solver.load<dataflow::DeadCodeAnalysis>();
  if (facts)
    solver.load<SeededAnalysis>(*facts);
  else
    solver.load<dataflow::IntegerRangeAnalysis>();
  // Without a state, a value is taken to be anything.
  std::ignore = solver.initializeAndRun(root);
}

Interval ValueRanges::of(Value tensor) const {
  const auto *state =
      solver.lookupState<dataflow::IntegerValueRangeLattice>(tensor);
  if (!getElementTypeOrSelf(tensor).isInteger() || !state ||
      state->getValue().isUninitialized())
    return {};
  return toInterval(state->getValue().getValue(), tensor);
}

} // namespace plait::stablehlo
