#include "Executor/Transforms/Passes.h"

#include "Kernels/Kernel.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

#include <map>

using namespace mlir;

namespace plait::executor {

#define GEN_PASS_DEF_INLINELOOPSPASS
#include "Executor/Transforms/Passes.h.inc"

namespace {

/// The ops that one function may take in. LLVM's time grows faster than a
/// function's length, and only separate functions compile side by side.
constexpr int64_t kMaxInlinedOps = 20'000;

SmallVector<CallOp> callsInLoops(FuncOp function) {
  SmallVector<CallOp> calls;
  function.walk([&](CallOp call) {
    if (call->getParentOfType<scf::WhileOp>())
      calls.push_back(call);
  });
  return calls;
}

void inlineCluster(CallOp call, FuncOp cluster) {
  ImplicitLocOpBuilder b(call.getLoc(), call);
  auto base = call.getScratch().getDefiningOp<ScratchOp>();
  IRMapping values;
  for (Operation &op : *cluster.getBody()) {
    if (auto argument = dyn_cast<ArgumentOp>(op))
      values.map(argument.getResult(), call.getBuffers()[argument.getNumber()]);
    else if (auto scratch = dyn_cast<ScratchOp>(op))
      values.map(scratch.getResult(),
                 ScratchOp::create(
                     b,
                     arith::AddIOp::create(b, base.getOffset(),
                                           values.lookup(scratch.getOffset())),
                     base.getOnDevice()));
    else
      b.clone(op, values);
  }
  call->erase();
}

/// The shortest come first, since a launch costs them the most.
void chooseKernels(FuncOp function, SymbolTable &symbols) {
  std::multimap<int64_t, CallOp> candidates;
  for (CallOp call : callsInLoops(function)) {
    Operation *kernel = symbols.lookup(call.getCallee());
    if (!kernel->hasAttr(kernels::kBriefWork))
      continue;
    int64_t ops = 0;
    kernel->walk([&](Operation *) { ++ops; });
    candidates.emplace(ops, call);
  }
  int64_t room = kMaxInlinedOps;
  for (auto [ops, call] : candidates)
    call.setInlined((room -= ops) >= 0);
}

/// An inner loop counts its own work.
void countWork(PollOp poll, SymbolTable &symbols) {
  int64_t work = 1;
  auto loop = cast<scf::WhileOp>(poll->getParentOp());
  WalkResult all = loop.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto call = dyn_cast<CallOp>(op)) {
      if (!call.getInlined())
        return WalkResult::interrupt();
      work += symbols.lookup(call.getCallee())
                  ->getAttrOfType<IntegerAttr>(kernels::kBriefWork)
                  .getInt();
    }
    if (auto copy = dyn_cast<CopyOp>(op);
        copy && !copy.getSource().getDefiningOp<StackOp>() &&
        !copy.getTarget().getDefiningOp<StackOp>())
      return WalkResult::interrupt();
    return op != loop && isa<scf::WhileOp>(op) ? WalkResult::skip()
                                               : WalkResult::advance();
  });
  if (!all.wasInterrupted())
    poll.setWork(work);
}

/// Profiles would otherwise see nothing of a loop without launches.
void traceWholeLoops(FuncOp function) {
  auto module = function->getParentOfType<ModuleOp>();
  int64_t number = llvm::range_size(module.getOps<KernelOp>());
  function.walk<WalkOrder::PreOrder>([&](scf::WhileOp loop) {
    int64_t inlined = 0;
    if (loop.walk([&](CallOp call) -> WalkResult {
              ++inlined;
              return success(call.getInlined());
            })
            .wasInterrupted())
      return WalkResult::advance();
    ImplicitLocOpBuilder b(loop.getLoc(), loop);
    TraceOp::create(b, number);
    b.setInsertionPointAfter(loop);
    TraceOp::create(b, -1);
    b.setInsertionPointToEnd(module.getBody());
    KernelOp::create(b, "loop" + std::to_string(number++),
                     "kernels inlined: " + std::to_string(inlined));
    return WalkResult::skip();
  });
}

struct InlineLoopsPass : impl::InlineLoopsPassBase<InlineLoopsPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (ExportOp entry : llvm::to_vector(getOperation().getOps<ExportOp>())) {
      auto function = symbols.lookup<FuncOp>(entry.getFunction());
      for (CallOp call : callsInLoops(function))
        if (auto cluster = symbols.lookup<FuncOp>(call.getCallee())) {
          inlineCluster(call, cluster);
          // Each cluster was outlined from one place.
          symbols.erase(cluster);
        }
      chooseKernels(function, symbols);
      traceWholeLoops(function);
      function.walk([&](PollOp poll) { countWork(poll, symbols); });
    }
  }
};

} // namespace
} // namespace plait::executor
