#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Tensor.h"
#include "StableHLO/Expand/Passes.h"
#include "StableHLO/Shapes/CustomCalls.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDCUSTOMCALLSPASS
#define GEN_PASS_DEF_DROPORDERINGPASS
#include "StableHLO/Expand/Passes.h.inc"

/// Marks the result of the entry that only keeps side effects alive.
constexpr StringLiteral kOrdering = "plait.ordering";

static bool hasSideEffect(Operation *op) {
  return op
      ->walk([](CustomCallOp call) {
        return WalkResult(failure(isHandled(call) && call.getHasSideEffect()));
      })
      .wasInterrupted();
}

static Value createToken(OpBuilder &builder, Location location) {
  return createZero(builder, location, builder.getI1Type());
}

static StringAttr configurationOf(CustomCallOp call) {
  Attribute config = call->getAttr("mhlo.backend_config");
  config = config ? config : call.getBackendConfigAttr();
  if (auto text = dyn_cast_or_null<StringAttr>(config))
    return text;
  return StringAttr::get(call.getContext(),
                         config ? llvm::formatv("{0}", config).str() : "");
}

/// A copy of a loop or a branch, with its regions, and one more result.
static Operation *widen(Operation *op, ValueRange operands, Type result) {
  OperationState state(op->getLoc(), op->getName(), operands,
                       op->getResultTypes(), op->getAttrs());
  state.addTypes(result);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  IRRewriter rewriter(op);
  Operation *wide = rewriter.create(state);
  rewriter.replaceOp(op, wide->getResults().drop_back());
  return wide;
}

static void append(Operation *op, Value operand) {
  op->insertOperands(op->getNumOperands(), operand);
}

/// A condition cannot hand a token on. So it runs before the loop and at the
/// end of each trip, and the loop carries its answer.
static WhileOp rotate(WhileOp loop) {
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
  return cast<WhileOp>(widen(loop, loop.getOperands(), answer));
}

namespace {
class Expander {
public:
  /// Gives the token after the block's side effects, or null after an error.
  Value thread(Block &block, Value token);
  /// Gives the token after the call.
  Value expand(CustomCallOp call, Value token);

  /// What the file says of each call: its name, configuration and type.
  SetVector<Attribute> table;

private:
  bool threadThrough(Region &region, Value token);
};

Value Expander::expand(CustomCallOp call, Value token) {
  IRRewriter rewriter(call);
  SmallVector<Value> operands =
      call.getOperands().drop_back(countShapeOperands(call));
  SmallVector<Type> types(call.getResultTypes());
  Attribute entry = rewriter.getArrayAttr(
      {call.getCallTargetNameAttr(), configurationOf(call),
       TypeAttr::get(
           rewriter.getFunctionType(ValueRange(operands).getTypes(), types))});
  table.insert(entry);

  operands.push_back(token);
  types.push_back(token.getType());
  auto library =
      LibraryCallOp::create(rewriter, call.getLoc(), types, kCallHandler,
                            operands, llvm::find(table, entry) - table.begin());
  rewriter.replaceOp(call, library.getResults().drop_back());
  return library.getResults().back();
}

bool Expander::threadThrough(Region &region, Value token) {
  token = thread(region.front(), token);
  if (token)
    append(region.front().getTerminator(), token);
  return token != nullptr;
}

Value Expander::thread(Block &block, Value token) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!hasSideEffect(&op))
      continue;
    if (auto call = dyn_cast<CustomCallOp>(op)) {
      token = expand(call, token);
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
    token = widen(&op, op.getOperands(), token.getType())->getResults().back();
  }
  return token;
}

struct ExpandCustomCallsPass
    : impl::ExpandCustomCallsPassBase<ExpandCustomCallsPass> {
  void runOnOperation() override {
    Expander expander;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      function.walk([](WhileOp loop) {
        if (llvm::any_of(loop.getCond().front(),
                         [](Operation &op) { return hasSideEffect(&op); }))
          rotate(loop);
      });
      if (hasSideEffect(function) && failed(order(function, expander)))
        return signalPassFailure();
      function.walk([&](CustomCallOp call) {
        if (OpBuilder builder(call); isHandled(call))
          expander.expand(call, createToken(builder, call.getLoc()));
      });
    }
    if (!expander.table.empty())
      getOperation()->setAttr(
          kCustomCalls,
          ArrayAttr::get(&getContext(), expander.table.getArrayRef()));
  }

  static LogicalResult order(func::FuncOp function, Expander &expander) {
    auto builder = OpBuilder::atBlockBegin(&function.front());
    Value token = expander.thread(function.front(),
                                  createToken(builder, function.getLoc()));
    if (!token)
      return failure();
    append(function.front().getTerminator(), token);
    return function.insertResult(
        function.getNumResults(), token.getType(),
        builder.getDictionaryAttr({{kOrdering, builder.getUnitAttr()}}));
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
