#include "Backends/CPU/CPU.h"

#include "Backends/CPU/Transforms/Joiner.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

#define GEN_PASS_DEF_JOINPRODUCTSPASS
#include "Backends/CPU/Passes.h.inc"

namespace {

void visit(plan::CallOp call, Joiner &joiner) {
  auto op = dyn_cast_or_null<MatmulOp>(anchorOf(joiner.calleeOf(call)));
  if (!op)
    return;
  auto numberOf = [](Value operand) {
    return cast<BlockArgument>(operand).getArgNumber();
  };
  if (op.getLhs().hasOneUse() && joiner.joinScores(call, numberOf(op.getLhs())))
    return;
  if (op.getPacked().hasOneUse())
    joiner.joinPacking(call, numberOf(op.getPacked()), Product(op));
}

struct JoinProductsPass : impl::JoinProductsPassBase<JoinProductsPass> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<ModuleOp>())
      if (isOwnModule(module))
        joinIn(module);
  }

  static void joinIn(ModuleOp module) {
    Joiner joiner(module);
    DenseSet<Attribute> called;
    for (auto cluster : llvm::to_vector(module.getOps<func::FuncOp>())) {
      if (cluster->hasAttr(kKernel))
        continue;
      // From the end, so that a product is taken in before it takes in others.
      for (Operation &op :
           llvm::make_early_inc_range(llvm::reverse(cluster.front()))) {
        if (isOpTriviallyDead(&op)) {
          op.erase();
        } else if (auto call = dyn_cast<plan::CallOp>(op)) {
          visit(call, joiner);
          called.insert(call.getCallee().getLeafReference());
        }
      }
    }
    for (auto kernel : llvm::to_vector(module.getOps<func::FuncOp>()))
      if (kernel->hasAttr(kKernel) && !called.contains(kernel.getNameAttr()))
        kernel.erase();
  }
};

} // namespace
} // namespace plait::cpu
