#include "Backends/CPU/Transforms/NarrowWeights.h"

#include "Executor/Native/Processor.h"
#include "Kernels/Indexing.h"
#include "Plan/Transforms/Weights.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::cpu {
namespace {

constexpr int64_t kMaxNarrowBits = 16, kNibbleBits = 4, kWordBits = 32;

int64_t bitsOf(Value value) {
  return getElementTypeOrSelf(value).getIntOrFloatBitWidth();
}

/// Whether `value` repeats a few numbers, as scales and zero points do.
bool isRepeated(Value value) {
  Operation *op = value.getDefiningOp();
  return op && (isa<BroadcastInDimOp>(op) || kernels::isSplat(op));
}

/// The operand through which the weight's own numbers reach `op`, or null.
OpOperand *mainOperand(Operation *op) {
  if (isa_and_nonnull<ConvertOp, ReshapeOp, TransposeOp>(op))
    return &op->getOpOperand(0);
  if (isa_and_nonnull<AddOp, MulOp, SubtractOp>(op))
    for (unsigned side : {0, 1})
      if (isRepeated(op->getOperand(1 - side)))
        return &op->getOpOperand(side);
  return nullptr;
}

/// The uses that lead from the narrowest form of `weight` up to it.
SmallVector<OpOperand *> findWidening(Value weight) {
  SmallVector<OpOperand *> uses;
  size_t length = 0;
  int64_t fewest = kMaxNarrowBits + 1;
  while (OpOperand *use = mainOperand(weight.getDefiningOp())) {
    uses.push_back(use);
    weight = use->get();
    Type element = getElementTypeOrSelf(weight);
    // Only some processors can convert f16.
    bool converts = element.isInteger() || element.isBF16() ||
                    (element.isF16() &&
                     executor::Processor::of(use->getOwner()).lanes() > 4);
    if (converts && bitsOf(weight) < fewest) {
      fewest = bitsOf(weight);
      length = uses.size();
    }
  }
  uses.truncate(length);
  std::ranges::reverse(uses);
  return uses;
}

/// Moves the elements of `value` as those ops move theirs.
Tensor rearrangeLike(Tensor value, ArrayRef<OpOperand *> uses) {
  for (OpOperand *use : uses)
    if (auto transpose = dyn_cast<TransposeOp>(use->getOwner()))
      value = value.transpose(transpose.getPermutation());
    else if (auto reshape = dyn_cast<ReshapeOp>(use->getOwner()))
      value = value.reshape(shapeOf(reshape));
  return value;
}

/// Panels as [outer, run, step, column], for runs of `length` steps.
Tensor inRuns(Tensor panels, int64_t length) {
  Shape shape = panels.shape();
  Size width = shape.pop_back_val(), depth = shape.pop_back_val();
  return panels.reshape(
      {product(shape), floorDiv(depth, length), length, width});
}

/// Repeats the one step of each run.
Tensor repeatSteps(Tensor runs, int64_t length) {
  Shape shape = runs.shape();
  shape[2] = length;
  return runs.broadcast(shape, {0, 1, 2, 3});
}

/// Whether the rearranged broadcast `panels` is the same all along each run.
bool isConstantInRuns(Value panels, int64_t length) {
  Ranges ranges;
  kernels::Index index;
  Shape shape = shapeOf(panels);
  for (auto [d, extent] : llvm::enumerate(shape))
    index.push_back(ranges.addIndex("i" + std::to_string(d), extent));
  index.end()[-2] =
      ranges.addIndex("run", floorDiv(shape.end()[-2], length)) * length +
      ranges.addIndex("step", length);
  for (Operation *op = panels.getDefiningOp(); !kernels::isSplat(op);
       op = op->getOperand(0).getDefiningOp()) {
    index = kernels::operandIndex(op->getOpOperand(0), index, {}, ranges);
    if (isa<BroadcastInDimOp>(op))
      return llvm::none_of(index,
                           [](const Size &size) { return size.uses("step"); });
  }
  return true;
}

/// The longest runs along the depth in which `panels` does not change.
std::optional<int64_t> findRuns(Tensor panels) {
  // Shorter ones would take more room than the weights.
  constexpr int64_t kMinRun = 8;
  int64_t depth = panels.shape().end()[-2].constantTerm();
  for (int64_t runs = 1; runs == 1 || depth / runs >= kMinRun; ++runs)
    if (depth % runs == 0 && isConstantInRuns(panels, depth / runs))
      return depth / runs;
  return std::nullopt;
}

void mark(Value value, StringRef time) {
  value.getDefiningOp()->setAttr(time, UnitAttr::get(value.getContext()));
}

/// Stores eight steps of a column in one word.
Tensor throughWords(Tensor nibbles) {
  constexpr int64_t kPerWord = kWordBits / kNibbleBits;
  ImplicitLocOpBuilder &b = nibbles.builder();
  Type word = b.getI32Type();
  Tensor wide = inRuns(nibbles, kPerWord).convert(word);
  Shape shape = wide.shape();
  Tensor places = Tensor::iota(b, shape, word, 2) * kNibbleBits;
  Tensor words = ((wide & ((1 << kNibbleBits) - 1)) << places).sum(2);

  Tensor spread = words.broadcast(shape, {0, 1, 3});
  mark(spread, plan::kAtRunTime);
  constexpr double kTop = kWordBits - kNibbleBits;
  Tensor atTop = spread << (places.constant(kTop) - places);
  return (nibbles.element().isUnsignedInteger()
              ? atTop >> kTop
              : atTop.apply<ShiftRightArithmeticOp>(kTop))
      .reshape(nibbles.shape());
}

} // namespace

Value packNarrow(ImplicitLocOpBuilder &b, Value weight,
                 function_ref<Value(Value)> pack) {
  SmallVector<OpOperand *> uses = findWidening(weight);
  if (uses.empty())
    return nullptr;
  // `place` is how far along `uses` the value joins in.
  auto packFrom = [&](Value value, size_t place) {
    return Tensor(
        b, pack(rearrangeLike({b, value}, ArrayRef(uses).drop_front(place))));
  };
  Tensor panels = packFrom(uses[0]->get(), 0);
  Shape shape = panels.shape();
  if (bitsOf(panels) == kNibbleBits &&
      mod(shape.end()[-2], kWordBits / kNibbleBits) == 0)
    panels = throughWords(panels);
  // The narrowest form is the operand of a conversion.
  panels =
      panels.convert(getElementTypeOrSelf(uses[0]->getOwner()->getResult(0)));
  mark(panels, plan::kAtRunTime);

  for (auto [place, use] : llvm::drop_begin(llvm::enumerate(uses))) {
    Operation *op = use->getOwner();
    if (isa<ConvertOp>(op)) {
      panels = panels.convert(getElementTypeOrSelf(op->getResult(0)));
    } else if (!kernels::isRearrangement(op)) {
      unsigned side = use->getOperandNumber();
      Tensor repeated = packFrom(op->getOperand(1 - side), place);
      std::optional<int64_t> length = findRuns(repeated);
      if (!length)
        return nullptr;
      Tensor few = inRuns(repeated, *length).slice(2, 0, 1);
      mark(few, plan::kAtCompileTime);
      SmallVector<Value> operands = {panels,
                                     repeatSteps(few, *length).reshape(shape)};
      std::swap(operands[0], operands[side]);
      panels = {b, b.create(b.getLoc(), op->getName().getIdentifier(), operands,
                            operands[0].getType())
                       ->getResult(0)};
    }
  }
  return panels;
}

} // namespace plait::cpu
