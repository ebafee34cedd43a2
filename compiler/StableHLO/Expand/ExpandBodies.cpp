// Each op here becomes `while` loops that run its body on one element at a
// time. That is slow, but takes any body, and the steps are as many as a
// kernel's.

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Dimensions.h"
#include "StableHLO/Expand/Loops.h"
#include "StableHLO/Expand/Passes.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDBODIESPASS
#include "StableHLO/Expand/Passes.h.inc"

namespace {

/// Some places in a tensor, to be visited in row-major order.
struct Grid {
  /// All elements of a tensor.
  explicit Grid(ArrayRef<Size> shape) : extents(shape) {
    for (size_t d : llvm::seq(shape.size()))
      strides.push_back(product(shape.drop_front(d + 1)));
  }

  Size count() const { return product(extents); }

  /// Removes `dimensions`, and returns the grid that they span.
  Grid splitOff(ArrayRef<int64_t> dimensions) {
    Grid rest({}), part({});
    for (int64_t d : llvm::seq<int64_t>(extents.size())) {
      Grid &grid = llvm::is_contained(dimensions, d) ? part : rest;
      grid.extents.push_back(extents[d]);
      grid.strides.push_back(strides[d]);
    }
    *this = rest;
    return part;
  }

  Tensor offsetOf(ImplicitLocOpBuilder &b, const Tensors &coordinates) const {
    Tensor offset = indexOf(b, 0);
    for (auto [coordinate, stride] : llvm::zip(coordinates, strides))
      offset = offset + coordinate * indexOf(b, stride);
    return offset;
  }
  Tensor offsetOf(Tensor number) const {
    return offsetOf(number.builder(), coordinatesOf(number, extents));
  }

  Shape extents, strides;
};

Tensors concat(Tensors first, const Tensors &second) {
  first.append(second);
  return first;
}

Tensors flatten(Tensors tensors) {
  for (Tensor &tensor : tensors)
    tensor = tensor.reshape(product(tensor.shape()));
  return tensors;
}

/// Each `expand` returns the op's results as vectors.
class Expander {
public:
  Expander(ImplicitLocOpBuilder &b, Operation *op) : op(op), b(b) {}

  Tensors run(auto typed) {
    Tensors vectors = product(shape) == 0 ? blankResults() : expand(typed);
    for (Tensor &vector : vectors)
      vector = vector.reshape(shape);
    return vectors;
  }

private:
  Tensors blankResults() {
    return llvm::map_to_vector<4>(op->getResults(), [&](Value result) {
      return Tensor::splat(b, product(shape), getElementTypeOrSelf(result), 0);
    });
  }

  Tensors reduce(const Grid &starts, const Grid &window) {
    auto reduceOne = [&](Tensor number, const Tensors &results) {
      Tensor start = starts.offsetOf(number);
      auto addOne = [&](Tensor step, const Tensors &totals) {
        Tensor offset = start + window.offsetOf(step);
        return applyBody(body, concat(totals, elementsAt(inputs, offset)));
      };
      return withElementsAt(results, number,
                            repeat(b, window.count(), initials(), addOne));
    };
    return repeat(b, starts.count(), blankResults(), reduceOne);
  }

  Tensors initials() {
    return asTensors(b, op->getOperands().take_back(inputs.size()));
  }

  Tensors expand(ReduceOp typed) {
    Grid starts(shapeOf(op->getOperand(0)));
    Grid window = starts.splitOff(typed.getDimensions());
    return reduce(starts, window);
  }

  Tensors expand(ReduceWindowOp typed) {
    Window stated = typed.getWindow();
    Grid starts(shapeOf(op->getOperand(0))), window = starts;
    for (size_t d : llvm::seq(shape.size())) {
      starts.extents[d] = shape[d];
      starts.strides[d] *= stated.strides[d];
      window.extents[d] = stated.sizes[d];
      window.strides[d] *= stated.windowDilations[d];
    }
    return reduce(starts, window);
  }

  /// Gives `visit` the offset of each position in one row along `dimension`.
  using Row = function_ref<Tensor(Tensor position)>;
  Tensors forEachRow(int64_t dimension,
                     function_ref<Tensors(Row, Tensors results)> visit) {
    Grid rows(shape);
    Grid along = rows.splitOff(dimension);
    return repeat(b, rows.count(), blankResults(),
                  [&](Tensor number, const Tensors &results) {
                    Tensor start = rows.offsetOf(number);
                    auto row = [&](Tensor position) {
                      return start + along.offsetOf(position);
                    };
                    return visit(row, results);
                  });
  }

  Tensors expand(ScanOp typed) {
    auto dimension = static_cast<int64_t>(typed.getDimension());
    const Size &length = shape[dimension];
    size_t count = inputs.size();
    return forEachRow(dimension, [&](Row row, const Tensors &before) {
      auto addOne = [&](Tensor step, Tensors carried) {
        Tensors totals(ArrayRef(carried).take_back(count));
        carried.truncate(count);
        bool reverse = typed.getReverse();
        Tensor offset = row(reverse ? indexOf(b, length - 1) - step : step);
        Tensors terms = elementsAt(inputs, offset);
        totals = applyBody(body, reverse ? concat(terms, totals)
                                         : concat(totals, terms));
        return concat(withElementsAt(carried, offset, totals), totals);
      };
      Tensors after = repeat(b, length, concat(before, initials()), addOne);
      after.truncate(count);
      return after;
    });
  }

  /// Merges the neighbouring runs of `width` elements in one row of `from`.
  Tensors mergeRuns(const Tensors &from, Row row, Tensor length, Tensor width,
                    Tensors to) {
    auto takeOne = [&](Tensor target, Tensors carried) {
      Tensor begin = target - target.apply<RemOp>(width * 2);
      Tensor middle = (begin + width).apply<MinOp>(length);
      Tensor end = (middle + width).apply<MinOp>(length);
      Tensor left = target.equals(begin).choose(begin, carried.pop_back_val());
      Tensor right = middle + target - left;
      Tensors arguments;
      for (auto [later, earlier] :
           llvm::zip(elementsAt(from, row(right.apply<MinOp>(end - 1))),
                     elementsAt(from, row(left))))
        arguments.append({later, earlier});
      Tensor overtakes = applyBody(body, arguments).front();
      Tensor takesLater = (right < end) & (left.equals(middle) | overtakes);
      Tensors taken = elementsAt(from, row(takesLater.choose(right, left)));
      return concat(withElementsAt(carried, row(target), taken),
                    {takesLater.choose(left, left + 1)});
    };
    to = repeat(length, concat(to, {indexOf(b, 0)}), takeOne);
    to.pop_back();
    return to;
  }

  Tensors expand(SortOp typed) {
    auto dimension = static_cast<int64_t>(typed.getDimension());
    if (dimension < 0)
      dimension += std::ssize(shape);
    Tensor length = indexOf(b, shape[dimension]);
    Tensors sorted = repeatWhile(
        b, concat(flatten(inputs), {indexOf(b, 1)}),
        [&](const Tensors &carried) { return carried.back() < length; },
        [&](Tensors from) {
          Tensor width = from.pop_back_val();
          auto merge = [&](Row row, const Tensors &to) {
            return mergeRuns(from, row, length, width, to);
          };
          return concat(forEachRow(dimension, merge), {width * 2});
        });
    sorted.pop_back();
    return sorted;
  }

  /// The index in the inputs of the updates' element at `coordinates`. A sum
  /// that wraps is negative, and so still outside.
  Tensors targetOf(ScatterOp typed, const Tensors &coordinates) {
    ScatterDimensionNumbersAttr roles = typed.getScatterDimensionNumbers();
    Tensors batch, window;
    for (auto [d, coordinate] : llvm::enumerate(coordinates))
      (llvm::is_contained(roles.getUpdateWindowDims(), static_cast<int64_t>(d))
           ? window
           : batch)
          .push_back(coordinate);
    int64_t along = roles.getIndexVectorDim();
    batch.insert(batch.begin() + along, indexOf(b, 0));

    Tensors target(shape.size(), indexOf(b, 0));
    for (auto [d, coordinate] : llvm::zip(spannedDimensions(typed), window))
      target[d] = coordinate;
    for (auto [d, source] : llvm::zip(roles.getInputBatchingDims(),
                                      roles.getScatterIndicesBatchingDims()))
      target[d] = batch[source];
    Tensor indices(b, typed.getScatterIndices());
    for (auto [i, d] : llvm::enumerate(roles.getScatterDimsToOperandDims())) {
      batch[along] = indexOf(b, static_cast<int64_t>(i));
      Tensor start =
          elementsAt({indices}, Grid(indices.shape()).offsetOf(b, batch))[0]
              .convert(b.getI64Type());
      if (indices.element().isUnsignedInteger())
        start = (start < 0).choose(indexOf(b, shape[d]), start);
      target[d] = target[d] + start;
    }
    return target;
  }

  Tensors expand(ScatterOp typed) {
    Tensors updates = asTensors(b, typed.getUpdates());
    Shape domain = updates.front().shape();
    auto updateOne = [&](Tensor number, const Tensors &results) {
      Tensors target = targetOf(typed, coordinatesOf(number, domain));
      Tensor inside = Tensor::splat(b, {}, b.getI1Type(), 1);
      for (auto [coordinate, extent] : llvm::zip(target, shape))
        inside = inside & (coordinate >= 0) & (coordinate < indexOf(b, extent));
      Tensor offset = Grid(shape).offsetOf(b, target);
      // A loop of one trip or none, which unlike a branch updates in place.
      return repeat(
          inside.convert(b.getI64Type()), results,
          [&](Tensor, const Tensors &old) {
            Tensors arguments =
                concat(elementsAt(old, offset), elementsAt(updates, number));
            return withElementsAt(old, offset, applyBody(body, arguments));
          });
    };
    return repeat(b, product(domain), flatten(inputs), updateOne);
  }

  Operation *op;
  ImplicitLocOpBuilder &b;
  Region &body = op->getRegion(0);
  Shape shape = shapeOf(op->getResult(0));
  Tensors inputs =
      asTensors(b, op->getOperands().take_front(op->getNumResults()));
};

/// What remains may well be scalar arithmetic on values from outside.
void hoistInvariants(Operation *op) {
  Region &body = op->getRegion(0);
  moveLoopInvariantCode(
      &body,
      [&](Value value, Region *) {
        return !body.isAncestor(value.getParentRegion());
      },
      [](Operation *inner, Region *) {
        // A loop inside might never end, and the body might never run.
        return inner->getNumRegions() == 0 && isPure(inner);
      },
      [&](Operation *inner, Region *) { inner->moveBefore(op); });
}

Tensors expand(ImplicitLocOpBuilder &b, auto op) {
  Region &body = op->getRegion(0);
  if (!isScalarArithmetic(body))
    hoistInvariants(op);
  return isScalarArithmetic(body) ? Tensors() : Expander(b, op).run(op);
}

struct ExpandBodiesPass : impl::ExpandBodiesPassBase<ExpandBodiesPass> {
  void runOnOperation() override {
    expandEach<ReduceOp, ReduceWindowOp, ScanOp, ScatterOp, SortOp>(
        getOperation(), [](auto &b, auto op) { return expand(b, op); });
  }
};

} // namespace
} // namespace plait::stablehlo
