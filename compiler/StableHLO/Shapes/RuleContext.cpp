#include "StableHLO/Shapes/RuleContext.h"

#include "StableHLO/Builders/Dimensions.h"

using namespace mlir;

namespace plait::stablehlo {

RuleContext::RuleContext(Operation *op, MutableArrayRef<Shape> operands,
                         const KnownValues &known, Requirements &require)
    : op(op), operands(operands), known(known), require(require),
      ranges(require.getRanges()),
      declared(cast<RankedTensorType>(op->getResult(0).getType())) {}

llvm::Expected<Shape> RuleContext::statedShape(unsigned result) const {
  auto type = cast<ShapedType>(op->getResult(result).getType());
  if (!type.hasStaticShape())
    return llvm::createStringError(op->getName().getStringRef() +
                                   " needs a result type with a static shape");
  return Shape(type.getShape());
}

llvm::Error RuleContext::dependsOnData() const {
  return llvm::createStringError(
      "the sizes of " + op->getName().getStringRef() +
      " must come in a tensor of fixed shape, with one for each dimension");
}

Shape RuleContext::nonNegative(Shape shape) {
  require.nonNegative(op, shape);
  return shape;
}

void RuleContext::unifyShapes(ArrayRef<Shape *> shapes, int64_t except) {
  for (int64_t i : otherDimensions(shapes.front()->size(), except)) {
    auto sizes =
        llvm::map_to_vector(shapes, [&](Shape *shape) { return &(*shape)[i]; });
    require.unify(op, sizes, "equal sizes in dimension " + Twine(i));
  }
}

const Shape &RuleContext::unifyOperands(size_t first, size_t count,
                                        int64_t except) {
  unifyShapes(
      llvm::to_vector(llvm::make_pointer_range(operands.slice(first, count))),
      except);
  return operands[first];
}

void RuleContext::unifyPairs(Shape &a, ArrayRef<int64_t> inA, Shape &b,
                             ArrayRef<int64_t> inB, StringRef what) {
  for (auto [i, j] : llvm::zip(inA, inB))
    require.unify(op, {&a[i], &b[j]}, "equal sizes in its " + what);
}

} // namespace plait::stablehlo
