#include "StableHLO/Builders/ShapeOperands.h"
#include "StableHLO/CHLO/Chlo.h"
#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/Legalize/Passes.h"
#include "format/CallingConvention.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_REPLACECUSTOMCALLSPASS
#include "StableHLO/Legalize/Passes.h.inc"

/// Any further operand is the result's shape, which follows from the first.
template <typename Op>
static FailureOr<Op> replaceByFunction(CustomCallOp call) {
  if (call.getNumOperands() == 0 || call.getNumResults() != 1)
    return emitError(call.getLoc())
           << "the custom call '" << call.getCallTargetName()
           << "' needs an operand and one result";
  auto op = IRRewriter(call).replaceOpWithNewOp<Op>(
      call, call.getResultTypes(), call.getOperands().take_front());
  if (failed(verify(op)))
    return failure();
  return op;
}

/// At a zero JAX gives the infinity on that side, and CHLO a NaN.
static LogicalResult replaceByDigamma(CustomCallOp call) {
  FailureOr<chlo::DigammaOp> op = replaceByFunction<chlo::DigammaOp>(call);
  if (failed(op))
    return failure();
  ImplicitLocOpBuilder b(op->getLoc(), (*op)->getNextNode());
  Value x = op->getOperand();
  Value minusOne =
      createSplatLike(b, createScalar(b, -1, getElementTypeOrSelf(x)), x);
  Value isZero =
      CompareOp::create(b, x, createZerosLike(b, x), ComparisonDirection::EQ);
  auto choice = SelectOp::create(b, op->getType(), isZero,
                                 DivOp::create(b, minusOne, x), *op);
  op->getResult().replaceAllUsesExcept(choice, choice);
  return success();
}

static LogicalResult replaceByZeros(CustomCallOp call) {
  auto type = call.getNumResults() == 1
                  ? dyn_cast<RankedTensorType>(call.getType(0))
                  : nullptr;
  if (!type || !type.hasStaticShape())
    return emitError(call.getLoc()) << "the custom call 'AllocateBuffer' needs "
                                       "one result, of static shape";
  ImplicitLocOpBuilder b(call.getLoc(), call);
  IRRewriter(b).replaceOpWithNewOp<BroadcastInDimOp>(
      call, type, createScalar(b, 0, type.getElementType()),
      ArrayRef<int64_t>());
  return success();
}

static LogicalResult replace(CustomCallOp call, ArrayRef<std::string> handled,
                             StringRef backendPrefix) {
  StringRef target = call.getCallTargetName();
  if (target == format::kCheck)
    call.setHasSideEffect(true);
  if (target == format::kCheck || llvm::is_contained(handled, target) ||
      (!backendPrefix.empty() && target.starts_with(backendPrefix))) {
    call->setAttr(kHandled, UnitAttr::get(call.getContext()));
    return success();
  }
  if (target == "cpu_lgamma_ffi")
    return replaceByFunction<chlo::LgammaOp>(call);
  if (target == "cpu_digamma_ffi")
    return replaceByDigamma(call);
  if (target == "AllocateBuffer")
    return replaceByZeros(call);
  if (target == "dce_sink" && call.use_empty())
    call.erase();
  return success();
}

namespace {
struct ReplaceCustomCallsPass
    : impl::ReplaceCustomCallsPassBase<ReplaceCustomCallsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (getOperation()
            .walk([&](CustomCallOp call) -> WalkResult {
              return replace(call, handled, backendPrefix);
            })
            .wasInterrupted())
      signalPassFailure();
  }
};
} // namespace

} // namespace plait::stablehlo
