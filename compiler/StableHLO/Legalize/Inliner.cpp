#include "StableHLO/Legalize/Inliner.h"

#include "StableHLO/Builders/ShapeOperands.h"
#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/IR/Limits.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace plait::stablehlo {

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

Inliner::Inliner(ModuleOp module) : functions(module) {
  module.walk([](CompositeOp composite) {
    for (Region &region : composite->getRegions()) {
      region.dropAllReferences();
      region.getBlocks().clear();
    }
  });
}

LogicalResult Inliner::inlineInto(func::FuncOp root) {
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

FailureOr<Inliner::Measures> Inliner::measure(func::FuncOp function,
                                              Location site, uint64_t callers) {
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

LogicalResult Inliner::add(Region &region, uint64_t bodyDepth, uint64_t callers,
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

void Inliner::inlineCall(Operation *call, bool isInRoot) {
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

} // namespace plait::stablehlo
