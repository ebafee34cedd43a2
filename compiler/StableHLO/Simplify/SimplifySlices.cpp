// Slices, pads and concatenations.

#include "StableHLO/Simplify/Matchers.h"
#include "StableHLO/Simplify/Simplify.h"

using namespace mlir;

namespace plait::stablehlo {

static Shape operator+(Shape a, const Shape &b) {
  for (auto [sum, term] : llvm::zip(a, b))
    sum += term;
  return a;
}

static bool allEqual(ArrayRef<Size> sizes, const Size &value) {
  return llvm::count(sizes, value) == std::ssize(sizes);
}

static Value joinSlices(SliceOp op, OpBuilder &builder, const Ranges &) {
  if (op.getType() == op.getOperand().getType())
    return op.getOperand();
  auto inner = op.getOperand().getDefiningOp<SliceOp>();
  if (!inner || !allEqual(inner.getStrides(), 1))
    return {};
  Shape offsets = inner.getStartIndices();
  return SliceOp::create(builder, op.getLoc(), op.getType(), inner.getOperand(),
                         op.getStartIndices() + offsets,
                         op.getLimitIndices() + offsets, op.getStrides());
}

static Value sliceOnePart(SliceOp op, OpBuilder &builder,
                          const Ranges &ranges) {
  auto whole = op.getOperand().getDefiningOp<ConcatenateOp>();
  if (!whole)
    return {};
  uint64_t axis = whole.getDimension();
  Shape starts = op.getStartIndices(), limits = op.getLimitIndices();
  for (Value part : whole.getInputs()) {
    if (!ranges.provesAtMost(0, starts[axis]))
      break;
    Size length = shapeOf(part)[axis];
    if (ranges.provesAtMost(limits[axis], length))
      return SliceOp::create(builder, op.getLoc(), op.getType(), part, starts,
                             limits, op.getStrides());
    starts[axis] += -length;
    limits[axis] += -length;
  }
  return {};
}

static Value sliceInsidePadding(SliceOp op, OpBuilder &builder,
                                const Ranges &ranges) {
  auto pad = op.getOperand().getDefiningOp<PadOp>();
  if (!pad || !allEqual(pad.getInteriorPadding(), 0))
    return {};
  Shape starts = op.getStartIndices(), limits = op.getLimitIndices();
  for (auto [start, limit, low, extent] :
       llvm::zip(starts, limits, pad.getEdgePaddingLow(),
                 shapeOf(pad.getOperand()))) {
    start += -low;
    limit += -low;
    if (!ranges.provesAtMost(0, start) || !ranges.provesAtMost(limit, extent))
      return {};
  }
  return SliceOp::create(builder, op.getLoc(), op.getType(), pad.getOperand(),
                         starts, limits, op.getStrides());
}

/// So that a start which is read from a constant vector is seen to be constant.
static Value sliceOneInteger(SliceOp op, OpBuilder &builder, const Ranges &) {
  auto constant = op.getOperand().getDefiningOp<ConstantOp>();
  auto vector =
      constant ? dyn_cast<DenseIntElementsAttr>(constant.getValue()) : nullptr;
  if (!vector || shapeOf(op) != Shape{1})
    return {};
  std::optional<int64_t> index = op.getStartIndices().front().constant();
  if (!index)
    return {};
  return ConstantOp::create(
      builder, op.getLoc(),
      DenseElementsAttr::get(op.getType(), vector.getValues<APInt>()[*index]));
}

static Value sliceAtKnownStart(DynamicSliceOp op, OpBuilder &builder,
                               const Ranges &ranges) {
  Shape sizes = op.getSliceSizes(), starts;
  for (auto [operand, size, extent] :
       llvm::zip(op.getStartIndices(), sizes, shapeOf(op.getOperand()))) {
    std::optional<Size> start = size == extent ? 0 : asSize(operand, ranges);
    if (!start)
      return {};
    // The ranges may not show that the slice fits, but it is checked on entry.
    starts.push_back(ranges.provesAtMost(*start, 0)
                         ? 0
                         : ranges.min(ranges.max(*start, 0), extent - size));
  }
  return createSlice(builder, op.getLoc(), op.getOperand(), starts, sizes);
}

/// JAX exports a slice with a symbolic size as a gather of one slice.
static Value gatherOneSlice(GatherOp op, OpBuilder &builder, const Ranges &) {
  GatherDimensionNumbersAttr numbers = op.getDimensionNumbers();
  Value indices = op.getStartIndices();
  if (!hasOneIndexVector(indices, numbers.getIndexVectorDim()))
    return {};

  Location location = op.getLoc();
  Shape sizes = op.getSliceSizes();
  if (product(sizes) != product(shapeOf(op)))
    return {};
  SmallVector<Value> starts(
      sizes.size(),
      createZero(builder, location, getElementTypeOrSelf(indices)));
  for (auto [i, dimension] : llvm::enumerate(numbers.getStartIndexMap()))
    starts[dimension] =
        createElement(builder, location, indices, static_cast<int64_t>(i));
  Value slice = DynamicSliceOp::create(
      builder, location, getTensorType(sizes, op.getType().getElementType()),
      op.getOperand(), starts, sizes);
  return createReshape(builder, location, slice, shapeOf(op));
}

static Value updateEverything(DynamicUpdateSliceOp op, OpBuilder &,
                              const Ranges &) {
  return op.getUpdate().getType() == op.getType() ? op.getUpdate() : Value();
}

static Value joinPads(PadOp op, OpBuilder &builder, const Ranges &ranges) {
  if (!allEqual(op.getInteriorPadding(), 0))
    return {};
  Shape low = op.getEdgePaddingLow(), high = op.getEdgePaddingHigh();
  if (allEqual(low, 0) && allEqual(high, 0))
    return op.getOperand();

  // What the inner pad cuts off, the outer one cannot bring back.
  auto inner = op.getOperand().getDefiningOp<PadOp>();
  auto onlyAdds = [&](const Shape &amounts) {
    return llvm::all_of(amounts, [&](const Size &amount) {
      return ranges.provesAtMost(0, amount);
    });
  };
  if (!inner || inner.getPaddingValue() != op.getPaddingValue() ||
      !onlyAdds(inner.getEdgePaddingLow()) ||
      !onlyAdds(inner.getEdgePaddingHigh()))
    return {};
  return PadOp::create(builder, op.getLoc(), op.getType(), inner.getOperand(),
                       op.getPaddingValue(), low + inner.getEdgePaddingLow(),
                       high + inner.getEdgePaddingHigh(),
                       inner.getInteriorPadding());
}

static Value dropEmptyParts(ConcatenateOp op, OpBuilder &builder,
                            const Ranges &) {
  auto parts = llvm::filter_to_vector(op.getInputs(), [&](Value part) {
    return cast<ShapedType>(part.getType()).getDimSize(op.getDimension()) != 0;
  });
  if (parts.size() <= 1)
    return parts.empty() ? op.getOperand(0) : parts.front();
  if (parts.size() == op.getNumOperands())
    return {};
  return ConcatenateOp::create(builder, op.getLoc(), op.getType(), parts,
                               op.getDimension());
}

void addSliceRules(RuleSet &rules) {
  rules.add(joinSlices);
  rules.add(sliceOnePart);
  rules.add(sliceInsidePadding);
  rules.add(sliceOneInteger);
  rules.add(sliceAtKnownStart);
  rules.add(gatherOneSlice);
  rules.add(updateEverything);
  rules.add(joinPads);
  rules.add(dropEmptyParts);
}

} // namespace plait::stablehlo
