#include "StableHLO/IR/Verify.h"
#include "StableHLO/Legalize/Passes.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_VERIFYINPUTPASS
#include "StableHLO/Legalize/Passes.h.inc"

static bool isPlainTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return false;
  if (auto sizes = dyn_cast_or_null<SizesAttr>(tensor.getEncoding()))
    return std::ssize(sizes.getValues()) == tensor.getRank();
  return !tensor.getEncoding() || isa<TypeExtensionsAttr>(tensor.getEncoding());
}

static bool suits(ComparisonType type, Type element) {
  switch (type) {
  case ComparisonType::NOTYPE:
    return true;
  case ComparisonType::FLOAT:
    return !element.isInteger();
  case ComparisonType::TOTALORDER:
    return isa<FloatType>(element);
  case ComparisonType::SIGNED:
    return element.isSignlessInteger(); // torch-mlir says so of booleans too.
  case ComparisonType::UNSIGNED:
    return element.isUnsignedInteger() || element.isInteger(1);
  }
  return false;
}

static LogicalResult verifyInput(Operation *op) {
  for (Type type : typesDefinedBy(op))
    if (!isPlainTensor(type))
      return emitError(op->getLoc())
             << "the type " << type
             << " is not supported; only dense tensors with a rank are";

  // CHLO's comparison has the same attribute.
  if (auto type = op->getAttrOfType<ComparisonTypeAttr>("compare_type"))
    if (Type element = expressedElementOf(op->getOperand(0));
        !suits(type.getValue(), element))
      return op->emitOpError() << "cannot compare " << element << " as "
                               << stringifyEnum(type.getValue());
  if (isa<ReduceOp, ReduceWindowOp>(op))
    for (Value initial : op->getOperands().take_back(op->getNumResults()))
      if (Check(op).rank("an initial value", initial, 0))
        return failure();
  return success();
}

namespace {
struct VerifyInputPass : impl::VerifyInputPassBase<VerifyInputPass> {
  void runOnOperation() override {
    if (getOperation()
            .walk<WalkOrder::PreOrder>(
                [](Operation *op) -> WalkResult { return verifyInput(op); })
            .wasInterrupted())
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace

} // namespace plait::stablehlo
