#include "StableHLO/Simplify/Simplify.h"

#include "StableHLO/IR/InBounds.h"
#include "StableHLO/IR/Verify.h"
#include "StableHLO/Shapes/IntegerArithmetic.h"
#include "StableHLO/Simplify/Passes.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_SIMPLIFYPASS
#include "StableHLO/Simplify/Passes.h.inc"

std::optional<Broadcast> asBroadcast(Value value) {
  if (auto broadcast = value.getDefiningOp<BroadcastInDimOp>())
    return Broadcast{broadcast.getOperand(),
                     llvm::to_vector(broadcast.getBroadcastDimensions())};
  auto reshape = value.getDefiningOp<ReshapeOp>();
  if (!reshape ||
      reshape.getType().getRank() <= reshape.getOperand().getType().getRank())
    return std::nullopt;

  Shape source = shapeOf(reshape.getOperand());
  SmallVector<int64_t> dimensions;
  for (auto [i, size] : llvm::enumerate(shapeOf(value))) {
    if (dimensions.size() < source.size() && size == source[dimensions.size()])
      dimensions.push_back(static_cast<int64_t>(i));
    else if (size != 1)
      return std::nullopt;
  }
  if (dimensions.size() != source.size())
    return std::nullopt;
  return Broadcast{reshape.getOperand(), dimensions};
}

Value asScalar(Value value) {
  if (isa_and_nonnull<BroadcastInDimOp, ReshapeOp>(value.getDefiningOp()) &&
      rankOf(value) > 0)
    value = value.getDefiningOp()->getOperand(0);
  return rankOf(value) == 0 ? value : Value();
}

std::optional<Size> asSize(Value scalar, const Ranges &ranges) {
  Type element = getElementTypeOrSelf(scalar);
  if (APInt bits; matchPattern(scalar, m_ConstantInt(&bits)))
    return toSize(bits, element);
  auto size = scalar.getDefiningOp<SizeOp>();
  if (size && fitsIn(size.getValue(), element, ranges))
    return size.getValue();
  return std::nullopt;
}

bool hasOneIndexVector(Value indices, int64_t vectorDimension) {
  Shape shape = shapeOf(indices);
  return llvm::all_of(llvm::seq(std::ssize(shape)), [&](int64_t d) {
    return d == vectorDimension || shape[d] == 1;
  });
}

bool compareNumbers(ComparisonDirection direction, double lhs, double rhs) {
  using enum ComparisonDirection;
  switch (direction) {
  case EQ:
    return lhs == rhs;
  case NE:
    return lhs != rhs;
  case GE:
    return lhs >= rhs;
  case GT:
    return lhs > rhs;
  case LE:
    return lhs <= rhs;
  case LT:
    return lhs < rhs;
  }
  llvm_unreachable("unknown direction");
}

Shape movedShapeOf(Operation *op) {
  return shapeOf(isa<DynamicSliceOp>(op) ? op->getResult(0)
                                         : op->getOperand(1));
}

void markInBounds(Operation *op, int64_t dimension) {
  auto marked = llvm::to_vector(dimensionsInBounds(op));
  if (llvm::is_contained(marked, dimension))
    return;
  marked.insert(llvm::lower_bound(marked, dimension), dimension);
  op->setAttr(kInBounds, DenseI64ArrayAttr::get(op->getContext(), marked));
}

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
