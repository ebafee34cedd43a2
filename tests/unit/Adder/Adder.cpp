#include "Adder.h"

#include "Kernels/Emit/Elements.h"
#include "Kernels/Emit/Generate.h"
#include "Kernels/Transforms/Passes.h"
#include "Plan/IR/Plan.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace plait::kernels;
using namespace plait::stablehlo;

#include "Adder/Dialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "Adder/Attrs.h.inc"

#include "Adder/Dialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "Adder/Attrs.cpp.inc"

namespace plait::adder {
namespace {

LogicalResult addTheNegative(SubtractOp op, PatternRewriter &rewriter) {
  Value negative = NegOp::create(rewriter, op.getLoc(), op->getResultTypes(),
                                 ValueRange(op->getOperand(1)));
  rewriter.replaceOpWithNewOp<AddOp>(op, op->getResultTypes(),
                                     ValueRange{op->getOperand(0), negative});
  return success();
}

void emitLoop(ImplicitLocOpBuilder &b, func::FuncOp kernel,
              const NativeFunction &function) {
  Elements elements(b, kernel, function.buffers, function.sizes,
                    function.scratch, {});
  elements.nest().loop(domainOf(rootOf(kernel))[0], {},
                       [&](const Size &index, const Values &) {
                         elements.storeResults(index);
                         return Values();
                       });
}

struct GeneratePass : PassWrapper<GeneratePass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(GeneratePass)
  void runOnOperation() override { generateKernels(getOperation(), emitLoop); }
};

} // namespace

void AdderDialect::initialize() { addAttributes<BackendAttr>(); }

bool BackendAttr::accepts(plan::InputKind kind) const {
  return kind == plan::InputKind::StableHLO;
}

StringRef BackendAttr::findObstacle(Operation *op, const Ranges &) const {
  bool isSum = isa<AddOp, NegOp>(op) && shapeOf(op->getResult(0)).size() == 1 &&
               getElementTypeOrSelf(op->getResult(0)).isF32();
  return isSum ? "" : "it is no sum of vectors of f32";
}

void BackendAttr::addRewrites(RewritePatternSet &patterns) const {
  patterns.add(addTheNegative);
}

double BackendAttr::getCost(Operation *, const Ranges &) const { return 0; }

bool BackendAttr::isRecomputable(Operation *) const { return false; }

void BackendAttr::addPasses(plan::Phase phase, OpPassManager &passes) const {
  if (phase == plan::Phase::Fuse)
    passes.addPass(createFusePass({.prefix = "adder_"}));
  if (phase == plan::Phase::Generate)
    passes.addPass(std::make_unique<GeneratePass>());
}

constinit const plan::BackendEntry kEntry = {
    "adder", [](DialectRegistry &registry) { registry.insert<AdderDialect>(); },
    [] {},
    [](const plan::BackendOptions &) { return std::string("#adder.backend"); }};

} // namespace plait::adder
