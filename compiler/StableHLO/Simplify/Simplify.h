// What the files of `stablehlo-simplify` share.

#pragma once

#include "StableHLO/Builders/Builders.h"
#include "mlir/IR/PatternMatch.h"

namespace plait::stablehlo {

/// Collects rules for ops with one result. A rule returns the result's
/// replacement, of the same type, or else null without having built anything.
/// For one op they are tried in the order in which they were added.
class RuleSet {
public:
  template <typename Op>
  using Rule = mlir::Value (*)(Op, mlir::OpBuilder &, const Ranges &);

  RuleSet(mlir::RewritePatternSet &patterns, const Ranges &ranges)
      : patterns(patterns), ranges(ranges) {}

  template <typename Op>
  void add(Rule<Op> rule) {
    patterns.add<Pattern<Op, mlir::OpRewritePattern<Op>>>(*this, rule);
  }
  void addForElementwise(Rule<mlir::Operation *> rule) {
    patterns.add<
        Pattern<mlir::Operation *, mlir::OpTraitRewritePattern<Elementwise>>>(
        *this, rule);
  }

private:
  template <typename Op, typename Base>
  struct Pattern : Base {
    Pattern(RuleSet &set, Rule<Op> rule)
        : Base(set.patterns.getContext(), set.benefit--), rule(rule),
          ranges(set.ranges) {}

    mlir::LogicalResult
    matchAndRewrite(Op op, mlir::PatternRewriter &rewriter) const override {
      mlir::Value replacement = rule(op, rewriter, ranges);
      if (replacement)
        rewriter.replaceOp(op, replacement);
      return mlir::success(replacement != nullptr);
    }

    Rule<Op> rule;
    const Ranges &ranges;
  };

  mlir::RewritePatternSet &patterns;
  const Ranges &ranges;
  /// Falls with each rule, which keeps them in order.
  unsigned benefit = 1000;
};

void addLayoutRules(RuleSet &rules);
void addSliceRules(RuleSet &rules);
void addScatterRules(RuleSet &rules);
void addUpdateRules(RuleSet &rules);
void addElementwiseRules(RuleSet &rules);
void addContractionRules(RuleSet &rules);
void addArgmaxPatterns(mlir::RewritePatternSet &patterns);
void addBranchPatterns(mlir::RewritePatternSet &patterns);
/// These return whether anything changed. They are no patterns, since the
/// driver would try them again on the whole loop after each change inside.
bool simplifyLoops(mlir::Operation *root);
bool simplifyCountedLoops(mlir::Operation *root, const Ranges &ranges);
bool recomputeStacks(mlir::Operation *root, const Ranges &ranges);
/// Comes last, since a rewrite could leave its marks untrue.
void markStartsInBounds(mlir::Operation *root, const Ranges &ranges);

} // namespace plait::stablehlo
