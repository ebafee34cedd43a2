#include "StableHLO/Builders/Builders.h"
#include "StableHLO/Simplify/Passes.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_TRANSPOSEINVARIANTSPASS
#include "StableHLO/Simplify/Passes.h.inc"

namespace {

/// Longer rows fill vectors well enough.
constexpr int64_t kMaxRow = 31, kMinRows = 32;

/// The outermost loop around `user` that does not change `value`, or null.
Operation *loopWithout(Value value, Operation *user) {
  Operation *outermost = nullptr;
  for (Operation *op = user->getParentOp();
       op != value.getParentBlock()->getParentOp(); op = op->getParentOp())
    if (isa<WhileOp>(op))
      outermost = op;
  return outermost;
}

struct TransposeInvariantsPass
    : impl::TransposeInvariantsPassBase<TransposeInvariantsPass> {
  void runOnOperation() override {
    Ranges ranges = rangesOf(getOperation());
    DenseMap<std::pair<Value, Operation *>, Value> transposed;
    getOperation()->walk([&](DotGeneralOp op) {
      DotDimensionNumbersAttr roles = op.getDotDimensionNumbers();
      unsigned side = op.getLhs().getType().getRank() == 2 ? 0 : 1;
      Value matrix = op->getOperand(side);
      Shape shape = shapeOf(matrix);
      Operation *loop = loopWithout(matrix, op);
      if (!loop || shape.size() != 2 ||
          shapeOf(op->getOperand(1 - side)).size() != 1 ||
          roles.getLhsContractingDimensions().size() != 1 ||
          !ranges.provesAtMost(shape[1], kMaxRow) ||
          ranges.typicalOf(shape[0]) < kMinRows)
        return;
      Value &columns = transposed[{matrix, loop}];
      OpBuilder builder(loop);
      if (!columns)
        columns = createTranspose(builder, op.getLoc(), matrix, {1, 0});
      op->setOperand(side, columns);
      std::array contracted = {roles.getLhsContractingDimensions()[0],
                               roles.getRhsContractingDimensions()[0]};
      contracted[side] = 1 - contracted[side];
      op.setDotDimensionNumbersAttr(DotDimensionNumbersAttr::get(
          &getContext(), {}, {}, contracted[0], contracted[1]));
    });
  }
};

} // namespace
} // namespace plait::stablehlo
