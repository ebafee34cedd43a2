#include "Backends/TensorRT/TensorRT.h"

#include "Backends/TensorRT/Convert/Converter.h"
#include "StableHLO/Expand/Passes.h"

using namespace mlir;

namespace plait::tensorrt {

#define GEN_PASS_DEF_CLAIMCONTROLFLOWPASS
#include "Backends/TensorRT/Passes.h.inc"

namespace {
struct ClaimControlFlowPass
    : impl::ClaimControlFlowPassBase<ClaimControlFlowPass> {
  void runOnOperation() override {
    Ranges ranges = rangesOf(getOperation());
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isa<hlo::CaseOp, hlo::WhileOp>(op) ||
          !findObstacle(op, ranges).empty())
        return WalkResult::advance();
      op->setAttr(hlo::kWhole, UnitAttr::get(&getContext()));
      return WalkResult::skip();
    });
  }
};
} // namespace

} // namespace plait::tensorrt
