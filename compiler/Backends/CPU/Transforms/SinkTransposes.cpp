#include "Backends/CPU/CPU.h"

#include "Kernels/Combiners.h"
#include "StableHLO/Builders/Dimensions.h"
#include "StableHLO/Builders/Rewriting.h"
#include "Support/Dataflow.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::cpu {

#define GEN_PASS_DEF_SINKTRANSPOSESPASS
#include "Backends/CPU/Passes.h.inc"

namespace {

/// Whether `op` takes a product's columns away from the last dimension.
bool movesColumns(TransposeOp op) {
  Value source = op.getOperand();
  while (isa_and_nonnull<ConvertOp, ReshapeOp>(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  ArrayRef<int64_t> order = op.getPermutation();
  return (source.getDefiningOp<MatmulOp>() || op->hasAttr(kRestoresLayout)) &&
         !order.empty() && order.back() != op.getType().getRank() - 1;
}

/// Folds with a transpose that makes `value`.
Value transpose(OpBuilder &builder, Value value, ArrayRef<int64_t> order) {
  auto [source, combined] = foldTranspose(value, order);
  return createTranspose(builder, source.getLoc(), source, combined);
}

/// Rewrites the attributes of `op` for dimensions in the given order, if it is
/// an op that can work in any.
bool reorderAttributes(Operation *op, ArrayRef<int64_t> order) {
  MLIRContext *context = op->getContext();
  auto reorder = [&](const Shape &sizes) {
    return getSizeListAttr(context, pick(sizes, order));
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](ConcatenateOp op) {
        op.setDimension(llvm::find(order, op.getDimension()) - order.begin());
        return true;
      })
      .Case([&](PadOp op) {
        op.setEdgePaddingLowAttr(reorder(op.getEdgePaddingLow()));
        op.setEdgePaddingHighAttr(reorder(op.getEdgePaddingHigh()));
        op.setInteriorPaddingAttr(reorder(op.getInteriorPadding()));
        return true;
      })
      .Case([&](ReduceWindowOp op) {
        // Other bodies may depend on the order of the window's elements.
        if (op.getNumResults() != 1 || !kernels::commutativeCombinerOf(op))
          return false;
        Window window = op.getWindow();
        op.setWindowDimensions(applyPermutation(window.sizes, order));
        op.setWindowStrides(applyPermutation(window.strides, order));
        op.setWindowDilations(applyPermutation(window.windowDilations, order));
        op.removePaddingAttr();
        op.removeBaseDilationsAttr();
        return true;
      })
      .Default(kernels::isElementwise);
}

/// Makes `op` work on what `after` transposes, and transposes its result
/// instead.
TransposeOp sinkBelow(Operation *op, TransposeOp after) {
  SmallVector<int64_t> inverse =
      invertPermutationVector(after.getPermutation());
  if (!reorderAttributes(op, inverse))
    return nullptr;
  OpBuilder builder(op);
  for (OpOperand &use : op->getOpOperands())
    if (!shapeOf(use.get()).empty())
      use.set(transpose(builder, use.get(), inverse));
  Value result = op->getResult(0);
  setShape(result, pick(shapeOf(result), inverse));
  builder.setInsertionPointAfter(op);
  auto sunk = TransposeOp::create(builder, op->getLoc(), result,
                                  after.getPermutation());
  result.replaceAllUsesExcept(sunk, sunk);
  return sunk;
}

struct SinkTransposesPass : impl::SinkTransposesPassBase<SinkTransposesPass> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) { ops.push_back(op); });
    DenseSet<Operation *> sinking;
    for (Operation *op : ops) {
      auto own = dyn_cast<TransposeOp>(op);
      auto source = llvm::find_if(op->getOperands(), [&](Value operand) {
        return sinking.contains(operand.getDefiningOp());
      });
      if (source == op->operand_end()) {
        if (own && movesColumns(own))
          sinking.insert(own);
      } else if (own) {
        OpBuilder builder(own);
        own.replaceAllUsesWith(
            transpose(builder, own.getOperand(), own.getPermutation()));
      } else if (TransposeOp sunk =
                     sinkBelow(op, (*source).getDefiningOp<TransposeOp>())) {
        sinking.insert(sunk);
      }
    }
    eraseDeadOps(getOperation()->getRegion(0));
  }
};

} // namespace
} // namespace plait::cpu
