#include "Backends/CPU/CPU.h"

#include "Kernels/Combiners.h"
#include "Kernels/Sources.h"
#include "StableHLO/Builders/Bodies.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::cpu {

#define GEN_PASS_DEF_JOINREDUCTIONSPASS
#include "Backends/CPU/Passes.h.inc"

namespace {

/// More accumulators would not fit in the registers.
constexpr size_t kMaxResults = 4;
/// Bounds the search.
constexpr size_t kMaxCandidates = 16;

/// The nearest values as large as its inputs from which `op` computes them.
SetVector<Value> sourcesOf(ReduceOp op) {
  return kernels::sourcesOf(op.getInputs(), [](Operation *source) {
    return kernels::isElementwise(source) || isa<ReshapeOp, SliceOp>(source);
  });
}

/// Whether `later` could make the results of `earlier` too, and would gain.
bool canJoin(ReduceOp earlier, ReduceOp later) {
  SetVector<Value> sources = sourcesOf(later);
  return earlier.getNumResults() + later.getNumResults() <= kMaxResults &&
         earlier.getOperand(0).getType() == later.getOperand(0).getType() &&
         earlier.getResult(0).getType() == later.getResult(0).getType() &&
         earlier.getDimensions() == later.getDimensions() &&
         kernels::commutativeCombinerOf(earlier)->getName() ==
             kernels::commutativeCombinerOf(later)->getName() &&
         llvm::all_of(earlier->getUsers(),
                      [&](Operation *user) {
                        return later->isBeforeInBlock(
                            later->getBlock()->findAncestorOpInBlock(*user));
                      }) &&
         llvm::any_of(sourcesOf(earlier),
                      [&](Value x) { return sources.contains(x); });
}

ReduceOp join(ReduceOp earlier, ReduceOp later) {
  IRRewriter rewriter(later);
  auto both = [](ValueRange first, ValueRange second) {
    return llvm::to_vector(llvm::concat<Value>(first, second));
  };
  SmallVector<Value> results = both(earlier.getResults(), later.getResults());
  auto joined =
      ReduceOp::create(rewriter, later.getLoc(), ValueRange(results).getTypes(),
                       both(earlier.getInputs(), later.getInputs()),
                       both(earlier.getInitValues(), later.getInitValues()),
                       later.getDimensions());
  size_t count = results.size(), split = earlier.getNumResults();
  buildBody(
      rewriter, joined.getBody(),
      SmallVector<Type>(2 * count, later.getBody().getArgument(0).getType()),
      [&](ValueRange x) {
        ValueRange sums = x.take_front(count), terms = x.drop_front(count);
        SmallVector<Value> first =
            inlineBody(rewriter, earlier.getBody().front(),
                       both(sums.take_front(split), terms.take_front(split)));
        return both(first, inlineBody(rewriter, later.getBody().front(),
                                      both(sums.drop_front(split),
                                           terms.drop_front(split))));
      });
  rewriter.replaceAllUsesWith(results, joined.getResults());
  earlier->erase();
  later->erase();
  return joined;
}

struct JoinReductionsPass : impl::JoinReductionsPassBase<JoinReductionsPass> {
  void runOnOperation() override {
    getOperation()->walk([](func::FuncOp function) {
      SmallVector<ReduceOp> recent;
      for (ReduceOp op : llvm::to_vector(function.getOps<ReduceOp>())) {
        if (!kernels::commutativeCombinerOf(op))
          continue;
        auto *partner = llvm::find_if(
            recent, [&](ReduceOp earlier) { return canJoin(earlier, op); });
        if (partner != recent.end()) {
          op = join(*partner, op);
          recent.erase(partner);
        }
        if (recent.size() == kMaxCandidates)
          recent.erase(recent.begin());
        recent.push_back(op);
      }
    });
  }
};

} // namespace
} // namespace plait::cpu
