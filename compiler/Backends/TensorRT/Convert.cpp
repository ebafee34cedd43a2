#include "Backends/TensorRT/TensorRT.h"

#include "Backends/TensorRT/Convert/Converter.h"
#include "StableHLO/IR/Ops.h"
#include "Support/Dataflow.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;

namespace plait::tensorrt {

#define GEN_PASS_DEF_CONVERTPASS
#include "Backends/TensorRT/Passes.h.inc"

static void tidy(func::FuncOp network) {
  IRRewriter rewriter(network);
  DominanceInfo dominance;
  eraseDeadOps(network.getBody());
  eliminateCommonSubExpressions(rewriter, dominance, network);
}

static LogicalResult convert(func::FuncOp cluster, Type products) {
  Operation *exit = cluster.front().getTerminator();
  ImplicitLocOpBuilder b(exit->getLoc(), exit);
  Ranges ranges = rangesOf(cluster);
  Converter converter(b, ranges, products);
  auto ops = llvm::to_vector(
      llvm::make_pointer_range(cluster.front().without_terminator()));
  for (Operation *op : ops) {
    converter.convert(op);
    if (!converter.obstacle.empty())
      return emitError(op->getLoc()) << "TensorRT cannot take " << op->getName()
                                     << ": " << converter.obstacle;
  }
  exit->setOperands(
      llvm::map_to_vector(exit->getOperands(), [&](Value result) -> Value {
        return result.getDefiningOp<hlo::ConstantOp>()
                   ? converter.full(result).cast(getElementTypeOrSelf(result))
                   : converter.stored(result);
      }));
  for (Operation *op : llvm::reverse(ops))
    op->erase();

  tidy(cluster);
  raiseLayers(cluster);
  tidy(cluster);
  propagateNaNs(cluster);
  return success();
}

namespace {

struct ConvertPass : impl::ConvertPassBase<ConvertPass> {
  using Base::Base;

  void runOnOperation() override {
    Builder builder(&getContext());
    Type products = precision == "f16"    ? builder.getF16Type()
                    : precision == "bf16" ? builder.getBF16Type()
                                          : builder.getF32Type();
    for (auto cluster : getOperation().getOps<func::FuncOp>())
      if (failed(convert(cluster, products)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace plait::tensorrt
