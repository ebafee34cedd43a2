#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Expand/Passes.h"
#include "StableHLO/IR/CustomCalls.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_ORDEREFFECTSPASS
#define GEN_PASS_DEF_DROPORDERINGPASS
#include "StableHLO/Expand/Passes.h.inc"

/// Marks the result of the entry that only keeps side effects alive.
constexpr StringLiteral kOrdering = "plait.ordering";

static void append(Operation *op, Value operand) {
  op->insertOperands(op->getNumOperands(), operand);
}

/// A condition cannot hand a token on. So it runs before the loop and at the
/// end of each trip, and the loop carries its answer.
static void rotate(WhileOp loop) {
  Block &condition = loop.getCond().front(), &body = loop.getBody().front();
  for (Operation *point : {loop.getOperation(), body.getTerminator()}) {
    OpBuilder builder(point);
    append(point, inlineBody(builder, condition, point->getOperands()).front());
  }
  Type answer = loop.getOperands().back().getType();
  body.addArgument(answer, loop.getLoc());
  condition.getTerminator()->setOperand(
      0, condition.addArgument(answer, loop.getLoc()));
  while (Operation *last = condition.getTerminator()->getPrevNode())
    last->erase();
  appendResults(loop, answer);
}

static Value thread(Block &block, Value token);

static bool threadThrough(Region &region, Value token) {
  token = thread(region.front(), token);
  if (token)
    append(region.front().getTerminator(), token);
  return token != nullptr;
}

/// Gives the token after the block's side effects, or null after an error.
static Value thread(Block &block, Value token) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!holdsEffect(&op))
      continue;
    if (op.removeAttr(kHasEffect)) {
      op.getOpOperands().back().set(token);
      token = op.getResults().back();
      continue;
    }
    if (auto loop = dyn_cast<WhileOp>(op)) {
      append(loop, token);
      loop.getCond().addArgument(token.getType(), op.getLoc());
      if (!threadThrough(loop.getBody(), loop.getBody().addArgument(
                                             token.getType(), op.getLoc())))
        return nullptr;
    } else if (!isa<CaseOp>(op)) {
      emitError(op.getLoc())
          << "the body of " << op.getName() << " cannot have a side effect";
      return nullptr;
    } else if (!llvm::all_of(op.getRegions(), [&](Region &branch) {
                 return threadThrough(branch, token);
               })) {
      return nullptr;
    }
    token = appendResults(&op, token.getType())->getResults().back();
  }
  return token;
}

static LogicalResult order(func::FuncOp function) {
  function.walk([](WhileOp loop) {
    if (llvm::any_of(loop.getCond().front(),
                     [](Operation &op) { return holdsEffect(&op); }))
      rotate(loop);
  });
  auto builder = OpBuilder::atBlockBegin(&function.front());
  Value token = thread(function.front(), createZero(builder, function.getLoc(),
                                                    builder.getI1Type()));
  if (!token)
    return failure();
  append(function.front().getTerminator(), token);
  return function.insertResult(
      function.getNumResults(), token.getType(),
      builder.getDictionaryAttr({{kOrdering, builder.getUnitAttr()}}));
}

namespace {
struct OrderEffectsPass : impl::OrderEffectsPassBase<OrderEffectsPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (holdsEffect(function) && failed(order(function)))
        return signalPassFailure();
  }
};

struct DropOrderingPass : impl::DropOrderingPassBase<DropOrderingPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      unsigned count = function.getNumResults();
      if (count == 0 || !function.getResultAttr(count - 1, kOrdering))
        continue;
      function.front().getTerminator()->eraseOperand(count - 1);
      if (failed(function.eraseResult(count - 1)))
        signalPassFailure();
    }
  }
};
} // namespace

} // namespace plait::stablehlo
