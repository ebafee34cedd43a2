// The shape rules of the batch norms, random bits and top-k.

#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/Shapes/RuleContext.h"
#include "StableHLO/Shapes/TopK.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::createStringError;
using llvm::Expected;

namespace plait::stablehlo {

bool isCompound(Operation *op) {
  if (auto call = dyn_cast<CustomCallOp>(op))
    return isTopK(call) || call.getCallTargetName() == kDynamicRandomBits;
  return isa<BatchNormGradOp, BatchNormInferenceOp, BatchNormTrainingOp,
             RngBitGeneratorOp>(op);
}

static Shapes inferBatchNorm(RuleContext &context, uint64_t dimension) {
  MutableArrayRef<Shape> operands = context.operands;
  if (isa<BatchNormGradOp>(context.op))
    context.unifyShapes({&operands.front(), &operands.back()});
  SmallVector<Size *> features = {&operands.front()[dimension]};
  for (Shape &operand : operands.drop_front())
    features.push_back(&operand[operand.size() == 1 ? 0 : dimension]);
  context.require.unify(context.op, features,
                        "as many features in each operand");
  Shapes shapes(context.op->getNumResults(), operands[1]);
  shapes.front() = operands.front();
  return shapes;
}

static Expected<Shapes> inferTopK(RuleContext &context, CustomCallOp call) {
  Expected<TopK> top = TopK::of(call, context.known);
  if (!top)
    return top.takeError();
  Shape shape = context.unifyOperands(0, top->inputs);
  context.require.atMost(call, 0, top->count, "a k that is not negative");
  context.require.atMost(call, top->count, shape[top->dimension],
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

static Expected<Shape> requestedShape(RuleContext &context, CustomCallOp call) {
  if (call.getNumOperands() != 2 || call.getNumResults() != 2 ||
      call.getResult(0).getType() != call.getOperand(0).getType() ||
      !getElementTypeOrSelf(call.getResult(1)).isIntOrFloat() ||
      !call->getAttrOfType<RngAlgorithmAttr>(kRandomAlgorithm))
    return createStringError(
        "the custom call '" + kDynamicRandomBits +
        "' needs a state, a shape and an rng_algorithm, and results for the "
        "state and the bits");
  auto bits = cast<ShapedType>(call.getResult(1).getType());
  std::optional<Shape> shape = context.known.lookupAll(call.getOperand(1));
  if (!shape || std::ssize(*shape) != bits.getRank())
    return createStringError("the custom call '" + kDynamicRandomBits +
                             "' needs a shape that follows from the "
                             "arguments' sizes");
  return context.nonNegative(*shape);
}

static Expected<Shapes> inferRandomBits(RuleContext &context) {
  auto call = dyn_cast<CustomCallOp>(context.op);
  Expected<Shape> shape =
      call ? requestedShape(context, call) : context.statedShape(1);
  if (!shape)
    return shape.takeError();
  if (llvm::Error error = checkRandomState(context.op))
    return error;
  return Shapes{context.operands.front(), *shape};
}

Expected<Shapes> inferCompoundShapes(RuleContext &context) {
  if (auto call = dyn_cast<CustomCallOp>(context.op); call && isTopK(call))
    return inferTopK(context, call);
  return TypeSwitch<Operation *, Expected<Shapes>>(context.op)
      .Case<BatchNormGradOp, BatchNormInferenceOp, BatchNormTrainingOp>(
          [&](auto norm) {
            return inferBatchNorm(context, norm.getFeatureIndex());
          })
      .Default([&](Operation *) { return inferRandomBits(context); });
}

} // namespace plait::stablehlo
