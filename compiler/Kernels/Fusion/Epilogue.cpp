#include "Kernels/Fusion/Epilogue.h"

#include "Kernels/Kernel.h"

#include <set>

using namespace mlir;

namespace plait::kernels {

/// Whether runs along the last dimension stay long enough to fill vectors.
static bool keepsRuns(Operation *op) {
  constexpr int64_t kRun = 16; // The floats in a cache line.
  auto withoutOnes = [](Shape shape) {
    llvm::erase(shape, 1);
    return shape;
  };
  Shape from = withoutOnes(shapeOf(op->getOperand(0)));
  Shape to = withoutOnes(shapeOf(op->getResult(0)));
  if (auto transpose = dyn_cast<stablehlo::TransposeOp>(op))
    return !transpose.getPermutation().empty() &&
           transpose.getPermutation().back() ==
               transpose.getType().getRank() - 1;
  return isa<stablehlo::ReshapeOp>(op) && !from.empty() && !to.empty() &&
         (from.back() == to.back() || mod(to.back(), kRun) == 0);
}

/// The anchor and its epilogue, in order.
static SmallVector<Operation *> findEpilogue(Operation *anchor,
                                             const EpilogueEnds &taken) {
  constexpr size_t kMaxOps = 200;
  // Each can double an index expression.
  constexpr int kMaxRearrangements = 6;
  auto precedes = [](Operation *a, Operation *b) {
    return a->isBeforeInBlock(b);
  };
  std::set<Operation *, decltype(precedes)> waiting(precedes);
  SmallVector<Operation *> ops = {anchor};
  size_t length = 1;
  while (ops.size() < kMaxOps) {
    Operation *last = ops.back();
    // With no earlier value awaited, `last` alone carries the anchor's result.
    bool alone = waiting.empty();
    if (alone)
      length = ops.size();
    for (Operation *user : last->getUsers())
      waiting.insert(anchor->getBlock()->findAncestorOpInBlock(*user));
    if (waiting.empty())
      break;

    Operation *next = waiting.extract(waiting.begin()).value();
    bool fits = isElementwise(next)
                    ? shapeOf(next->getResult(0)) == shapeOf(last->getResult(0))
                    : isRearrangement(next) && alone && waiting.empty() &&
                          keepsRuns(next);
    if (!fits || taken.contains(next) ||
        llvm::count_if(ops, isRearrangement) == kMaxRearrangements)
      break;
    ops.push_back(next);
  }
  ops.truncate(length);
  return ops;
}

EpilogueEnds findEpilogues(Block &block) {
  EpilogueEnds ends;
  for (Operation &op : llvm::reverse(block)) {
    if (!op.hasTrait<Anchor>())
      continue;
    SmallVector<Operation *> ops = findEpilogue(&op, ends);
    for (Operation *member : ops)
      ends[member] = ops.back();
  }
  return ends;
}

} // namespace plait::kernels
