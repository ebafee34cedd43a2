// Scatters that are really something simpler.

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Builders/Tensor.h"
#include "StableHLO/Simplify/Matchers.h"
#include "StableHLO/Simplify/Simplify.h"

using namespace mlir;

namespace plait::stablehlo {

static bool overwrites(ScatterOp op) {
  Block &body = op.getUpdateComputation().front();
  return body.back().getOperand(0) == body.getArgument(1);
}

/// Whether the elements of `indices` are 0, 1, 2, ... in row-major order.
static bool countsUp(Value indices) {
  constexpr int64_t kMaxRead = 1 << 16;
  while (auto reshape = indices.getDefiningOp<ReshapeOp>())
    indices = reshape.getOperand();
  if (auto iota = indices.getDefiningOp<IotaOp>()) {
    Shape shape = shapeOf(indices);
    // A narrower type may wrap around.
    return iota.getType().getElementTypeBitWidth() >= 32 &&
           shape[iota.getIotaDimension()] == product(shape);
  }
  DenseIntElementsAttr list;
  return matchPattern(indices, m_Constant(&list)) && list.size() <= kMaxRead &&
         llvm::all_of(llvm::enumerate(list), [](const auto &entry) {
           return entry.value().isNonNegative() &&
                  entry.value() == entry.index();
         });
}

/// Each row, in order, gets an update that fills it.
static Value overwriteEveryRow(ScatterOp op, OpBuilder &builder,
                               const Ranges &) {
  ScatterDimensionNumbersAttr numbers = op.getScatterDimensionNumbers();
  if (op.getNumResults() != 1 || !overwrites(op) ||
      !numbers.getInputBatchingDims().empty() ||
      !llvm::equal(numbers.getScatterDimsToOperandDims(), std::array{0}))
    return {};
  Value update = op.getUpdates().front();
  Shape whole = shapeOf(op.getResult(0)), given = shapeOf(update);
  ArrayRef<int64_t> window = numbers.getUpdateWindowDims();
  auto firstInWindow = std::ssize(given) - std::ssize(window);
  bool indexesRows = llvm::is_contained(numbers.getInsertedWindowDims(), 0) ||
                     (!window.empty() && given[window.front()] == 1);
  if (!indexesRows || (!window.empty() && window.front() != firstInWindow) ||
      product(shapeOf(op.getScatterIndices())) != whole.front() ||
      product(ArrayRef(given).take_back(window.size())) !=
          product(ArrayRef(whole).drop_front()) ||
      !countsUp(op.getScatterIndices()))
    return {};
  return createReshape(builder, op.getLoc(), update, whole);
}

namespace {
/// A slice update moves a window that sticks out back inside, whereas a scatter
/// skips the elements that are outside.
class SingleWindow {
public:
  SingleWindow(ScatterOp op, OpBuilder &builder, const Ranges &ranges)
      : op(op), b(op.getLoc(), builder), ranges(ranges),
        whole(shapeOf(op.getResult(0))) {}

  Value rewrite(const Shape &window) {
    Value input = op.getInputs().front();
    Tensor update = Tensor(b, op.getUpdates().front()).reshape(window);
    Tensor inside = Tensor::splat(b, window, b.getI1Type(), 1);
    SmallVector<Value> starts(whole.size(), size(0));
    for (auto [i, dimension] : llvm::enumerate(
             op.getScatterDimensionNumbers().getScatterDimsToOperandDims())) {
      Tensor start(b, createElement(b, b.getLoc(), op.getScatterIndices(),
                                    static_cast<int64_t>(i)));
      starts[dimension] = place(start, dimension, update, inside);
    }
    Type type = Value(update).getType();
    Tensor old(b, DynamicSliceOp::create(b, type, input, starts, window));
    Tensor combined(
        b, applyToEachElement(b, op.getUpdateComputation(), {old, update}));
    return DynamicUpdateSliceOp::create(b, input.getType(), input,
                                        inside.choose(combined, old), starts);
  }

private:
  Tensor size(const Size &value) {
    return {b, createSize(b, b.getLoc(), value, b.getI64Type())};
  }

  /// Returns a start that is inside. Shifts `update` to suit it, and clears
  /// `inside` where the shifted update has no element.
  Tensor place(Tensor start, int64_t dimension, Tensor &update,
               Tensor &inside) {
    Shape window = update.shape();
    const Size &length = window[dimension];
    bool mayWrap = start.element().isUnsignedInteger(64);
    start = start.convert(b.getI64Type());
    if (mayWrap)
      start = (start < 0).choose(size(whole[dimension]), start);
    // Any further out, the window misses all the same.
    start =
        start.apply<MaxOp>(size(-length)).apply<MinOp>(size(whole[dimension]));
    Tensor moved =
        start.apply<MaxOp>(0).apply<MinOp>(size(whole[dimension] - length));
    Tensor shift = moved - start;
    if (length == 1) {
      inside = inside & shift.equals(0);
      return moved;
    }

    Tensor source = Tensor::iota(b, window, b.getI64Type(), dimension) + shift;
    inside = inside & (shift.equals(0).broadcast(window, {}) |
                       ((source >= 0) & (source < size(length))));
    Padding margins(window.size());
    margins.low[dimension] = margins.high[dimension] = length;
    Value padded = createZeroPad(b, b.getLoc(), update, margins, ranges);
    SmallVector<Value> starts(window.size(), size(0));
    starts[dimension] = shift + size(length);
    update = {b, DynamicSliceOp::create(b, Value(update).getType(), padded,
                                        starts, window)};
    return moved;
  }

  ScatterOp op;
  ImplicitLocOpBuilder b;
  const Ranges &ranges;
  Shape whole;
};
} // namespace

static Value updateOneWindow(ScatterOp op, OpBuilder &builder,
                             const Ranges &ranges) {
  ScatterDimensionNumbersAttr numbers = op.getScatterDimensionNumbers();
  if (!hasOneIndexVector(op.getScatterIndices(), numbers.getIndexVectorDim()) ||
      op.getNumResults() != 1 || !isScalarArithmetic(op.getUpdateComputation()))
    return {};

  Shape given = shapeOf(op.getUpdates().front()), window;
  ArrayRef<int64_t> inUpdate = numbers.getUpdateWindowDims();
  for (auto [i, extent] : llvm::enumerate(shapeOf(op.getResult(0)))) {
    auto dimension = static_cast<int64_t>(i);
    bool inserted =
        llvm::is_contained(numbers.getInsertedWindowDims(), dimension) ||
        llvm::is_contained(numbers.getInputBatchingDims(), dimension);
    if (inserted && !ranges.provesAtMost(1, extent))
      return {};
    window.push_back(inserted ? 1 : given[inUpdate.consume_front()]);
  }
  return SingleWindow(op, builder, ranges).rewrite(window);
}

void addScatterRules(RuleSet &rules) {
  rules.add(overwriteEveryRow);
  rules.add(updateOneWindow);
}

} // namespace plait::stablehlo
