// Two products, and what lies between them, become one kernel of attention.

#include "Backends/CPU/Transforms/Joiner.h"

#include "Backends/CPU/Schedules/Attention.h"
#include "Backends/CPU/Schedules/Tiles.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

/// The columns are not shared among threads, and each block of rows reads all
/// keys and values. That suits narrow heads, but not a perceptron's layers.
static bool isWorthwhile(const Attention &attention, const Ranges &ranges) {
  constexpr int64_t kMaxHeadWidth = 256, kEnoughTasks = 4;
  const Product &mixing = attention.mixing;
  Size tasks =
      product(mixing.batchShape) *
      ceilDiv(mixing.rows, attention.tilesPerBlock() * Tiles::kMaxRows);
  return ranges.provesAtMost(attention.scoring.op.getDepth(), kMaxHeadWidth) &&
         ranges.provesAtMost(mixing.columns, kMaxHeadWidth) &&
         mixing.columns != 0 && ranges.typicalOf(tasks) >= kEnoughTasks;
}

bool Joiner::joinScores(plan::CallOp call, unsigned lhs) {
  auto soleProducerOf = [](Value value) {
    return isOnlyUse(value) ? producerOf(value) : nullptr;
  };
  plan::CallOp weights = soleProducerOf(call.getOperand(lhs));
  if (!weights || needsStoredOperands(rootOf(calleeOf(weights))) ||
      isAlwaysStored(rootOf(calleeOf(weights))))
    return false;
  auto isProduct = [&](plan::CallOp other) {
    if (!other)
      return false;
    auto op = dyn_cast_or_null<MatmulOp>(anchorOf(calleeOf(other)));
    return op && llvm::hasSingleElement(calleeOf(other).getOps<MatmulOp>());
  };
  // `scores` is null if the weights are a product's epilogue.
  auto tryJoining = [&](Value scores) {
    Joined joined(call, calleeOf(call));
    joined.absorb(lhs, weights, calleeOf(weights));
    if (scores)
      joined.absorb(llvm::find(joined.inputs, scores) - joined.inputs.begin(),
                    producerOf(scores), calleeOf(producerOf(scores)));
    std::optional<Attention> attention =
        Attention::match(*joined.kernel, ranges);
    if (!attention || !isWorthwhile(*attention, ranges))
      return false;
    replace(call, joined, "attention");
    return true;
  };
  if (isProduct(weights))
    return tryJoining(nullptr);
  return llvm::any_of(weights.getInputs(), [&](Value input) {
    return isProduct(soleProducerOf(input)) && tryJoining(input);
  });
}

} // namespace plait::cpu
