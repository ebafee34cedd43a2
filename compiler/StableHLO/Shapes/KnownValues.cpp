#include "StableHLO/Shapes/KnownValues.h"

#include "StableHLO/IR/Verify.h"
#include "StableHLO/Shapes/IntegerArithmetic.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace plait::stablehlo {

bool isSmallInteger(Type type) {
  // Enough for the padding of a tensor of rank 16.
  constexpr int64_t kMaxElements = 32;
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() &&
         tensor.getElementType().isInteger() &&
         product(Shape(tensor.getShape())).constantTerm() <= kMaxElements &&
         llvm::all_of(tensor.getShape(),
                      [](int64_t size) { return size <= kMaxElements; });
}

static Element elementAt(Value tensor, ArrayRef<int64_t> position) {
  return {tensor, linearize(position, computeStrides(dimensionsOf(tensor)))};
}

/// The element that this one is a copy of, if its op only moves elements.
static std::optional<Element> sourceOf(Element element) {
  Operation *op = element.tensor.getDefiningOp();
  if (!op || !isSmallInteger(element.tensor.getType()) ||
      !isa<ReshapeOp, DynamicReshapeOp, ConvertOp, BroadcastInDimOp,
           TransposeOp, SliceOp, ConcatenateOp>(op) ||
      !llvm::all_of(op->getOperandTypes(), isSmallInteger))
    return std::nullopt;

  Value operand = op->getOperand(0);
  if (isa<ConvertOp>(op) && operand.getType() != element.tensor.getType())
    return std::nullopt;
  if (isa<ReshapeOp, DynamicReshapeOp, ConvertOp>(op))
    return Element{operand, element.index};

  SmallVector<int64_t> position =
      delinearize(element.index, computeStrides(dimensionsOf(element.tensor)));
  if (auto broadcast = dyn_cast<BroadcastInDimOp>(op)) {
    SmallVector<int64_t> source;
    for (auto [size, dimension] :
         llvm::zip(dimensionsOf(operand), broadcast.getBroadcastDimensions()))
      source.push_back(size == 1 ? 0 : position[dimension]);
    return elementAt(operand, source);
  }
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return elementAt(
        operand, applyPermutation(position, invertPermutationVector(
                                                transpose.getPermutation())));
  if (auto slice = dyn_cast<SliceOp>(op)) {
    Shape starts = slice.getStartIndices(), strides = slice.getStrides();
    for (auto [coordinate, start, stride] :
         llvm::zip(position, starts, strides)) {
      std::optional<int64_t> moved = (start + coordinate * stride).constant();
      if (!moved)
        return std::nullopt;
      coordinate = *moved;
    }
    return elementAt(operand, position);
  }
  uint64_t axis = cast<ConcatenateOp>(op).getDimension();
  for (Value input : op->getOperands()) {
    if (position[axis] < dimensionsOf(input)[axis])
      return elementAt(input, position);
    position[axis] -= dimensionsOf(input)[axis];
  }
  return std::nullopt;
}

Element originOf(Element element) {
  while (std::optional<Element> source = sourceOf(element))
    element = *source;
  return element;
}

std::optional<Size> KnownValues::compute(Operation *op, int64_t index) const {
  Value result = op->getResult(0);
  if (std::optional<Element> source = sourceOf({result, index}))
    return lookup(*source);
  if (auto size = dyn_cast<SizeOp>(op))
    return size.getValue();
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    auto dense = dyn_cast<DenseIntElementsAttr>(constant.getValue());
    if (!dense)
      return std::nullopt;
    return toSize(dense.getValues<APInt>()[index], dense.getElementType());
  }
  auto elementOf = [&](Value operand) {
    return lookup({operand, dimensionsOf(operand).empty() ? 0 : index});
  };
  return evaluate(op, elementOf, ranges);
}

void KnownValues::track(Operation *op) {
  if (op->getNumResults() != 1 || !isSmallInteger(op->getResult(0).getType()))
    return;
  Value result = op->getResult(0);
  auto type = cast<RankedTensorType>(result.getType());
  Type element = type.getElementType();
  bool wraps = llvm::any_of(op->getOperands(),
                            [&](Value operand) { return mayWrap(operand); });

  SmallVector<std::optional<Size>, 1> elements;
  for (int64_t index = 0; index < type.getNumElements(); ++index) {
    std::optional<Size> &size = elements.emplace_back(compute(op, index));
    if (!size || element.isInteger(1) || fitsIn(*size, element, ranges))
      continue;
    // Producers compute sizes in 32 bits or more and trust them to fit. In any
    // narrower type, or below an unsigned zero, the wrapping is meant.
    wraps = true;
    if (element.getIntOrFloatBitWidth() < 32 ||
        (element.isUnsignedInteger() && !ranges.provesAtMost(0, *size)))
      size.reset();
  }
  values[result] = std::move(elements);
  if (wraps)
    wrapping.insert(result);
}

void KnownValues::trackSize(Element element, const Size &size) {
  auto &elements = values[element.tensor];
  elements.resize(std::max<size_t>(elements.size(), element.index + 1));
  elements[element.index] = size;
  wrapping.erase(element.tensor);
}

void KnownValues::trackCopy(Value copy, Value original) {
  auto elements = values.lookup(original);
  values[copy] = std::move(elements);
  if (mayWrap(original))
    wrapping.insert(copy);
}

std::optional<Size> KnownValues::lookup(Element element) const {
  auto found = values.find(element.tensor);
  if (found == values.end() || element.index >= std::ssize(found->second))
    return std::nullopt;
  return found->second[element.index];
}

std::optional<Shape> KnownValues::lookupAll(Value tensor) const {
  if (!isSmallInteger(tensor.getType()))
    return std::nullopt;
  Shape sizes;
  for (int64_t i = 0, count = computeProduct(dimensionsOf(tensor)); i < count;
       ++i) {
    std::optional<Size> size = lookup({tensor, i});
    if (!size) {
      misses.push_back(tensor);
      return std::nullopt;
    }
    sizes.push_back(*size);
  }
  return sizes;
}

std::optional<Size> KnownValues::difference(Element a, Element b) const {
  if (std::optional<Size> x = lookup(a), y = lookup(b); x && y)
    return *x - *y;
  a = originOf(a);
  b = originOf(b);
  if (a == b)
    return 0;
  if (auto sum = a.tensor.getDefiningOp<AddOp>())
    for (int side : {0, 1})
      if (originOf({sum.getOperand(side), a.index}) == b)
        return lookup({sum.getOperand(1 - side), a.index});
  return std::nullopt;
}

} // namespace plait::stablehlo
