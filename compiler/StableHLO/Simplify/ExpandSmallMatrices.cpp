// Each formula is named after its LAPACK routine, and takes the options that
// Shapes/LapackCalls.cpp reads for it.

#include "StableHLO/Builders/Expansion.h"
#include "StableHLO/Builders/RealMath.h"
#include "StableHLO/Simplify/Passes.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDSMALLMATRICESPASS
#include "StableHLO/Simplify/Passes.h.inc"

namespace {

/// The largest orders whose formulas stay within a few hundred ops.
constexpr int64_t kMaxOrder = 8, kMaxPivotedOrder = 6, kMaxReflectors = 4;

/// A batch of square matrices, as a tensor of [batch, 1, 1] for each entry.
class Entries {
public:
  Entries(Tensor matrices, bool transposed)
      : order(matrices.shape()[1].constantTerm()), transposed(transposed) {
    for (int64_t row : llvm::seq(order))
      for (int64_t column : llvm::seq(order))
        entries.push_back(matrices.slice(1, row, 1).slice(2, column, 1));
  }

  Tensor &operator()(int64_t row, int64_t column) {
    return entries[transposed ? column * order + row : row * order + column];
  }
  Tensor integer(int64_t number) const {
    ImplicitLocOpBuilder &b = entries.front().builder();
    return Tensor::splat(b, entries.front().shape(), b.getI32Type(),
                         static_cast<double>(number));
  }
  Tensor joined() const {
    Tensors rows;
    for (int64_t row : llvm::seq(order))
      rows.push_back(
          Tensor::concatenate(ArrayRef(entries).slice(row * order, order), 2));
    return Tensor::concatenate(rows, 1);
  }

  int64_t order;

private:
  bool transposed;
  Tensors entries;
};

/// Repeats `x` along its dimensions of size 1, to the shape of `like`.
Tensor spread(Tensor x, Tensor like) {
  return x.broadcast(like.shape(), {0, 1, 2});
}

/// LAPACK's `info` counts steps from 1, and names the first that failed.
Tensor noteFailure(Tensor info, Tensor fails, int64_t step) {
  return (info.equals(0) & fails)
      .choose(info.constant(static_cast<double>(step + 1)), info);
}

Tensors potrf(Tensor matrices, ArrayRef<int64_t> options) {
  Entries a(matrices, /*transposed=*/options[0] == 'U');
  Tensor info = a.integer(0);
  for (int64_t k : llvm::seq(a.order)) {
    info = noteFailure(info, ~(a(k, k) > 0), k);
    a(k, k) = sqrt(a(k, k));
    for (int64_t i : llvm::seq(k + 1, a.order)) {
      a(i, k) = a(i, k) / a(k, k);
      for (int64_t j : llvm::seq(k + 1, i + 1))
        a(i, j) = a(i, j) - a(i, k) * a(j, k);
    }
  }
  return {a.joined(), info};
}

/// Brings the largest entry of column `k` onto the diagonal, and gives its row
/// as LAPACK counts it.
Tensor pivot(Entries &a, int64_t k) {
  Tensor largest = abs(a(k, k)), row = a.integer(k + 1);
  for (int64_t i : llvm::seq(k + 1, a.order)) {
    Tensor size = abs(a(i, k)), wins = size > largest;
    largest = wins.choose(size, largest);
    row = wins.choose(a.integer(i + 1), row);
  }
  for (int64_t i : llvm::seq(k + 1, a.order)) {
    Tensor isChosen = row.equals(a.integer(i + 1));
    for (int64_t j : llvm::seq(a.order))
      std::tie(a(k, j), a(i, j)) = std::pair(isChosen.choose(a(i, j), a(k, j)),
                                             isChosen.choose(a(k, j), a(i, j)));
  }
  return row;
}

Tensors getrf(Tensor matrices) {
  Entries a(matrices, /*transposed=*/false);
  Tensor info = a.integer(0);
  Tensors pivots;
  for (int64_t k : llvm::seq(a.order)) {
    pivots.push_back(pivot(a, k));
    Tensor isSingular = a(k, k).equals(0);
    info = noteFailure(info, isSingular, k);
    Tensor divisor = isSingular.choose(a(k, k).constant(1), a(k, k));
    for (int64_t i : llvm::seq(k + 1, a.order)) {
      a(i, k) = a(i, k) / divisor;
      for (int64_t j : llvm::seq(k + 1, a.order))
        a(i, j) = a(i, j) - a(i, k) * a(k, j);
    }
  }
  return {a.joined(), Tensor::concatenate(pivots, 1), info};
}

/// Works on whole rows of `right` or, from the other side, whole columns. So
/// there may be any number of them.
Tensors trsm(Tensor matrices, Tensor right, ArrayRef<int64_t> options) {
  bool isLeft = options[0] == 'L', isLower = options[1] == 'L';
  bool isPlain = options[2] == 'N', hasUnitDiagonal = options[3] == 'U';
  bool transposed = isPlain != isLeft, goesForward = isLower != transposed;
  int64_t axis = isLeft ? 1 : 2;
  Entries a(matrices, transposed);
  Tensors x;
  for (int64_t i : llvm::seq(a.order))
    x.push_back(right.slice(axis, i, 1));
  auto entry = [&](int64_t i, int64_t j) { return spread(a(i, j), x[i]); };
  auto steps = llvm::to_vector(llvm::seq(a.order));
  if (!goesForward)
    std::ranges::reverse(steps);
  for (auto [done, i] : llvm::enumerate(steps)) {
    for (int64_t j : ArrayRef(steps).take_front(done))
      x[i] = x[i] - entry(i, j) * x[j];
    if (!hasUnitDiagonal)
      x[i] = x[i] / entry(i, i);
  }
  return {Tensor::concatenate(x, axis)};
}

/// The number of each element's row or column, as `dimension` says.
Tensor positionsIn(Tensor matrices, int64_t dimension) {
  ImplicitLocOpBuilder &b = matrices.builder();
  return Tensor::iota(b, matrices.shape(), b.getI32Type(), dimension);
}

/// Keeps a dimension of size 1 for the rows.
template <typename Op>
Tensor reduceRows(Tensor x) {
  Shape shape = x.shape();
  shape[1] = 1;
  return x.reduce(1, [](Tensor a, Tensor c) { return a.apply<Op>(c); })
      .reshape(shape);
}

/// Multiplies `target` by I - tau v v', where v is 1 in row `k` and has the
/// elements of `column` below it.
Tensor reflect(Tensor target, Tensor column, Tensor tau, double k) {
  Tensor v = spread(
      positionsIn(column, 1).equals(k).choose(column.constant(1), column),
      target);
  Tensor changes =
      (positionsIn(target, 1) >= k) & spread(tau.differs(0), target);
  Tensor overlap = reduceRows<AddOp>(changes.choose(v * target, 0));
  return changes.choose(
      target - v * spread(overlap * spread(tau, overlap), target), target);
}

/// For at least as many rows as columns.
Tensors geqrf(Tensor matrices) {
  Tensors columns, taus;
  for (int64_t k : llvm::seq(matrices.shape()[2].constantTerm()))
    columns.push_back(matrices.slice(2, k, 1));
  for (auto [number, x] : llvm::enumerate(columns)) {
    auto k = static_cast<double>(number);
    Tensor row = positionsIn(x, 1);
    Tensor alpha = x.slice(1, static_cast<int64_t>(number), 1);
    Tensor largest = reduceRows<MaxOp>((row > k).choose(abs(x), 0));
    Tensor isDone = largest.equals(0);
    // So that no square overflows or vanishes.
    Tensor scale = largest.apply<MaxOp>(abs(alpha));
    Tensor scaled = (row >= k).choose(x / spread(scale, x), 0);
    Tensor norm = scale * sqrt(reduceRows<AddOp>(scaled * scaled));
    Tensor beta = isDone.choose(alpha, hasSignBit(alpha).choose(norm, -norm));
    taus.push_back((~isDone).choose((beta - alpha) / beta, 0));
    Tensor below = x / spread((~isDone).choose(alpha - beta, 1), x);
    x = (row > k).choose(below, row.equals(k).choose(spread(beta, x), x));
    for (Tensor &later : MutableArrayRef(columns).drop_front(number + 1))
      later = reflect(later, x, taus.back(), k);
  }
  return {Tensor::concatenate(columns, 2), Tensor::concatenate(taus, 1)};
}

Tensor multiplyByQ(Tensor reflectors, Tensor taus, Tensor target,
                   bool transposed) {
  int64_t count = taus.shape()[1].constantTerm();
  for (int64_t step : llvm::seq(count)) {
    int64_t k = transposed ? step : count - 1 - step;
    target = reflect(target, reflectors.slice(2, k, 1), taus.slice(1, k, 1),
                     static_cast<double>(k));
  }
  return target;
}

Tensors orgqr(Tensor reflectors, Tensor taus) {
  Tensor identity = positionsIn(reflectors, 1)
                        .equals(positionsIn(reflectors, 2))
                        .convert(reflectors.element());
  return {multiplyByQ(reflectors, taus, identity, /*transposed=*/false)};
}

Tensors ormqr(Tensor reflectors, Tensor taus, Tensor target,
              ArrayRef<int64_t> options) {
  bool isLeft = options[0] != 0, transposed = options[1] != 0;
  if (isLeft)
    return {multiplyByQ(reflectors, taus, target, transposed)};
  return {
      multiplyByQ(reflectors, taus, target.transpose({0, 2, 1}), !transposed)
          .transpose({0, 2, 1})};
}

/// Nothing if `routine` has no formula for these sizes.
Tensors formulaFor(StringRef routine, const Tensors &x,
                   ArrayRef<int64_t> options, const Ranges &ranges) {
  auto isUpTo = [](const Size &size, int64_t limit) {
    return size.constant() > 0 && size.constant() <= limit;
  };
  Size rows = x[0].shape()[1], columns = x[0].shape()[2];
  if (routine == "potrf" && isUpTo(rows, kMaxOrder))
    return potrf(x[0], options);
  if (routine == "getrf" && rows == columns && isUpTo(rows, kMaxPivotedOrder))
    return getrf(x[0]);
  if (routine == "trsm" && isUpTo(rows, kMaxOrder))
    return trsm(x[0], x[1], options);
  if (routine == "geqrf" && isUpTo(columns, kMaxReflectors) &&
      ranges.provesAtMost(columns, rows))
    return geqrf(x[0]);
  if (routine == "orgqr" && isUpTo(x[1].shape()[1], kMaxReflectors))
    return orgqr(x[0], x[1]);
  if (routine == "ormqr" && isUpTo(x[1].shape()[1], kMaxReflectors))
    return ormqr(x[0], x[1], x[2], options);
  return {};
}

Tensors expand(ImplicitLocOpBuilder &b, LibraryCallOp call) {
  StringRef routine = call.getFunction();
  if (!routine.consume_front("lapack.s") && !routine.consume_front("lapack.d"))
    return {};
  return formulaFor(routine, asTensors(b, call.getOperands()),
                    call.getOptions(), rangesOf(call));
}

struct ExpandSmallMatricesPass
    : impl::ExpandSmallMatricesPassBase<ExpandSmallMatricesPass> {
  void runOnOperation() override {
    expandEach<LibraryCallOp>(getOperation(), expand);
  }
};

} // namespace
} // namespace plait::stablehlo
