#include "StableHLO/Expand/Passes.h"
#include "StableHLO/IR/Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_CONTROLFLOWTOSCFPASS
#include "StableHLO/Expand/Passes.h.inc"

static Value readScalar(OpBuilder &builder, Location location, Value tensor) {
  return tensor::ExtractOp::create(builder, location, tensor, ValueRange());
}

static void moveAndYield(RewriterBase &rewriter, Region &from, Region &to) {
  to.takeBody(from);
  Operation *terminator = to.front().getTerminator();
  rewriter.setInsertionPoint(terminator);
  rewriter.replaceOpWithNewOp<scf::YieldOp>(terminator,
                                            terminator->getOperands());
}

static void convert(WhileOp op) {
  IRRewriter rewriter(op);
  auto loop = scf::WhileOp::create(rewriter, op.getLoc(), op.getResultTypes(),
                                   op->getOperands());
  moveAndYield(rewriter, op.getBody(), loop.getAfter());

  loop.getBefore().takeBody(op.getCond());
  Operation *terminator = loop.getBeforeBody()->getTerminator();
  rewriter.setInsertionPoint(terminator);
  Value goOn = readScalar(rewriter, op.getLoc(), terminator->getOperand(0));
  rewriter.replaceOpWithNewOp<scf::ConditionOp>(terminator, goOn,
                                                loop.getBeforeArguments());
  rewriter.replaceOp(op, loop);
}

static void convert(CaseOp op) {
  IRRewriter rewriter(op);
  Location location = op.getLoc();
  Value index =
      arith::IndexCastOp::create(rewriter, location, rewriter.getIndexType(),
                                 readScalar(rewriter, location, op.getIndex()));
  auto cases = llvm::to_vector(llvm::seq<int64_t>(op.getNumRegions() - 1));
  auto branches = scf::IndexSwitchOp::create(
      rewriter, location, op.getResultTypes(), index, cases, cases.size());
  branches->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  for (auto [from, to] : llvm::zip(op.getBranches(), branches.getCaseRegions()))
    moveAndYield(rewriter, from, to);
  moveAndYield(rewriter, op.getBranches().back(), branches.getDefaultRegion());
  rewriter.replaceOp(op, branches);
}

namespace {
struct ControlFlowToSCFPass
    : impl::ControlFlowToSCFPassBase<ControlFlowToSCFPass> {
  void runOnOperation() override {
    SmallVector<Operation *> steered;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op->hasAttr(kWhole))
        return WalkResult::skip();
      if (isa<CaseOp, WhileOp>(op))
        steered.push_back(op);
      return WalkResult::advance();
    });
    for (Operation *op : llvm::reverse(steered))
      if (auto loop = dyn_cast<WhileOp>(op))
        convert(loop);
      else
        convert(cast<CaseOp>(op));
  }
};
} // namespace

} // namespace plait::stablehlo
