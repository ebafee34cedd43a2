// A product computes the panels of its packed operand as it needs them.

#include "Backends/CPU/Transforms/Joiner.h"

#include "Backends/CPU/Schedules/Tiles.h"
#include "Kernels/Work.h"
#include "Plan/Transforms/Weights.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

void Joiner::joinPacking(plan::CallOp call, unsigned packed,
                         const Product &product) {
  // The code is repeated for several steps and panels.
  constexpr size_t kMaxOps = 32;
  plan::CallOp packing = producerOf(call.getOperand(packed));
  if (!packing)
    return;
  Block &body = calleeOf(packing).front();
  if (!llvm::all_of(body.without_terminator(), [](Operation &op) {
        return !op.hasAttr(kCachesRow) &&
               (isElementwise(&op) || costOf(&op) == 0 ||
                isa<stablehlo::PadOp>(op));
      }))
    return;
  // Each block of rows computes the panels again.
  bool widensWeights = llvm::any_of(
      body, [](Operation &op) { return op.hasAttr(plan::kAtRunTime); });
  if (!widensWeights &&
      (body.getOperations().size() > kMaxOps ||
       !isOnlyUse(call.getOperand(packed)) ||
       ranges.typicalOf(product.rows) > Tiles::kMaxRowsPerBlock))
    return;
  Joined joined(call, calleeOf(call));
  joined.absorb(packed, packing, calleeOf(packing));
  replace(call, joined, "matmul");
}

} // namespace plait::cpu
