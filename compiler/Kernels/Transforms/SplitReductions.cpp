#include "Kernels/Transforms/Passes.h"

#include "Kernels/Combiners.h"
#include "Kernels/Indexing.h"
#include "StableHLO/Builders/Dimensions.h"
#include "StableHLO/Builders/Tensor.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::kernels {

#define GEN_PASS_DEF_SPLITREDUCTIONSPASS
#include "Kernels/Transforms/Passes.h.inc"

namespace {

class Splitter {
public:
  explicit Splitter(ReduceOp op)
      : op(op), b(op.getLoc(), op), input(op.getInputs().front()),
        shape(shapeOf(input)), element(getElementTypeOrSelf(input)),
        dimensions(op.getDimensions()) {
    llvm::sort(dimensions);
  }

  void run(const Ranges &ranges, int64_t chunk, int64_t fewResults);

private:
  Value neutralValue(Operation *combiner);
  Value slice(int64_t dimension, const Size &begin, const Size &end);
  Value reduce(Value source, Value initial, ArrayRef<int64_t> across);

  ReduceOp op;
  ImplicitLocOpBuilder b;
  Value input;
  Shape shape;
  Type element;
  SmallVector<int64_t> dimensions;
};

/// What each chunk starts from, so that the initial value still counts once.
Value Splitter::neutralValue(Operation *combiner) {
  std::optional<double> identity = identityOf(combiner);
  if (!identity)
    return op.getInitValues().front();
  return Tensor::splat(b, {}, element, *identity);
}

Value Splitter::slice(int64_t dimension, const Size &begin, const Size &end) {
  Shape starts(shape.size()), limits = shape, result = shape;
  starts[dimension] = begin;
  limits[dimension] = end;
  result[dimension] = end - begin;
  return SliceOp::create(b, getTensorType(result, element), input, starts,
                         limits, Shape(shape.size(), 1));
}

Value Splitter::reduce(Value source, Value initial, ArrayRef<int64_t> across) {
  Shape from = shapeOf(source);
  auto copy = cast<ReduceOp>(b.clone(*op));
  copy->setOperands({source, initial});
  copy.setDimensions(across);
  copy.getResult(0).setType(
      getTensorType(pick(from, otherDimensions(from.size(), across)), element));
  return copy.getResult(0);
}

void Splitter::run(const Ranges &ranges, int64_t chunk, int64_t fewResults) {
  Operation *combiner = commutativeCombinerOf(op);
  // Narrow floats would be rounded between the two stages.
  if (!combiner || op.getNumResults() != 1 ||
      element != getElementTypeOrSelf(op.getResult(0)) ||
      (isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 32) ||
      ranges.typicalOf(product(shapeOf(op.getResult(0)))) > fewResults ||
      ranges.typicalOf(product(reducedExtents(op))) <= chunk)
    return;
  int64_t cut =
      *llvm::find_if(dimensions, [&](int64_t d) { return shape[d] != 1; });
  int64_t inner =
      ranges.typicalOf(product(ArrayRef(shape).drop_front(cut + 1)));
  int64_t step = std::max<int64_t>(chunk / std::max<int64_t>(inner, 1), 1);
  Size chunks = floorDiv(shape[cut], step), covered = chunks * step;

  Value neutral = neutralValue(combiner), initial = op.getInitValues().front();
  Shape chunked = shape;
  chunked[cut] = step;
  chunked.insert(chunked.begin() + cut, chunks);
  Value partial =
      reduce(ReshapeOp::create(b, getTensorType(chunked, element),
                               slice(cut, 0, covered)),
             neutral, llvm::map_to_vector(dimensions, [&](int64_t d) {
               return d < cut ? d : d + 1;
             }));
  int64_t keptBefore =
      cut - llvm::count_if(dimensions, [&](int64_t d) { return d < cut; });
  Value result = reduce(partial, initial, keptBefore);
  if (covered != shape[cut]) {
    Value rest = reduce(slice(cut, covered, shape[cut]), neutral, dimensions);
    result =
        b.OpBuilder::create(b.getLoc(), combiner->getName().getIdentifier(),
                            {result, rest}, result.getType())
            ->getResult(0);
  }
  op.getResult(0).replaceAllUsesWith(result);
  op->erase();
}

struct SplitReductionsPass
    : impl::SplitReductionsPassBase<SplitReductionsPass> {
  using Base::Base;

  void runOnOperation() override {
    Ranges ranges = rangesOf(getOperation());
    getOperation()->walk(
        [&](ReduceOp op) { Splitter(op).run(ranges, chunk, fewResults); });
  }
};

} // namespace
} // namespace plait::kernels
