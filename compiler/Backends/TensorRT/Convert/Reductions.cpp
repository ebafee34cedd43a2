// Reductions and windows. A body for which TensorRT has no layer is applied to
// slices, in a way that keeps the order of the elements.

#include "Backends/TensorRT/Convert/Converter.h"

#include "Kernels/Combiners.h"
#include "StableHLO/Builders/Dimensions.h"
#include "StableHLO/Simplify/Argmax.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using plait::stablehlo::otherDimensions;
using plait::stablehlo::pick;

namespace plait::tensorrt {

static Layers each(ArrayRef<Layer> tensors, function_ref<Layer(Layer)> change) {
  return llvm::map_to_vector(tensors, change);
}

/// The layer that does what the body does, if there is one.
static std::optional<ReduceOperation> kindOf(Operation *reduction) {
  using enum ReduceOperation;
  Operation *combiner = kernels::commutativeCombinerOf(reduction);
  if (!combiner)
    return std::nullopt;
  if (getElementTypeOrSelf(combiner->getResult(0)).isInteger(1) &&
      !isa<hlo::XorOp>(combiner))
    return isa<hlo::AddOp, hlo::MaxOp, hlo::OrOp>(combiner) ? kMAX : kMIN;
  return TypeSwitch<Operation *, std::optional<ReduceOperation>>(combiner)
      .Case([](hlo::AddOp) { return kSUM; })
      .Case([](hlo::MulOp) { return kPROD; })
      .Case([](hlo::MaxOp) { return kMAX; })
      .Case([](hlo::MinOp) { return kMIN; })
      .Default(std::nullopt);
}

static bool isNeutral(Layer initial, ReduceOperation kind) {
  // In the order of ReduceOperation.
  constexpr std::array kNeutral = {0.0, 1.0, -kInfinity, kInfinity};
  return splatOf(initial) == kNeutral[llvm::to_underlying(kind)];
}

/// Takes in the initial values, unless they change nothing.
static Layers startFrom(Converter &c, Operation *op, const Layers &totals) {
  Layers initials = c.full(op->getOperands().take_back(op->getNumResults()));
  std::optional<ReduceOperation> kind = kindOf(op);
  if (kind &&
      llvm::all_of(initials, [&](Layer x) { return isNeutral(x, *kind); }))
    return totals;
  return c.combine(op->getRegion(0), initials, totals);
}

static Layer reduce(Layer x, ReduceOperation kind, ArrayRef<int64_t> axes) {
  Layer wide = x.widen(), total = wide.reduce(kind, axes);
  bool isExtreme =
      kind == ReduceOperation::kMAX || kind == ReduceOperation::kMIN;
  return isExtreme && Value(total) != Value(wide) ? keepingNaN(total) : total;
}

/// The best value, and the first place that has it or a NaN.
static Layers findBest(Layer x, Layer places, int64_t axis, bool wantsLargest) {
  using enum ReduceOperation;
  Layer wide = x.widen(), best = reduce(wide, wantsLargest ? kMAX : kMIN, axis);
  Layer first = (wide.equals(best) | wide.isNaN())
                    .choose(places, places.size(x.shape()[axis]))
                    .reduce(kMIN, axis);
  return {best.cast(x.element()), first};
}

/// Combines neighbours until one is left.
static Layers
reduceInPairs(Converter &c, Layers rows, int64_t axis,
              function_ref<Layers(const Layers &, const Layers &)> join) {
  std::optional<int64_t> length = c.requireFixedRow(rows[0], axis);
  if (!length)
    return rows;
  for (int64_t left = *length; left > 1; left -= left / 2) {
    auto every = [&](int64_t first) {
      return each(rows,
                  [&](Layer x) { return x.slice(axis, first, left / 2, 2); });
    };
    Layers pairs = join(every(0), every(1));
    for (auto [row, pair] : llvm::zip(rows, pairs))
      row =
          left % 2 == 0 || !c.obstacle.empty()
              ? pair
              : Layer::concatenate({pair, row.slice(axis, left - 1, 1)}, axis);
  }
  return rows;
}

/// A layer that reduces may add integers as f64, and then neither wraps nor is
/// exact beyond 2^53.
Layer sumIntegers(Converter &c, Layer x, int64_t axis) {
  constexpr int64_t kMaxTerms = 1 << 22;
  Interval terms = c.ranges.rangeOf(x.shape()[axis]);
  if (!x.shape()[axis].constant() && x.element().isInteger(32) &&
      (terms.max <= kMaxTerms || terms.max == Interval::kInfinity))
    return x.cast(c.b.getI64Type())
        .reduce(ReduceOperation::kSUM, axis)
        .cast(x.element());
  return reduceInPairs(c, {x}, axis, [](const Layers &a, const Layers &b) {
    return Layers{a[0] + b[0]};
  })[0];
}

Layers lower(Converter &c, hlo::ReduceOp op) {
  auto axes = llvm::to_vector(op.getDimensions());
  llvm::sort(axes);
  Layers totals = c.full(op.getInputs());
  auto finish = [&](const Layers &results) {
    return each(results, [&](Layer x) {
      return c.obstacle.empty() ? x.reshape(shapeOf(op.getResult(0))) : x;
    });
  };
  if (std::optional<bool> wantsLargest = hlo::directionOfArgmax(op);
      wantsLargest &&
      isNeutral(c.compact(op.getInitValues()[0]),
                *wantsLargest ? ReduceOperation::kMAX : ReduceOperation::kMIN))
    return finish(findBest(totals[0], c.compact(op.getInputs()[1]), axes[0],
                           *wantsLargest));
  std::optional<ReduceOperation> kind = kindOf(op);
  bool isFloat = totals[0].isFloat();
  if (!kind || (kind == ReduceOperation::kPROD && !isFloat)) {
    for (int64_t axis : llvm::reverse(axes))
      totals =
          reduceInPairs(c, totals, axis, [&](const Layers &a, const Layers &b) {
            return c.combine(op.getBody(), a, b);
          });
    return finish(startFrom(c, op, totals));
  }
  for (auto [total, result] : llvm::zip(totals, op.getResults())) {
    if (kind == ReduceOperation::kSUM && !isFloat)
      for (int64_t axis : axes)
        total = sumIntegers(c, total, axis);
    else
      total = reduce(total, *kind, axes);
    total = convertTo(total, getElementTypeOrSelf(result));
  }
  return finish(startFrom(c, op, totals));
}

/// A tap is an element of a window.
constexpr int64_t kMaxUnrolledTaps = 64, kMaxPooledTaps = 99'999;

/// The dimensions along which the window moves or is wider than 1.
static SmallVector<int64_t> spatialDimensionsOf(const hlo::Window &window) {
  return llvm::filter_to_vector(
      llvm::seq(std::ssize(window.sizes)), [&](int64_t d) {
        return window.sizes[d] != 1 || window.strides[d] != 1;
      });
}

static Layer pool(Layer x, PoolingType kind, const hlo::Window &window,
                  ArrayRef<Size> result) {
  SmallVector<int64_t> spatial = spatialDimensionsOf(window);
  SmallVector<int64_t> order = otherDimensions(x.rank(), spatial);
  Shape others = pick(x.shape(), order);
  Size channels = others.empty() ? 1 : others.pop_back_val();
  Shape from = {product(others), channels}, to = from;
  SmallVector<int64_t> sizes, strides;
  if (spatial.size() == 1) {
    from.push_back(1);
    to.push_back(1);
    sizes = strides = {1};
  }
  for (int64_t d : spatial) {
    order.push_back(d);
    from.push_back(x.shape()[d]);
    to.push_back(result[d]);
    sizes.push_back(window.sizes[d]);
    strides.push_back(window.strides[d]);
  }
  SmallVector<int64_t> none(sizes.size());
  Layer pooled = x.transpose(order).reshape(from).into<PoolingOp>(
      to, sizes, strides, none, none, kind);
  return (kind == PoolingType::kMAX ? keepingNaN(pooled) : pooled)
      .reshape(pick(result, order))
      .transpose(invertPermutationVector(order));
}

static int64_t countTaps(const hlo::Window &window) {
  return product(Shape(ArrayRef(window.sizes))).constantTerm();
}

static bool canPool(ReduceOperation kind, const hlo::Window &window) {
  int64_t taps = countTaps(window);
  // Only an average of 2^n elements gives their sum back, in an order of its
  // own.
  if (kind == ReduceOperation::kSUM &&
      (!llvm::isPowerOf2_64(taps) || taps <= kMaxUnrolledTaps))
    return false;
  return kind != ReduceOperation::kPROD && taps > 1 && taps <= kMaxPooledTaps &&
         spatialDimensionsOf(window).size() <= 3 &&
         llvm::all_of(window.windowDilations, [](int64_t d) { return d == 1; });
}

static Layer reduceByPooling(Layer x, ReduceOperation kind,
                             const hlo::Window &window, ArrayRef<Size> result) {
  if (kind == ReduceOperation::kMAX)
    return pool(x, PoolingType::kMAX, window, result);
  if (kind == ReduceOperation::kMIN)
    return -pool(-x, PoolingType::kMAX, window, result);
  Layer mean = pool(x.widen(), PoolingType::kAVERAGE, window, result);
  return (mean * static_cast<double>(countTaps(window))).cast(x.element());
}

/// Combines a slice of the inputs for each element of the window.
static Layers reduceTapByTap(Converter &c, hlo::ReduceWindowOp op,
                             const Layers &inputs) {
  hlo::Window window = op.getWindow();
  Shape result = shapeOf(op.getResult(0));
  bool widens = kindOf(op) == ReduceOperation::kSUM && inputs[0].isFloat();
  Layers totals;
  for (int64_t tap : llvm::seq(countTaps(window))) {
    Shape starts;
    for (auto [place, dilation] :
         llvm::zip(delinearize(tap, computeSuffixProduct(window.sizes)),
                   window.windowDilations))
      starts.push_back(place * dilation);
    Layers next = each(inputs, [&](Layer x) {
      return (widens ? x.widen() : x).slice(starts, result, window.strides);
    });
    totals = tap == 0 ? next : c.combine(op.getBody(), totals, next);
  }
  if (widens)
    totals = each(totals, [&](Layer x) { return x.cast(inputs[0].element()); });
  return totals;
}

Layers lower(Converter &c, hlo::ReduceWindowOp op) {
  hlo::Window window = op.getWindow();
  Layers inputs = c.full(op.getInputs());
  if (std::optional<ReduceOperation> kind = kindOf(op);
      kind && inputs[0].isFloat() && canPool(*kind, window)) {
    Layers totals = each(inputs, [&](Layer x) {
      return reduceByPooling(x, *kind, window, shapeOf(op.getResult(0)));
    });
    return startFrom(c, op, totals);
  }
  if (!c.require(countTaps(window) <= kMaxUnrolledTaps,
                 "no layer pools in this way, and its window is large"))
    return {};
  return startFrom(c, op, reduceTapByTap(c, op, inputs));
}

} // namespace plait::tensorrt
