// Branches, the values that loops carry, and loop invariants.

#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/Simplify/Simplify.h"
#include "Support/Dataflow.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/BitVector.h"

using namespace mlir;

namespace plait::stablehlo {

static LogicalResult takeKnownBranch(CaseOp op, PatternRewriter &rewriter) {
  APInt index;
  if (op->hasAttr(kBinds) ||
      (!matchPattern(op.getIndex(), m_ConstantInt(&index)) &&
       op.getNumRegions() != 1))
    return failure();
  replaceByBranch(rewriter, op, index.getSExtValue());
  return success();
}

void addBranchPatterns(RewritePatternSet &patterns) {
  patterns.add(takeKnownBranch);
}

/// Leaves no use of a value that never changes, or always equals an earlier
/// one.
static void bypassRedundantValues(WhileOp loop, RewriterBase &rewriter) {
  Block &body = loop.getBody().front();
  auto copiesOf = [&](unsigned i) -> SmallVector<Value> {
    return {loop.getCond().getArgument(i), body.getArgument(i),
            loop->getResult(i)};
  };
  DenseMap<SmallVector<Value>, unsigned> firstAlike;
  for (auto [i, initial] : llvm::enumerate(loop->getOperands())) {
    Value next = body.getTerminator()->getOperand(i);
    if (next == body.getArgument(i) || next == initial) {
      rewriter.replaceAllUsesWith(copiesOf(i), {initial, initial, initial});
      continue;
    }
    // A gradient's scan stacks many values twice, each in an array of its own.
    SmallVector<Value> course = {initial, next};
    if (auto update = next.getDefiningOp<DynamicUpdateSliceOp>();
        update && update.getOperand() == body.getArgument(i)) {
      course.back() = nullptr;
      llvm::append_range(course, update->getOperands().drop_front());
    }
    auto [first, isNew] = firstAlike.try_emplace(course, i);
    if (!isNew)
      rewriter.replaceAllUsesWith(copiesOf(i), copiesOf(first->second));
  }
}

/// The values that the condition, the users of the results or a side effect
/// depend on, after any number of trips.
static DenseSet<Value> findLiveValues(WhileOp loop) {
  Block &body = loop.getBody().front();
  SmallVector<Value> pending;
  for (BlockArgument carried : body.getArguments())
    if (unsigned i = carried.getArgNumber();
        !loop->getResult(i).use_empty() ||
        !loop.getCond().getArgument(i).use_empty())
      pending.push_back(carried);
  for (Operation &op : body.without_terminator())
    if (!wouldOpBeTriviallyDead(&op))
      llvm::append_range(pending, inputsOf(&op));

  DenseSet<Value> live;
  DenseSet<Operation *> visited;
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (value.getParentBlock() != &body || !live.insert(value).second)
      continue;
    if (auto carried = dyn_cast<BlockArgument>(value))
      pending.push_back(
          body.getTerminator()->getOperand(carried.getArgNumber()));
    else if (visited.insert(value.getDefiningOp()).second)
      llvm::append_range(pending, inputsOf(value.getDefiningOp()));
  }
  return live;
}

/// Returns whether `loop` was replaced by a smaller one.
static bool dropCarriedValues(WhileOp loop) {
  IRRewriter rewriter(loop);
  bypassRedundantValues(loop, rewriter);
  Block &body = loop.getBody().front();
  DenseSet<Value> live = findLiveValues(loop);
  llvm::BitVector dropped;
  SmallVector<Value> initials, results;
  for (auto [carried, initial, result] : llvm::zip(
           body.getArguments(), loop->getOperands(), loop->getResults())) {
    dropped.push_back(!live.contains(carried));
    if (!dropped.back()) {
      initials.push_back(initial);
      results.push_back(result);
    }
  }
  if (dropped.none())
    return false;

  body.getTerminator()->eraseOperands(dropped);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&op))
      rewriter.eraseOp(&op);

  auto smaller = WhileOp::create(rewriter, loop.getLoc(),
                                 ValueRange(results).getTypes(), initials);
  for (auto [from, to] : llvm::zip(loop->getRegions(), smaller->getRegions())) {
    from.front().eraseArguments(dropped);
    rewriter.inlineRegionBefore(from, to, to.end());
  }
  rewriter.replaceAllUsesWith(results, smaller->getResults());
  rewriter.eraseOp(loop);
  return true;
}

/// The ops that need not be computed in a loop, wherever they stand: those that
/// are later cloned into their users, or evaluated once with the weights.
static DenseSet<Operation *> findFreeOps(Operation *root) {
  DenseSet<Operation *> free, constant;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto isConstant = [&](Value input) {
      return constant.contains(input.getDefiningOp());
    };
    auto isStatic = [](Type type) {
      return cast<ShapedType>(type).hasStaticShape();
    };
    if (!isa<SizeOp, WhileOp, CaseOp>(op) && op->getNumResults() > 0 &&
        llvm::all_of(op->getOperands(), isConstant) &&
        llvm::all_of(op->getResultTypes(), isStatic))
      constant.insert(op);
    if (constant.contains(op) || isa<SizeOp, IotaOp, BroadcastInDimOp>(op))
      free.insert(op);
  });
  return free;
}

/// The loop may run no trip. Sizes are checked on entry and starts are clamped,
/// but an inner loop might never end, and a handler or a binding might fail.
static bool isSafeToHoist(Operation *op) {
  auto check = [](Operation *inner) -> WalkResult {
    auto call = dyn_cast<LibraryCallOp>(inner);
    return failure(isa<WhileOp>(inner) || inner->hasAttr(kBinds) ||
                   (call && call.getFunction() == kCallHandler));
  };
  return isMemoryEffectFree(op) && !op->walk(check).wasInterrupted();
}

static bool hoistFrom(Block &block, const DenseSet<Operation *> &free) {
  llvm::SetVector<Operation *> invariant;
  auto isInvariant = [&](Value input) {
    return input.getParentBlock() != &block ||
           invariant.contains(input.getDefiningOp());
  };
  for (Operation &op : block.without_terminator())
    if (llvm::all_of(inputsOf(&op), isInvariant) && isSafeToHoist(&op))
      invariant.insert(&op);

  // A free op moves only with an op that needs it.
  DenseSet<Operation *> needed;
  Operation *next = block.getParentOp();
  for (Operation *op : llvm::reverse(invariant)) {
    if (free.contains(op) && !needed.contains(op))
      continue;
    for (Value input : inputsOf(op))
      needed.insert(input.getDefiningOp());
    op->moveBefore(next);
    next = op;
  }
  return next != block.getParentOp();
}

bool simplifyLoops(Operation *root) {
  bool changed = false;
  root->walk([&](WhileOp loop) { changed |= dropCarriedValues(loop); });

  SmallVector<WhileOp> innermostFirst;
  root->walk([&](WhileOp loop) { innermostFirst.push_back(loop); });
  DenseSet<Operation *> free = findFreeOps(root);
  for (WhileOp loop : innermostFirst)
    for (Region &region : loop->getRegions())
      changed |= hoistFrom(region.front(), free);
  return changed;
}

} // namespace plait::stablehlo
