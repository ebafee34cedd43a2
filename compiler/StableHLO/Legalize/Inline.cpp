#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/IR/Ops.h"
#include "StableHLO/Legalize/Inliner.h"
#include "StableHLO/Legalize/Passes.h"
#include "StableHLO/Shapes/KnownValues.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_INLINEPASS
#include "StableHLO/Legalize/Passes.h.inc"

static FailureOr<func::FuncOp> findEntry(ModuleOp module, StringRef requested) {
  StringRef wanted = requested.empty() ? "main" : requested;
  SmallVector<func::FuncOp> candidates;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.getName() == wanted)
      return function;
    if (function.isPublic())
      candidates.push_back(function);
  }
  if (requested.empty() && candidates.size() == 1)
    return candidates.front();

  if (candidates.empty())
    candidates = llvm::to_vector(module.getOps<func::FuncOp>());
  auto names = llvm::map_to_vector(
      candidates, [](func::FuncOp function) { return function.getName(); });
  if (names.empty())
    return emitError(module.getLoc(), "the program has no function");
  return emitError(module.getLoc())
         << "the program has no function '" << wanted
         << "'; choose the entry from " << llvm::join(names, ", ");
}

static bool isIdentity(Operation *op) {
  auto call = dyn_cast<CustomCallOp>(op);
  return isa<OptimizationBarrierOp>(op) ||
         (call &&
          llvm::is_contained<StringRef>({"Sharding", "LayoutConstraint",
                                         "annotate_device_placement",
                                         "xla.sdy.FuncResultSharding"},
                                        call.getCallTargetName()) &&
          llvm::equal(op->getOperandTypes(), op->getResultTypes()));
}

static void rewriteAsCase(IfOp op) {
  IRRewriter rewriter(op);
  Value index = ConvertOp::create(rewriter, op.getLoc(), op.getPred(),
                                  rewriter.getI32Type());
  auto branches = CaseOp::create(rewriter, op.getLoc(), op.getResultTypes(),
                                 index, /*branchesCount=*/2);
  branches.getRegion(0).takeBody(op.getFalseBranch());
  branches.getRegion(1).takeBody(op.getTrueBranch());
  rewriter.replaceOp(op, branches);
}

/// The branches for other platforms may hold calls that only those can make, so
/// they must go before anything is refused, at every level of optimization.
static void takeConstantBranches(Block &block, KnownValues &known) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (op.hasTrait<Elementwise>() || isa<ConstantOp>(op))
      known.track(&op);
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        takeConstantBranches(inner, known);
    if (auto branches = dyn_cast<CaseOp>(op); branches && !op.hasAttr(kBinds))
      if (std::optional<Size> index = known.lookup({branches.getIndex(), 0});
          index && index->constant()) {
        IRRewriter rewriter(branches);
        replaceByBranch(rewriter, branches, *index->constant());
      }
  }
}

/// Leaves `case` as the only branch, and nothing that only passes values on.
static void removeDetours(func::FuncOp function) {
  Ranges none;
  KnownValues known(none);
  takeConstantBranches(function.front(), known);
  function.walk([](Operation *op) {
    if (isIdentity(op))
      IRRewriter(op).replaceOp(op, op->getOperands());
    else if (auto branch = dyn_cast<IfOp>(op))
      rewriteAsCase(branch);
  });
}

/// Adds the functions that custom calls name in place of regions.
static LogicalResult
keepCalledComputations(func::FuncOp function, const Inliner &inliner,
                       llvm::SetVector<func::FuncOp> &kept) {
  LogicalResult result = success();
  function.walk([&](CustomCallOp call) {
    if (!call.getCalledComputationsAttr())
      return;
    for (auto name :
         call.getCalledComputations().getAsRange<FlatSymbolRefAttr>())
      if (func::FuncOp called = inliner.lookup(name.getAttr()))
        kept.insert(called);
      else
        result = call.emitOpError()
                 << "refers to " << name << ", which is not a function";
  });
  return result;
}

namespace {
struct InlinePass : impl::InlinePassBase<InlinePass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<func::FuncOp> main = findEntry(getOperation(), entry);
    if (failed(main))
      return signalPassFailure();

    Inliner inliner(getOperation());
    llvm::SetVector<func::FuncOp> kept;
    kept.insert(*main);
    for (size_t i = 0; i < kept.size(); ++i) {
      func::FuncOp function = kept[i];
      if (failed(inliner.inlineInto(function)))
        return signalPassFailure();
      function.setVisibility(i == 0 ? SymbolTable::Visibility::Public
                                    : SymbolTable::Visibility::Private);
      removeDetours(function);
      if (failed(keepCalledComputations(function, inliner, kept)))
        signalPassFailure();
    }
    for (func::FuncOp function :
         llvm::make_early_inc_range(getOperation().getOps<func::FuncOp>()))
      if (!kept.contains(function))
        function.erase();
  }
};
} // namespace

} // namespace plait::stablehlo
