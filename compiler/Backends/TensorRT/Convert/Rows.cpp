// Scans, sorts and top-k.

#include "Backends/TensorRT/Convert/Converter.h"

#include "Kernels/Combiners.h"
#include "Kernels/SortKey.h"

using namespace mlir;

namespace plait::tensorrt {

/// After each step a total reaches twice as far back.
static Layers scanByDoubling(Converter &c, hlo::ScanOp op, Layers rows) {
  int64_t axis = op.getDimensionAttr().getInt();
  std::optional<int64_t> length = c.requireFixedRow(rows[0], axis);
  if (!length)
    return rows;
  for (int64_t reach = 1; reach < *length; reach *= 2) {
    auto part = [&](int64_t first, int64_t count) {
      return llvm::map_to_vector(
          rows, [&](Layer x) { return x.slice(axis, first, count); });
    };
    int64_t rest = *length - reach;
    Layers joined = c.combine(op.getBody(), part(0, rest), part(reach, rest));
    if (!c.obstacle.empty())
      break;
    Layers done = part(op.getReverse() ? rest : 0, reach);
    for (auto [row, edge, others] : llvm::zip(rows, done, joined))
      row = op.getReverse() ? Layer::concatenate({others, edge}, axis)
                            : Layer::concatenate({edge, others}, axis);
  }
  return rows;
}

Layers lower(Converter &c, hlo::ScanOp op) {
  Layers rows = c.full(op.getInputs()), initials = c.full(op.getInitValues());
  Operation *combiner = kernels::commutativeCombinerOf(op);
  if (rows[0].element().isF32() && isa_and_nonnull<hlo::AddOp>(combiner))
    for (Layer &row : rows)
      row = row.into<CumulativeSumOp>(row.shape(), op.getDimension(),
                                      op.getReverse());
  else if (c.require(isa_and_nonnull<hlo::MaxOp, hlo::MinOp>(combiner) ||
                         llvm::none_of(rows, std::mem_fn(&Layer::isFloat)),
                     "its running totals would be rounded in another way"))
    rows = scanByDoubling(c, op, rows);
  return op.getReverse() ? c.combine(op.getBody(), rows, initials)
                         : c.combine(op.getBody(), initials, rows);
}

/// How many leading elements of each row are read, if only slices in the same
/// cluster read them. Those are the ones in its block that TensorRT takes.
static Size countRead(Converter &c, hlo::SortOp op, int64_t axis) {
  int64_t count = 1;
  for (Operation *user : op->getUsers()) {
    auto slice = dyn_cast<hlo::SliceOp>(user);
    if (!slice || slice->getBlock() != op->getBlock() ||
        !slice.getLimitIndices()[axis].constant() ||
        !findObstacle(slice, c.ranges).empty())
      return shapeOf(op.getResult(0))[axis];
    count = std::max(count, slice.getLimitIndices()[axis].constantTerm());
  }
  return count;
}

/// What the comparator makes of each element before it compares.
static Layer keysOf(Converter &c, hlo::SortOp op, Value key,
                    ArrayRef<Layer> inputs) {
  Block &body = op.getComparator().front();
  for (BlockArgument argument : body.getArguments())
    c.define(argument, inputs[argument.getArgNumber() / 2]);
  Operation *test = body.getTerminator()->getOperand(0).getDefiningOp();
  for (Operation &step : llvm::make_range(body.begin(), test->getIterator()))
    if (c.obstacle.empty())
      c.convert(&step);
  c.b.setLoc(op.getLoc());
  return c.obstacle.empty() ? c.compact(key).widen().expand(inputs[0].shape())
                            : Layer();
}

Layers lower(Converter &c, hlo::SortOp op) {
  Layers inputs = c.full(op.getInputs());
  Shape shape = inputs[0].shape();
  int64_t axis = (op.getDimensionAttr() ? op.getDimensionAttr().getInt() : -1);
  axis += axis < 0 ? inputs[0].rank() : 0;
  std::optional<kernels::SortKey> key = kernels::sortKeyOf(op);
  Size length = std::exchange(shape[axis], countRead(c, op, axis));
  if (!c.require(key.has_value(),
                 "its comparator compares more than one key") ||
      !c.require(shape[axis].constant().value_or(INT64_MAX) <=
                         TopKOp::kMaxCount &&
                     c.ranges.provesAtMost(shape[axis], length),
                 "TensorRT finds a fixed number of at most 3840 elements"))
    return {};
  Layer keys = keysOf(c, op, key->value, inputs);
  if (!c.obstacle.empty() ||
      !c.require(!keys.isFloat() || shape[axis] != length,
                 "TensorRT has no total order of floats"))
    return {};
  if (keys.isFloat())
    keys = keys.isNaN().choose(keys.number(kInfinity), keys);
  auto best = TopKOp::create(
      c.b, getTensorType(shape, keys.element()),
      getTensorType(shape, c.b.getI32Type()), keys, shape[axis].constantTerm(),
      axis, key->descends ? TopKOperation::kMAX : TopKOperation::kMIN);

  // These are shorter than the op's results, which only its slices see.
  for (Layer &input : inputs)
    input = input.into<GatherElementsOp>(shape, best.getIndices(), axis);
  return inputs;
}

} // namespace plait::tensorrt
