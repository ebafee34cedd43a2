#include "Backends/CPU/CPU.h"

#include "Kernels/Combiners.h"
#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Tensor.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::cpu {

#define GEN_PASS_DEF_SPLITCOMPONENTSPASS
#include "Backends/CPU/Passes.h.inc"

namespace {

constexpr int64_t kMaxComponents = 4;
/// Fewer terms do not repay the pass that joins the components again.
constexpr int64_t kMinTerms = 32;

void split(ReduceOp op, const Ranges &ranges) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Tensor input(b, op.getInputs().front());
  Shape shape = input.shape();
  int64_t last = std::ssize(shape) - 1;
  if (op.getNumResults() != 1 || !kernels::commutativeCombinerOf(op) ||
      shapeOf(op.getResult(0)).size() < 2 ||
      llvm::is_contained(op.getDimensions(), last))
    return;
  int64_t count = shape.back().constant().value_or(0);
  Size terms = product(kernels::reducedExtents(op));
  if (count < 2 || count > kMaxComponents ||
      ranges.rangeOf(terms).max < kMinTerms)
    return;

  SmallVector<Value> components, initials(count, op.getInitValues().front());
  for (int64_t component : llvm::seq(count))
    components.push_back(input.slice(last, component, 1));
  Shape part = shapeOf(op.getResult(0));
  part.back() = 1;
  Type element = getElementTypeOrSelf(op.getResult(0));
  auto all = ReduceOp::create(
      b, SmallVector<Type>(count, getTensorType(part, element)), components,
      initials, op.getDimensions());
  Block &body = op.getBody().front();
  buildBody(b, all.getBody(),
            SmallVector<Type>(2 * count, body.getArgument(0).getType()),
            [&](ValueRange x) {
              SmallVector<Value> results;
              for (int64_t i : llvm::seq(count))
                results.append(inlineBody(b, body, {x[i], x[count + i]}));
              return results;
            });
  op.getResult(0).replaceAllUsesWith(ConcatenateOp::create(
      b, op.getResult(0).getType(), all.getResults(), std::ssize(part) - 1));
  op->erase();
}

struct SplitComponentsPass
    : impl::SplitComponentsPassBase<SplitComponentsPass> {
  void runOnOperation() override {
    Ranges ranges = rangesOf(getOperation());
    getOperation()->walk([&](ReduceOp op) { split(op, ranges); });
  }
};

} // namespace
} // namespace plait::cpu
