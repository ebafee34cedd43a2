#include "Plan/Transforms/Passes.h"

#include "Plan/Transforms/Buffers/Arena.h"
#include "Support/Dataflow.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace plait::plan {

#define GEN_PASS_DEF_LOCALIZELOOPSPASS
#include "Plan/Transforms/Passes.h.inc"

namespace {

void mark(Operation *op, SymbolTableCollection &symbols) {
  if (op->hasAttr(kInLoop))
    return;
  op->setAttr(kInLoop, UnitAttr::get(op->getContext()));
  op->walk([&](CallOp call) {
    mark(call.findCallee<SymbolOpInterface>(symbols), symbols);
  });
}

/// A buffer whose address a kernel outside the loop has seen would have to stay
/// in memory.
void separateSmallValues(scf::WhileOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  for (auto [initial, result] :
       llvm::zip(loop.getInitsMutable(), loop.getResults())) {
    if (!fitsOnStack(bytesOf(result.getType())) ||
        spaceOf(result) != Space::Host)
      continue;
    b.setInsertionPoint(loop);
    initial.set(CopyOp::create(b, initial.get(), CopyReason::Localizes));
    if (result.use_empty())
      continue;
    b.setInsertionPointAfter(loop);
    auto copy = CopyOp::create(b, result, CopyReason::Localizes);
    result.replaceAllUsesExcept(copy, copy);
  }
}

/// LLVM cannot tell that a store to the arena leaves its other buffers alone.
void copyTinyInvariants(scf::WhileOp loop) {
  constexpr int64_t kMaxBytes = 64;
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  for (Value invariant : inputsOf(loop, loop.getNumOperands())) {
    if (!isa<TensorType>(invariant.getType()) ||
        bytesOf(invariant.getType()).constant().value_or(INT64_MAX) >
            kMaxBytes ||
        spaceOf(invariant) != Space::Host)
      continue;
    auto copy = CopyOp::create(b, invariant, CopyReason::Localizes);
    copy->setAttr(kInLoop, b.getUnitAttr());
    for (Region &region : loop->getRegions())
      replaceAllUsesInRegionWith(invariant, copy, region);
  }
}

struct LocalizeLoopsPass : impl::LocalizeLoopsPassBase<LocalizeLoopsPass> {
  void runOnOperation() override {
    SymbolTableCollection symbols;
    getOperation().walk<WalkOrder::PreOrder>([&](scf::WhileOp loop) {
      mark(loop, symbols);
      loop.walk(separateSmallValues);
      copyTinyInvariants(loop);
      return WalkResult::skip();
    });
  }
};

} // namespace
} // namespace plait::plan
