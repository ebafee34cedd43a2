#include "Backends/CPU/CPU.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace plait::cpu {

#define GEN_PASS_DEF_HOISTPACKINGPASS
#include "Backends/CPU/Passes.h.inc"

namespace {

class Hoister {
public:
  void run(plan::CallOp launch);

private:
  bool feedsProduct(plan::CallOp call);
  Value launchAlone(plan::CallOp call, ValueRange inputs, Operation *before,
                    StringAttr module);

  SymbolTableCollection symbols;
};

bool Hoister::feedsProduct(plan::CallOp call) {
  return call.getNumResults() == 1 && call.getNumOperands() > 0 &&
         llvm::any_of(call->getUses(), [&](OpOperand &use) {
           auto user = dyn_cast<plan::CallOp>(use.getOwner());
           return user && llvm::any_of(user.findCallee(symbols)
                                           .getArgument(use.getOperandNumber())
                                           .getUsers(),
                                       llvm::IsaPred<MatmulOp>);
         });
}

/// Makes a cluster of just this call of a kernel, and launches that.
Value Hoister::launchAlone(plan::CallOp call, ValueRange inputs,
                           Operation *before, StringAttr module) {
  ImplicitLocOpBuilder b(call.getLoc(), call.getContext());
  auto cluster = func::FuncOp::create(
      b, "packing",
      b.getFunctionType(inputs.getTypes(), call.getResultTypes()));
  b.setInsertionPointToEnd(cluster.addEntryBlock());
  func::ReturnOp::create(b, plan::CallOp::create(b, call.getResultTypes(),
                                                 call.getCallee(),
                                                 cluster.getArguments())
                                .getResults());
  Operation *home = call->getParentOp();
  symbols.getSymbolTable(home->getParentOp())
      .insert(cluster, home->getIterator());
  b.setInsertionPoint(before);
  return plan::CallOp::create(
             b, call.getResultTypes(),
             SymbolRefAttr::get(module, FlatSymbolRefAttr::get(cluster)),
             inputs)
      .getResult(0);
}

/// The outermost of the loops right around `op` in which `inputs` do not
/// change, or else `op`.
Operation *outermostLoop(Operation *op, ValueRange inputs) {
  for (Operation *loop = op->getParentOp();
       isa<scf::WhileOp>(loop) &&
       llvm::none_of(inputs,
                     [&](Value input) {
                       return loop->isAncestor(
                           input.getParentBlock()->getParentOp());
                     });
       loop = loop->getParentOp())
    op = loop;
  return op;
}

void Hoister::run(plan::CallOp launch) {
  func::FuncOp cluster = launch.findCallee(symbols);
  if (!isOwnModule(cluster->getParentOp()))
    return;
  for (auto call : llvm::to_vector(cluster.getOps<plan::CallOp>())) {
    if (!llvm::all_of(call.getInputs(), llvm::IsaPred<BlockArgument>) ||
        !feedsProduct(call))
      continue;
    auto inputs = llvm::map_to_vector(call.getInputs(), [&](Value input) {
      return launch.getOperand(cast<BlockArgument>(input).getArgNumber());
    });
    Operation *loop = outermostLoop(launch, inputs);
    if (loop == launch)
      continue;
    Value packed =
        launchAlone(call, inputs, loop, launch.getCallee().getRootReference());
    // Each cluster was outlined from one place.
    launch.getInputsMutable().append(packed);
    call.getResult(0).replaceAllUsesWith(
        cluster.front().addArgument(packed.getType(), call.getLoc()));
    cluster.setType(FunctionType::get(cluster.getContext(),
                                      launch.getOperandTypes(),
                                      launch.getResultTypes()));
    call.erase();
  }
}

struct HoistPackingPass : impl::HoistPackingPassBase<HoistPackingPass> {
  void runOnOperation() override {
    Hoister hoister;
    for (auto entry : getOperation().getOps<func::FuncOp>())
      entry.walk([&](plan::CallOp launch) { hoister.run(launch); });
  }
};

} // namespace
} // namespace plait::cpu
