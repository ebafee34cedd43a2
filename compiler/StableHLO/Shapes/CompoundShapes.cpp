#include "StableHLO/Shapes/CompoundShapes.h"

#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/Shapes/ShapeRules.h"
#include "StableHLO/Shapes/TopK.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::createStringError;
using llvm::Expected;

namespace plait::stablehlo {

using Shapes = SmallVector<Shape>;

bool isCompound(Operation *op) {
  if (auto call = dyn_cast<CustomCallOp>(op))
    return isTopK(call) || call.getCallTargetName() == kDynamicRandomBits;
  return isa<BatchNormGradOp, BatchNormInferenceOp, BatchNormTrainingOp,
             RngBitGeneratorOp>(op);
}

static void unifyShapes(Operation *op, Shape &first, Shape &second,
                        Requirements &require) {
  for (size_t i : llvm::seq(first.size()))
    require.unify(op, {&first[i], &second[i]},
                  "equal sizes in dimension " + Twine(i));
}

static Shapes inferBatchNorm(Operation *op, uint64_t dimension,
                             MutableArrayRef<Shape> operands,
                             Requirements &require) {
  bool hasGradient = isa<BatchNormGradOp>(op);
  if (hasGradient)
    unifyShapes(op, operands.front(), operands.back(), require);
  SmallVector<Size *> features = {&operands.front()[dimension]};
  for (Shape &operand : operands.drop_front())
    features.push_back(&operand[operand.size() == 1 ? 0 : dimension]);
  require.unify(op, features, "as many features in each operand");
  Shapes shapes(op->getNumResults(), operands[1]);
  shapes.front() = operands.front();
  return shapes;
}

static Expected<Shapes> inferTopK(CustomCallOp call,
                                  MutableArrayRef<Shape> operands,
                                  const KnownValues &known,
                                  Requirements &require) {
  Expected<TopK> top = TopK::of(call, known);
  if (!top)
    return top.takeError();
  MutableArrayRef<Shape> inputs = operands.take_front(top->inputs);
  for (Shape &input : inputs.drop_front())
    unifyShapes(call, inputs.front(), input, require);
  llvm::fill(inputs.drop_front(), inputs.front());
  Shape shape = inputs.front();
  require.atMost(call, 0, top->count, "a k that is not negative");
  require.atMost(call, top->count, shape[top->dimension],
                 "at least k elements in each row");
  shape[top->dimension] = top->count;
  return Shapes(call.getNumResults(), shape);
}

/// The specification leaves the state's form open; this is XLA's.
static llvm::Error checkRandomState(Operation *op) {
  auto state = cast<ShapedType>(op->getOperand(0).getType());
  Type element = state.getElementType();
  if (state.getRank() == 1 && state.getDimSize(0) >= 2 &&
      element.isIntOrFloat() && element.getIntOrFloatBitWidth() == 64)
    return llvm::Error::success();
  return createStringError(
      llvm::formatv("the state of a random generator must be a vector of at "
                    "least two 64-bit words, but is {0}",
                    Type(state)));
}

static Expected<Shape> requestedShape(CustomCallOp call,
                                      const KnownValues &known,
                                      Requirements &require) {
  if (call.getNumOperands() != 2 || call.getNumResults() != 2 ||
      call.getResult(0).getType() != call.getOperand(0).getType() ||
      !getElementTypeOrSelf(call.getResult(1)).isIntOrFloat() ||
      !call->getAttrOfType<RngAlgorithmAttr>(kRandomAlgorithm))
    return createStringError(
        "the custom call '" + kDynamicRandomBits +
        "' needs a state, a shape and an rng_algorithm, and results for the "
        "state and the bits");
  auto declared = cast<ShapedType>(call.getResult(1).getType());
  std::optional<Shape> shape = known.lookupAll(call.getOperand(1));
  if (!shape || std::ssize(*shape) != declared.getRank())
    return createStringError("the custom call '" + kDynamicRandomBits +
                             "' needs a shape that follows from the "
                             "arguments' sizes");
  for (const Size &size : *shape)
    require.atMost(call, 0, size, "sizes that are not negative");
  return *shape;
}

static Expected<Shapes> inferRandomBits(Operation *op, ArrayRef<Shape> operands,
                                        const KnownValues &known,
                                        Requirements &require) {
  auto call = dyn_cast<CustomCallOp>(op);
  Expected<Shape> shape = call ? requestedShape(call, known, require)
                               : statedShapeOf(op->getResult(1));
  if (!shape)
    return shape.takeError();
  if (llvm::Error error = checkRandomState(op))
    return error;
  return Shapes{operands.front(), *shape};
}

Expected<Shapes> inferCompoundShapes(Operation *op,
                                     MutableArrayRef<Shape> operands,
                                     const KnownValues &known,
                                     Requirements &requirements) {
  if (auto call = dyn_cast<CustomCallOp>(op); call && isTopK(call))
    return inferTopK(call, operands, known, requirements);
  return TypeSwitch<Operation *, Expected<Shapes>>(op)
      .Case<BatchNormGradOp, BatchNormInferenceOp, BatchNormTrainingOp>(
          [&](auto norm) {
            return inferBatchNorm(op, norm.getFeatureIndex(), operands,
                                  requirements);
          })
      .Default([&](Operation *) {
        return inferRandomBits(op, operands, known, requirements);
      });
}

} // namespace plait::stablehlo
