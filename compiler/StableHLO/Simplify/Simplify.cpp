#include "StableHLO/Simplify/Simplify.h"

#include "StableHLO/Simplify/Passes.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_SIMPLIFYPASS
#include "StableHLO/Simplify/Passes.h.inc"

namespace {
struct SimplifyPass : impl::SimplifyPassBase<SimplifyPass> {
  void runOnOperation() override {
    Operation *root = getOperation();
    Ranges ranges = rangesOf(root);
    RewritePatternSet patterns(&getContext());
    RuleSet rules(patterns, ranges);
    addLayoutRules(rules);
    addSliceRules(rules);
    addScatterRules(rules);
    addElementwiseRules(rules);
    addUpdateRules(rules);
    addContractionRules(rules);
    addArgmaxPatterns(patterns);
    addBranchPatterns(patterns);
    FrozenRewritePatternSet frozen(std::move(patterns));

    GreedyRewriteConfig config;
    config.setUseTopDownTraversal()
        .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled)
        .enableFolding(false)
        .enableConstantCSE(false)
        .setMaxIterations(1);

    // Two or three rounds are usually enough. The limit keeps the time linear.
    constexpr int kMaxRounds = 8;
    IRRewriter rewriter(&getContext());
    for (int round = 0; round < kMaxRounds; ++round) {
      DominanceInfo dominance(root);
      eliminateCommonSubExpressions(rewriter, dominance, root);
      // The driver succeeds when its one sweep has found nothing to do.
      bool rewritten = failed(applyPatternsGreedily(root, frozen, config));
      rewritten |= simplifyLoops(root);
      rewritten |= simplifyCountedLoops(root, ranges);
      rewritten |= recomputeStacks(root, ranges);
      if (!rewritten)
        break;
    }
    markStartsInBounds(root, ranges);
  }
};
} // namespace

} // namespace plait::stablehlo
