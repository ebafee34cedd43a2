#include "Kernels/Transforms/Passes.h"

#include "Kernels/Sources.h"
#include "Plan/Transforms/Weights.h"
#include "StableHLO/IR/Ops.h"
#include "Support/Dataflow.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;

namespace plait::kernels {

#define GEN_PASS_DEF_SPLITPREPAREPASS
#include "Kernels/Transforms/Passes.h.inc"

namespace {

using Kind = plan::WeightAnalysis::Kind;

/// Whether `value` is a constant's own bytes, and so needs no preparing.
bool isStoredAlready(Value value) {
  return isa<stablehlo::ConstantOp>(withoutReshapes(value).getDefiningOp());
}

/// Copies the ops that `wanted` depends on, and appends the copies of `wanted`.
void cloneSources(Block &block, ArrayRef<Value> wanted, OpBuilder &builder,
                  SmallVectorImpl<Value> &copies) {
  SetVector<Operation *> sources;
  for (Value value : wanted)
    sources.insert(value.getDefiningOp());
  for (size_t next = 0; next < sources.size(); ++next)
    for (Value input : inputsOf(sources[next]))
      sources.insert(input.getDefiningOp());

  IRMapping mapping;
  for (Operation &op : block)
    if (sources.contains(&op))
      builder.clone(op, mapping);
  for (Value value : wanted)
    copies.push_back(mapping.lookup(value));
}

struct SplitPreparePass : impl::SplitPreparePassBase<SplitPreparePass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    plan::WeightAnalysis weights(module,
                                 llvm::IsaPred<stablehlo::BroadcastInDimOp>);
    IRRewriter rewriter(&getContext());
    OwningOpRef<func::FuncOp> prepare = func::FuncOp::create(
        module.getLoc(), kPrepare, rewriter.getFunctionType({}, {}));
    rewriter.setInsertionPointToEnd(prepare->addEntryBlock());

    SmallVector<Value> originals, copies;
    for (auto function : module.getOps<func::FuncOp>()) {
      size_t first = originals.size();
      for (Operation &op : function.front())
        for (Value result : op.getResults())
          if (weights.kindOf(result) == Kind::Weight &&
              !isStoredAlready(result) &&
              llvm::any_of(result.getUsers(), [&](Operation *user) {
                return weights.kindOf(user) != Kind::Weight;
              }))
            originals.push_back(result);
      cloneSources(function.front(), ArrayRef(originals).drop_front(first),
                   rewriter, copies);
    }
    if (originals.empty())
      return;

    auto exit = func::ReturnOp::create(rewriter, module.getLoc(), copies);
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, *prepare);
    llvm::MapVector<Value, unsigned> results;
    for (auto [original, copy] : llvm::zip(originals, exit.getOperands())) {
      unsigned number = results.try_emplace(copy, results.size()).first->second;
      rewriter.setInsertionPointAfterValue(original);
      original.replaceAllUsesWith(plan::PreparedOp::create(
          rewriter, original.getLoc(), original.getType(), number));
    }
    exit->setOperands(llvm::to_vector(results.keys()));
    prepare->setType(rewriter.getFunctionType({}, exit.getOperandTypes()));

    eraseDeadOps(module.getRegion());
    module.push_back(prepare.release());
  }
};

} // namespace
} // namespace plait::kernels
