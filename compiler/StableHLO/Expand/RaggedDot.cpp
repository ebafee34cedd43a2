// Each group of rows is cut into tiles, as tall as an average group. However
// the rows are shared out, g groups then need at most 2g tiles, so all shapes
// follow from sizes, and only the rows that each tile gathers depend on data.

#include "StableHLO/Expand/RaggedDot.h"

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Dimensions.h"
#include "StableHLO/Builders/Expansion.h"
#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/IR/Verify.h"

using namespace mlir;

namespace plait::stablehlo {

/// Each list of dimensions becomes one dimension.
static Tensor regroup(Tensor tensor, ArrayRef<Dimensions> lists) {
  return tensor.transpose(join(lists))
      .reshape(llvm::map_to_vector(lists, [&](Dimensions list) {
        return product(pick(tensor.shape(), list));
      }));
}

/// Sums the last dimension of a matrix of each batch, where `mask` holds.
static Tensor sumWhere(Tensor mask, Tensor rows) {
  return mask.choose(rows.broadcast(mask.shape(), {0, 2}), 0).sum(2);
}

/// `stack[indices]`, for a stack of matrices. Indices are clamped.
static Tensor take(Tensor stack, Tensor indices) {
  ImplicitLocOpBuilder &b = stack.builder();
  return {b, createTake(b, b.getLoc(), stack, indices, /*axis=*/0)};
}

/// A stack of `count` zero matrices, with `updates` added at `indices`. Those
/// that are out of range are skipped.
static Tensor addAt(const Size &count, Tensor indices, Tensor updates) {
  ImplicitLocOpBuilder &b = updates.builder();
  int64_t rank = std::ssize(indices.shape());
  Shape shape = updates.shape();
  Value zeros = Tensor::splat(b, {count, shape[rank], shape[rank + 1]},
                              updates.element(), 0);
  auto numbers = ScatterDimensionNumbersAttr::get(
      b.getContext(), {rank, rank + 1}, {0}, {}, {}, {0}, rank);
  auto scatter = ScatterOp::create(b, zeros.getType(), zeros, indices,
                                   Value(updates), numbers);
  buildBody(b, scatter.getUpdateComputation(), scalarTypesOf({zeros, zeros}),
            [&](ValueRange x) {
              return SmallVector<Value>{Tensor(b, x[0]) + Tensor(b, x[1])};
            });
  return {b, scatter.getResult(0)};
}

static Tensor dot(Tensor lhs, Tensor rhs, DotDimensionNumbersAttr numbers,
                  ArrayRef<Size> shape, Type element) {
  ImplicitLocOpBuilder &b = lhs.builder();
  return {b, DotGeneralOp::create(b, getTensorType(shape, element), lhs, rhs,
                                  numbers, nullptr, nullptr)};
}

namespace {
struct Tiles {
  /// By run and tile.
  Tensor group;
  /// By run, tile and place. Rows are counted through all the runs.
  Tensor row, isUsed;
};
} // namespace

/// `sizes` has the groups' sizes for each of several runs of `length` rows.
static Tiles cutIntoTiles(Tensor sizes, const Size &length) {
  ImplicitLocOpBuilder &b = sizes.builder();
  Size runs = sizes.shape()[0], groups = sizes.shape()[1];
  Size count = groups * 2, height = ceilDiv(length, max(groups, 1));
  Tensor rows = indexOf(b, length), step = indexOf(b, height);
  auto iota = [&](ArrayRef<Size> shape, int64_t dimension) {
    return Tensor::iota(b, shape, b.getI64Type(), dimension);
  };

  Tensor isEarlier =
      iota({runs, groups, groups}, 2) < iota({runs, groups, groups}, 1);
  sizes = sizes.apply<MaxOp>(0).apply<MinOp>(rows);
  Tensor start = sumWhere(isEarlier, sizes).apply<MinOp>(rows);
  Tensor end = (start + sizes).apply<MinOp>(rows);
  Tensor tileCount = (end - start + step - 1) / step;
  Tensor firstTile = sumWhere(isEarlier, tileCount);

  Shape table = {runs, count, groups}, places = {runs, count, height};
  Tensor inGroup = iota(table, 1) - firstTile.broadcast(table, {0, 2});
  Tensor owns = (inGroup >= 0) & (inGroup < tileCount.broadcast(table, {0, 2}));
  auto ofOwner = [&](Tensor perGroup) {
    return sumWhere(owns, perGroup).broadcast(places, {0, 1});
  };
  Tensor row = ofOwner(start - firstTile * step) + iota(places, 1) * step +
               iota(places, 2);
  Tensor isUsed = row < ofOwner(end);
  return {sumWhere(owns, iota(sizes.shape(), 1)),
          isUsed.choose(row + iota(places, 0) * rows, -1), isUsed};
}

Tensor expandRaggedDot(ImplicitLocOpBuilder &b, chlo::RaggedDotOp op) {
  using enum chlo::RaggedRoles::Mode;
  chlo::RaggedRoles roles = op.getRoles();
  chlo::RaggedDotDimensionNumbersAttr numbers =
      op.getRaggedDotDimensionNumbers();
  Dimensions lhsBatching = numbers.getLhsBatchingDimensions();
  Dimensions rhsBatching = numbers.getRhsBatchingDimensions();
  Dimensions lhsContracting = numbers.getLhsContractingDimensions();
  Dimensions rhsContracting = numbers.getRhsContractingDimensions();
  Tensor lhs(b, op.getLhs()), rhs(b, op.getRhs()), sizes(b, op.getGroupSizes());
  Shape shape = shapeOf(op);
  Type element = op.getType().getElementType();
  auto dotNumbers = [&](const auto &...lists) {
    return DotDimensionNumbersAttr::get(b.getContext(), lists...);
  };
  if (roles.mode == Batching)
    return dot(
        lhs, rhs,
        dotNumbers(lhsBatching, rhsBatching, lhsContracting, rhsContracting),
        shape, element);
  Size groups = sizes.shape().back();
  if (product(lhs.shape()) * product(rhs.shape()) * groups == 0)
    return Tensor::splat(b, shape, element, 0);

  Shape outer = pick(lhs.shape(), roles.outer);
  Size runs = product(outer), batches = product(pick(lhs.shape(), lhsBatching));
  Size length = pick(lhs.shape(), numbers.getLhsRaggedDimensions()).front();
  Size runsInBatch = product(ArrayRef(outer).drop_front(lhsBatching.size()));
  if (sizes.shape().size() == 1)
    sizes = sizes.broadcast({runs, groups}, 1);
  Tiles tiles = cutIntoTiles(
      sizes.reshape({runs, groups}).convert(b.getI64Type()), length);
  Tensor batch =
      Tensor::iota(b, {batches, runsInBatch, groups * 2}, b.getI64Type(), 0)
          .reshape(tiles.group.shape());

  // The ragged dimension, and those of its kind before it, count as rows.
  size_t split = roles.outer.size() - lhsBatching.size() + 1;
  auto tilesOf = [&](Tensor operand, Dimensions batching, Dimensions kind,
                     Dimensions last) {
    return take(regroup(operand, {join({batching, kind.take_front(split)}),
                                  kind.drop_front(split), last}),
                tiles.row);
  };
  Size columns = product(pick(rhs.shape(), roles.rhsFree));
  SmallVector<int64_t> tileDimensions = {0, 1}, placeDimensions = {2, 3};

  if (roles.mode == Free) {
    Tensor left = tilesOf(lhs, lhsBatching, roles.lhsFree, lhsContracting);
    Tensor right =
        take(regroup(rhs, {join({rhsBatching, numbers.getRhsGroupDimensions()}),
                           rhsContracting, roles.rhsFree}),
             batch * indexOf(b, groups) + tiles.group);
    Shape products = left.shape();
    products.back() = columns;
    return addAt(runs * length, tiles.row,
                 dot(left, right,
                     dotNumbers(tileDimensions, tileDimensions, int64_t(4),
                                int64_t(2)),
                     products, element))
        .reshape(shape);
  }

  auto masked = [&](Tensor taken) {
    return tiles.isUsed.broadcast(taken.shape(), {0, 1, 2}).choose(taken, 0);
  };
  Tensor left =
      masked(tilesOf(lhs, lhsBatching, lhsContracting, roles.lhsFree));
  Tensor right =
      masked(tilesOf(rhs, rhsBatching, rhsContracting, roles.rhsFree));
  // As in a dot, narrow floats are summed wide.
  bool isNarrow =
      isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 32;
  Tensor sums = dot(left, right,
                    dotNumbers(tileDimensions, tileDimensions, placeDimensions,
                               placeDimensions),
                    {runs, groups * 2, left.shape().back(), columns},
                    isNarrow ? b.getF32Type() : element);
  return addAt(groups * batches, tiles.group * indexOf(b, batches) + batch,
               sums)
      .convert(element)
      .reshape(shape);
}

} // namespace plait::stablehlo
