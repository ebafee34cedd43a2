#include "Sizes/Maximum.h"
#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/Shapes/Bindings.h"
#include "StableHLO/Shapes/Passes.h"
#include "StableHLO/Shapes/Scopes.h"
#include "StableHLO/Shapes/Solution.h"
#include "StableHLO/Shapes/StaticTwins.h"
#include "format/CallingConvention.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_INFERSIZESPASS
#include "StableHLO/Shapes/Passes.h.inc"

static bool isSpent(Operation *op) {
  auto call = dyn_cast<CustomCallOp>(op);
  return isOpTriviallyDead(op) ||
         (call && (call.getCallTargetName() == kShapeAssertion ||
                   call.getCallTargetName() == kNameSize));
}

static void checkWhileRunning(CustomCallOp assertion, StringRef message) {
  Builder builder(assertion);
  assertion.setCallTargetName(format::kCheck);
  assertion.setBackendConfigAttr(builder.getStringAttr(message));
  assertion.setHasSideEffect(true);
  assertion->setAttr(kHandled, builder.getUnitAttr());
}

/// The value of the op's result, if that is a scalar that follows from sizes.
static std::optional<Size> sizeComputedBy(Operation *op,
                                          const KnownValues &known) {
  if (op->getNumResults() != 1 || op->getNumRegions() > 0 ||
      isa<ConstantOp, SizeOp>(op))
    return std::nullopt;
  Value result = op->getResult(0);
  auto type = cast<RankedTensorType>(result.getType());
  if (type.getRank() != 0 || known.mayWrap(result))
    return std::nullopt;
  std::optional<Size> size = known.lookup({result, 0});
  // A comparison of sizes is cheaper than its value as a size.
  if (size && !size->constant() && type.getElementType().isInteger(1))
    return std::nullopt;
  return size;
}

static void insertCasts(Operation *op, const SizeAnalysis &analysis) {
  OpBuilder builder(op);
  for (OpOperand &operand : op->getOpOperands())
    if (auto cast = analysis.operandCasts.find(&operand);
        cast != analysis.operandCasts.end())
      operand.set(
          createReshape(builder, op->getLoc(), operand.get(), cast->second));

  auto produced = analysis.producedShapes.find(op);
  if (produced == analysis.producedShapes.end())
    return;
  builder.setInsertionPointAfter(op);
  for (auto [result, shape] : llvm::zip(op->getResults(), produced->second)) {
    Value cast =
        ReshapeOp::create(builder, op->getLoc(), result.getType(), result);
    result.replaceAllUsesExcept(cast, cast.getDefiningOp());
    setShape(result, shape);
  }
}

static void rewrite(func::FuncOp function, const SizeAnalysis &analysis,
                    const VaryingSizes &varying, const Ranges &ranges) {
  for (const auto &[value, shape] : analysis.shapes)
    setShape(value, shape);

  // Users go before their operands. So the analysis still knows the operands of
  // each op, and the arithmetic on shapes is dead by the time it is reached.
  SmallVector<Operation *> ops;
  function.getBody().walk<WalkOrder::PreOrder>(
      [&](Operation *op) { ops.push_back(op); });
  IRRewriter rewriter(function);
  for (Operation *op : llvm::reverse(ops)) {
    if (auto assertion = analysis.assertionsOnData.find(op);
        assertion != analysis.assertionsOnData.end()) {
      checkWhileRunning(cast<CustomCallOp>(op), assertion->second);
    } else if (isSpent(op)) {
      op->erase();
    } else if (isBinding(op)) {
      Size symbol = *analysis.known.lookup({op->getResult(0), 0});
      cast<CustomCallOp>(op).setBackendConfigAttr(
          rewriter.getStringAttr(*symbol.symbolName()));
      rewriter.setInsertionPointAfter(op);
      op->getResult(0).replaceAllUsesWith(
          createSize(rewriter, op->getLoc(), symbol, rewriter.getI32Type()));
    } else if (std::optional<Size> size = sizeComputedBy(op, analysis.known)) {
      rewriter.setInsertionPoint(op);
      rewriter.replaceOp(op,
                         createSize(rewriter, op->getLoc(), *size,
                                    getElementTypeOrSelf(op->getResult(0))));
    } else {
      insertCasts(op, analysis);
      replaceByStaticTwin(op, analysis.known, ranges);
    }
  }
  confineLocalSizes(function, varying, ranges);
  updateSignature(function);
}

namespace {
struct InferSizesPass : impl::InferSizesPassBase<InferSizesPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }

  LogicalResult run(ModuleOp module) {
    llvm::Expected<std::vector<Bound>> parsed = parseBounds(bounds);
    if (!parsed)
      return emitError(module.getLoc(), llvm::toString(parsed.takeError()));
    // Such is a reproducer that `plait verify` has saved.
    if (!symbolsOf(module).empty())
      return parsed->empty() ? success()
                             : emitError(module.getLoc(),
                                         "the program declares the ranges "
                                         "of its sizes, so it takes no bounds");
    auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
    auto isEntry = [](func::FuncOp function) { return function.isPublic(); };
    if (llvm::count_if(functions, isEntry) != 1)
      return emitError(module.getLoc(), "expected one public function, as "
                                        "stablehlo-inline leaves it");
    func::FuncOp entry = *llvm::find_if(functions, isEntry);

    Solution solution(entry, *parsed);
    if (failed(solution.solve()))
      return failure();
    solution.declare();
    for (const Bound &bound : *parsed)
      if (bound.factors().size() > 1 && maximumOf(1, module).value == 0)
        return emitError(module.getLoc())
               << "no sizes within the other bounds give " << bound.name
               << " a value in " << bound.min << ".." << bound.max;
    rewrite(entry, *solution.analysis, solution.varying,
            solution.solver.getRanges());
    for (func::FuncOp reducer : functions)
      if (reducer != entry && reducer.symbolKnownUseEmpty(module))
        reducer.erase();
    return success();
  }
};
} // namespace

} // namespace plait::stablehlo
