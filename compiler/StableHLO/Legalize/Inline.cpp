#include "StableHLO/Builders/ShapeOperands.h"
#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/IR/Limits.h"
#include "StableHLO/IR/Ops.h"
#include "StableHLO/Legalize/Passes.h"
#include "StableHLO/Shapes/KnownValues.h"
#include "StableHLO/Simplify/Simplify.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_INLINEPASS
#include "StableHLO/Legalize/Passes.h.inc"

static FailureOr<func::FuncOp> findEntry(ModuleOp module, StringRef requested) {
  SmallVector<func::FuncOp> candidates;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.getName() == (requested.empty() ? "main" : requested))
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
         << "the program has no function '"
         << (requested.empty() ? "main" : requested)
         << "'; choose the entry from " << llvm::join(names, ", ");
}

static StringAttr calleeOf(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return call.getCalleeAttr().getAttr();
  if (auto composite = dyn_cast<CompositeOp>(op))
    return composite.getDecompositionAttr().getAttr();
  return {};
}

/// Some producers end a function in `stablehlo.return`, which nothing verifies.
static LogicalResult checkBody(func::FuncOp function, Location use) {
  auto refuse = [&](StringRef problem) -> LogicalResult {
    return emitError(use) << "the function '" << function.getName() << "' "
                          << problem;
  };
  if (!function.getBody().hasOneBlock())
    return refuse(function.isExternal() ? "has no body"
                                        : "has more than one block");
  Operation *last = function.front().getTerminator();
  if (!isa<func::ReturnOp, ReturnOp>(last) ||
      !llvm::equal(last->getOperandTypes(), function.getResultTypes()))
    return refuse("must end by returning values of its result types");
  if (isa<ReturnOp>(last))
    IRRewriter(last).replaceOpWithNewOp<func::ReturnOp>(last,
                                                        last->getOperands());
  return success();
}

static void keepSymbolNames(Operation *call, func::FuncOp callee) {
  ImplicitLocOpBuilder builder(call->getLoc(), call);
  for (auto [i, operand] : llvm::enumerate(call->getOperands()))
    if (auto name =
            callee.getArgAttrOfType<StringAttr>(i, "jax.global_constant"))
      createSizeCall(builder, kNameSize, operand).setBackendConfigAttr(name);
}

namespace {
/// Copies each op once. MLIR's inliner splits the caller's block at each call,
/// which takes quadratic time.
class Inliner {
public:
  explicit Inliner(ModuleOp module) : functions(module) {
    // A composite's regions are for compilers that know it by name.
    module.walk([](CompositeOp composite) {
      for (Region &region : composite->getRegions()) {
        region.dropAllReferences();
        region.getBlocks().clear();
      }
    });
  }

  LogicalResult inlineInto(func::FuncOp root) {
    if (failed(measure(root, root.getLoc(), /*callers=*/0)))
      return failure();
    root.walk([&](Operation *op) {
      if (calleeOf(op))
        pending.emplace_back(op, /*isInRoot=*/true);
    });
    while (!pending.empty()) {
      auto [call, isInRoot] = pending.pop_back_val();
      inlineCall(call, isInRoot);
    }
    return success();
  }

  func::FuncOp lookup(StringAttr name) const {
    return functions.lookup<func::FuncOp>(name);
  }

private:
  /// Of a function with its calls inlined.
  struct Measures {
    uint64_t ops = 0, bodyDepth = 0, callDepth = 0;
  };

  /// Refuses what cannot be inlined, before anything is copied.
  FailureOr<Measures> measure(func::FuncOp function, Location site,
                              uint64_t callers) {
    auto [known, isNew] = measured.try_emplace(function);
    if (!isNew && !known->second)
      return emitError(site) << "the function '" << function.getName()
                             << "' is recursive, which is not supported";
    Measures all = known->second.value_or(Measures());
    if (callers + all.callDepth > limits::kCallDepth)
      return emitError(site) << "calls nest more than the limit of "
                             << limits::kCallDepth << " deep";
    if (isNew && (failed(checkBody(function, site)) ||
                  failed(add(function.getBody(), 0, callers, all))))
      return failure();
    return *(measured[function] = all);
  }

  LogicalResult add(Region &region, uint64_t bodyDepth, uint64_t callers,
                    Measures &all) {
    for (Operation &op : region.getOps()) {
      Measures inner;
      if (StringAttr callee = calleeOf(&op)) {
        auto called = measure(lookup(callee), op.getLoc(), callers + 1);
        if (failed(called))
          return failure();
        inner = *called;
        all.callDepth = std::max(all.callDepth, inner.callDepth + 1);
      }
      all.ops += inner.ops + 1;
      all.bodyDepth = std::max(all.bodyDepth, bodyDepth + inner.bodyDepth);
      if (all.ops > limits::kOps)
        return emitError(op.getLoc())
               << "with its calls inlined, the program has more than the "
                  "limit of "
               << limits::kOps << " ops";
      if (all.bodyDepth > limits::kBodyDepth)
        return emitError(op.getLoc(), limits::explainBodyDepth());
      for (Region &body : op.getRegions())
        if (failed(add(body, bodyDepth + 1, callers, all)))
          return failure();
    }
    return success();
  }

  void inlineCall(Operation *call, bool isInRoot) {
    Location site = call->getLoc();
    func::FuncOp callee = lookup(calleeOf(call));
    // Deeper functions may come from other exports, with symbols of their own.
    if (isInRoot)
      keepSymbolNames(call, callee);

    OpBuilder builder(call);
    IRMapping mapping;
    Block &body = callee.front();
    mapping.map(body.getArguments(), call->getOperands());
    for (Operation &op : body.without_terminator())
      builder.clone(op, mapping)->walk([&](Operation *copy) {
        copy->setLoc(CallSiteLoc::get(copy->getLoc(), site));
        if (calleeOf(copy))
          pending.emplace_back(copy, /*isInRoot=*/false);
      });
    for (auto [result, value] :
         llvm::zip(call->getResults(), body.getTerminator()->getOperands()))
      result.replaceAllUsesWith(mapping.lookup(value));
    call->erase();
  }

  SymbolTable functions;
  /// Empty while the function is being measured.
  DenseMap<func::FuncOp, std::optional<Measures>> measured;
  /// Each call that is still to be inlined, and whether the root had it.
  SmallVector<std::pair<Operation *, bool>> pending;
};
} // namespace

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
      Ranges none;
      KnownValues known(none);
      takeConstantBranches(function.front(), known);
      function.walk([&](Operation *op) {
        if (isIdentity(op)) {
          IRRewriter(op).replaceOp(op, op->getOperands());
        } else if (auto branch = dyn_cast<IfOp>(op)) {
          rewriteAsCase(branch);
        } else if (auto call = dyn_cast<CustomCallOp>(op);
                   call && call.getCalledComputationsAttr()) {
          for (auto name :
               call.getCalledComputations().getAsRange<FlatSymbolRefAttr>()) {
            if (func::FuncOp called = inliner.lookup(name.getAttr())) {
              kept.insert(called);
              continue;
            }
            call.emitOpError()
                << "refers to " << name << ", which is not a function";
            signalPassFailure();
          }
        }
      });
    }
    for (func::FuncOp function :
         llvm::make_early_inc_range(getOperation().getOps<func::FuncOp>()))
      if (!kept.contains(function))
        function.erase();
  }
};
} // namespace

} // namespace plait::stablehlo
