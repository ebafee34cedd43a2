#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Expand/Passes.h"
#include "StableHLO/Shapes/Windows.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDWINDOWSPASS
#include "StableHLO/Expand/Passes.h.inc"

static void expand(ConvolutionOp op, const Ranges &ranges) {
  OpBuilder builder(op);
  Location location = op.getLoc();
  Padding padding =
      windowOf(op, shapeOf(op.getRhs())).paddingOf(op.getLhs(), ranges);
  op.getLhsMutable().set(
      createZeroPad(builder, location, op.getLhs(), padding, ranges));

  Window window = op.getWindow();
  SmallVector<int64_t> reversed;
  for (auto [dimension, reverses] :
       llvm::zip(op.getDimensionNumbers().getKernelSpatialDimensions(),
                 window.reversal))
    if (reverses)
      reversed.push_back(dimension);
  if (!reversed.empty())
    op.getRhsMutable().set(ReverseOp::create(
        builder, location, op.getRhs().getType(), op.getRhs(), reversed));

  op.removePaddingAttr();
  op.removeLhsDilationAttr();
  op.removeWindowReversalAttr();
}

static void expand(ReduceWindowOp op, const Ranges &ranges) {
  OpBuilder builder(op);
  Padding padding = windowOf(op).paddingOf(op.getInputs().front(), ranges);
  for (auto [input, initial] :
       llvm::zip(op->getOpOperands(), op.getInitValues()))
    input.set(
        createPad(builder, op.getLoc(), input.get(), initial, padding, ranges));
  op.removePaddingAttr();
  op.removeBaseDilationsAttr();
}

namespace {
struct ExpandWindowsPass : impl::ExpandWindowsPassBase<ExpandWindowsPass> {
  void runOnOperation() override {
    Ranges ranges = rangesOf(getOperation());
    getOperation()->walk([&](Operation *op) {
      if (auto convolution = dyn_cast<ConvolutionOp>(op))
        expand(convolution, ranges);
      else if (auto reduction = dyn_cast<ReduceWindowOp>(op))
        expand(reduction, ranges);
    });
  }
};
} // namespace

} // namespace plait::stablehlo
