// Ops that index by data. All become gathers and scatters of whole rows: as the
// start of a slice, an index would have to be on the host.

#include "Backends/TensorRT/Convert/Converter.h"

#include "StableHLO/Builders/Dimensions.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using plait::stablehlo::otherDimensions;
using plait::stablehlo::pick;

namespace plait::tensorrt {

static Layer clampedIndex(Layer index, const Size &least, const Size &most) {
  return index.clamp(least, most).cast(index.builder().getI32Type());
}

Layer lower(Converter &c, hlo::DynamicSliceOp op) {
  Layer x = c.full(op.getOperand());
  Shape sizes = shapeOf(op.getResult()), lengths = x.shape();
  for (auto [d, start] : llvm::enumerate(op.getStartIndices()))
    if (sizes[d] != lengths[d])
      x = x.gather(static_cast<int64_t>(d),
                   clampedIndex(c.compact(start), 0, lengths[d] - sizes[d]) +
                       Layer::iota(c.b, sizes[d]));
  return x;
}

/// Each element chooses between its old value and the nearest of the update's.
Layer lower(Converter &c, hlo::DynamicUpdateSliceOp op) {
  Layer update = c.full(op.getUpdate());
  Shape sizes = update.shape(), lengths = shapeOf(op.getResult());
  std::optional<Layer> isInside;
  for (int64_t d : llvm::seq(update.rank())) {
    if (sizes[d] == lengths[d])
      continue;
    Layer offsets = Layer::iota(c.b, lengths[d]) -
                    clampedIndex(c.compact(op.getStartIndices()[d]), 0,
                                 lengths[d] - sizes[d]);
    Layer nearest = offsets.clamp(0, sizes[d] - 1);
    if (sizes[d] != 1)
      update = update.gather(d, nearest);
    Layer hits = offsets.equals(nearest).along(d, update.rank());
    isInside = isInside ? *isInside & hits : hits;
  }
  return isInside ? isInside->choose(update, c.compact(op.getOperand()))
                  : update;
}

namespace {

/// What gather and scatter share, in gather's words. The operand's *indexed*
/// dimensions become one, of rows, and each window lists the rows that it has.
class Windows {
public:
  struct Roles {
    ArrayRef<int64_t> offsets, collapsed, operandBatches, indexBatches, starts;
    int64_t vectorDimension;
  };

  /// A gather clamps its windows, and its rows stay where the first indexed
  /// dimension was. A scatter does not clamp, and has its rows first.
  enum class Use : uint8_t { Gather, Scatter };

  /// `windows` is the shape of gather's result, or of scatter's updates.
  Windows(Shape operand, Shape windows, const Roles &roles, Use use);

  /// For each window and each of its rows, that row's number. Without clamping,
  /// a row outside the operand has the number after the last.
  Layer rowsOf(Layer indices) const;

  /// Between the operand and its rows.
  Layer toRows(Layer x) const { return x.transpose(order).reshape(rowShape()); }
  Layer fromRows(Layer x) const {
    return x.reshape(pick(operand, order))
        .transpose(invertPermutationVector(order));
  }
  /// Between the op's windows and what indexing by `rowsOf` gives.
  Layer toWindows(Layer x) const {
    return x.reshape(pick(windows, windowOrder()))
        .transpose(invertPermutationVector(windowOrder()));
  }
  Layer fromWindows(Layer x) const;

  /// The dimension of the rows.
  int64_t axis = 0;

private:
  Shape rowShape() const;
  SmallVector<int64_t> windowOrder() const;
  Layer startsAlong(int64_t d, Layer indices) const;

  Shape operand, windows;
  Roles roles;
  bool clamps;
  /// A window's size along each dimension of the operand.
  Shape sizes;
  SmallVector<int64_t> batch, indexed, order;
};

Windows::Windows(Shape operand, Shape windows, const Roles &roles, Use use)
    : operand(std::move(operand)), windows(std::move(windows)), roles(roles),
      clamps(use == Use::Gather), sizes(this->operand.size(), 1),
      batch(otherDimensions(this->windows.size(), roles.offsets)) {
  for (auto [d, offset] : llvm::zip(
           otherDimensions(sizes.size(), roles.collapsed, roles.operandBatches),
           roles.offsets))
    sizes[d] = this->windows[offset];
  for (int64_t d : llvm::seq(std::ssize(sizes)))
    if (sizes[d] != this->operand[d] ||
        (!clamps && llvm::is_contained(roles.starts, d)))
      indexed.push_back(d);
  if (use == Use::Gather && !indexed.empty())
    axis = indexed.front();
  order = otherDimensions(sizes.size(), indexed);
  order.insert(order.begin() + axis, indexed.begin(), indexed.end());
}

Shape Windows::rowShape() const {
  Shape shape = pick(operand, otherDimensions(sizes.size(), indexed));
  shape.insert(shape.begin() + axis, product(pick(operand, indexed)));
  return shape;
}

/// The dimensions of the op's windows, in the order of the gathered rows.
SmallVector<int64_t> Windows::windowOrder() const {
  SmallVector<int64_t> kept =
      otherDimensions(sizes.size(), roles.collapsed, roles.operandBatches);
  SmallVector<int64_t> result;
  for (int64_t place : llvm::seq(std::ssize(order) + 1)) {
    if (place == axis)
      result.append(batch);
    if (place < std::ssize(order) && llvm::is_contained(kept, order[place]))
      result.push_back(
          roles.offsets[llvm::find(kept, order[place]) - kept.begin()]);
  }
  return result;
}

Layer Windows::fromWindows(Layer x) const {
  Shape shape = rowShape();
  shape[axis] = product(pick(windows, batch)) * product(pick(sizes, indexed));
  return x.transpose(windowOrder()).reshape(shape);
}

/// Where each window starts along `d`, as a column.
Layer Windows::startsAlong(int64_t d, Layer indices) const {
  ImplicitLocOpBuilder &b = indices.builder();
  Shape counts = pick(windows, batch), column = {product(counts), 1};
  if (const auto *at = llvm::find(roles.starts, d); at != roles.starts.end()) {
    if (roles.vectorDimension < indices.rank())
      indices =
          indices.slice(roles.vectorDimension, at - roles.starts.begin(), 1);
    return clamps
               ? clampedIndex(indices.reshape(column), 0, operand[d] - sizes[d])
               : clampedIndex(indices.reshape(column), -sizes[d], operand[d]);
  }
  const auto *at = llvm::find(roles.operandBatches, d);
  if (at == roles.operandBatches.end())
    return Layer::size(b, 0, b.getI32Type());
  int64_t source = roles.indexBatches[at - roles.operandBatches.begin()];
  return Layer::iota(b, operand[d])
      .along(source - (source > roles.vectorDimension), std::ssize(counts))
      .expand(counts)
      .reshape(column);
}

Layer Windows::rowsOf(Layer indices) const {
  ImplicitLocOpBuilder &b = indices.builder();
  Size count = product(pick(windows, batch)), perWindow = 1;
  std::optional<Layer> rows, isInside;
  for (int64_t d : indexed) {
    // Each step makes [windows, earlier rows, new rows] two dimensions again.
    Shape grid = {count, perWindow, sizes[d]};
    perWindow *= sizes[d];
    auto spread = [&](Layer x) {
      return x.expand(grid).reshape({count, perWindow, 1});
    };
    Layer place = startsAlong(d, indices);
    place = place.reshape({product(place.shape()), 1, 1});
    if (sizes[d] != 1)
      place = place + Layer::iota(b, sizes[d]);
    if (!clamps) {
      Layer hits = place.equals(place.clamp(0, operand[d] - 1));
      isInside = spread(isInside ? *isInside & hits : hits);
    }
    rows = spread(rows ? *rows * place.size(operand[d]) + place : place);
  }
  if (!rows)
    return Layer::size(b, 0, b.getI32Type()).expand(count);
  if (isInside)
    rows = isInside->choose(*rows, rows->size(product(pick(operand, indexed))));
  return rows->reshape(Shape{count * perWindow});
}

} // namespace

Layer lower(Converter &c, hlo::GatherOp op) {
  hlo::GatherDimensionNumbersAttr roles = op.getDimensionNumbers();
  Windows windows(shapeOf(op.getOperand()), shapeOf(op.getResult()),
                  {roles.getOffsetDims(), roles.getCollapsedSliceDims(),
                   roles.getOperandBatchingDims(),
                   roles.getStartIndicesBatchingDims(),
                   roles.getStartIndexMap(), roles.getIndexVectorDim()},
                  Windows::Use::Gather);
  return windows.toWindows(
      windows.toRows(c.full(op.getOperand()))
          .gather(windows.axis, windows.rowsOf(c.full(op.getStartIndices()))));
}

/// Updates that fall outside go to a spare row, which is then dropped.
Layers lower(Converter &c, hlo::ScatterOp op) {
  Region &body = op.getUpdateComputation();
  bool overwrites =
      llvm::equal(body.front().getTerminator()->getOperands(),
                  body.getArguments().take_back(op.getNumResults()));
  if (!c.require(
          overwrites || op.getUniqueIndices(),
          "TensorRT cannot combine the updates that land on one element"))
    return {};
  hlo::ScatterDimensionNumbersAttr roles = op.getScatterDimensionNumbers();
  Windows windows(
      shapeOf(op.getResult(0)), shapeOf(op.getUpdates()[0]),
      {roles.getUpdateWindowDims(), roles.getInsertedWindowDims(),
       roles.getInputBatchingDims(), roles.getScatterIndicesBatchingDims(),
       roles.getScatterDimsToOperandDims(), roles.getIndexVectorDim()},
      Windows::Use::Scatter);
  Layer rows = windows.rowsOf(c.full(op.getScatterIndices()));

  Layers tables, updates, results;
  for (auto [input, update] : llvm::zip(op.getInputs(), op.getUpdates())) {
    Layer table = windows.toRows(c.full(input));
    tables.push_back(Layer::concatenate({table, table.slice(0, 0, 1)}, 0));
    updates.push_back(windows.fromWindows(c.full(update)));
  }
  if (!overwrites)
    updates = c.combine(
        body,
        llvm::map_to_vector(tables, [&](Layer x) { return x.gather(0, rows); }),
        updates);
  if (!c.obstacle.empty())
    return {};
  for (auto [table, update] : llvm::zip(tables, updates)) {
    bool isBoolean = table.isBoolean();
    Layer result = (isBoolean ? table.widen() : table)
                       .into<ScatterNDOp>(table.shape(), rows.along(0, 2),
                                          isBoolean ? update.widen() : update)
                       .slice(0, 0, table.shape()[0] - 1);
    results.push_back(windows.fromRows(isBoolean ? result > 0 : result));
  }
  return results;
}

} // namespace plait::tensorrt
