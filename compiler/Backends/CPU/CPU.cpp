#include "Backends/CPU/CPU.h"

#include "Executor/IR/Executor.h"
#include "Kernels/BackendMethods.h"
#include "Kernels/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "Backends/CPU/Dialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "Backends/CPU/Attrs.cpp.inc"
#define GET_OP_CLASSES
#include "Backends/CPU/Ops.cpp.inc"

namespace plait::cpu {

void CPUDialect::initialize() {
  addAttributes<BackendAttr>();
  addOperations<MatmulOp>();
}

bool isOwnModule(Operation *module) {
  return module->hasAttrOfType<BackendAttr>(plan::kBackend);
}

LogicalResult MatmulOp::verify() {
  size_t batches = getBatchStrides().getValues().size();
  Shape result = shapeOf(getResult());
  if (result.size() != batches + getRowStrides().getValues().size() + 1 ||
      getTapCounts().getValues().size() != getTapStrides().getValues().size())
    return emitOpError("needs a stride for each batch, row and tap dimension");
  Type operand = getLhs().getType().getElementType();
  Type sum = getType().getElementType();
  if (operand != sum && !(operand.isInteger() && sum.isF32()))
    return emitOpError("cannot sum products of ") << operand << " in " << sum;
  int64_t width = panelWidth(sum);
  Shape packed(ArrayRef(result).take_front(batches));
  packed.append({ceilDiv(result.back(), width),
                 product(getTapCounts().getValues()) * getDepth(), width});
  if (shapeOf(getPacked()) != packed)
    return emitOpError("needs a packed operand of type ")
           << getTensorType(packed, operand);
  return success();
}

bool BackendAttr::accepts(plan::InputKind kind) const {
  return kind == plan::InputKind::StableHLO;
}

StringRef BackendAttr::findObstacle(Operation *op, const Ranges &) const {
  return kernels::isDefined(op) ? "" : "no kernel computes this form of it";
}

/// For a few cores with vectors.
double BackendAttr::getCost(Operation *op, const Ranges &ranges) const {
  return kernels::nanosecondsOf(op, ranges,
                                {.operations = 20, .multiplyAdds = 100});
}

bool BackendAttr::isRecomputable(Operation *op) const {
  return kernels::isGenerated(op);
}

void BackendAttr::addPasses(plan::Phase phase, OpPassManager &passes) const {
  switch (phase) {
  case plan::Phase::Prepare:
    if (getPlain())
      return;
    passes.addPass(kernels::createSliceProductsPass());
    passes.addPass(createWinogradPass());
    passes.addPass(createPackContractionsPass());
    passes.addPass(createSinkTransposesPass());
    passes.addPass(createSplitDepthPass());
    passes.addPass(createSplitBandsPass());
    passes.addPass(kernels::createSelectTopKPass());
    passes.addPass(kernels::createSplitReductionsPass());
    passes.addPass(createSplitComponentsPass());
    passes.addPass(createSplitScattersPass());
    passes.addPass(createCSEPass());
    passes.addPass(kernels::createSplitPreparePass());
    return;
  case plan::Phase::Fuse:
    if (!getPlain()) {
      passes.addPass(createJoinReductionsPass());
      passes.addPass(kernels::createFormMultiplyAddsPass());
    }
    passes.addPass(
        kernels::createFusePass({.separate = getPlain(), .prefix = ""}));
    return;
  case plan::Phase::Generate:
    passes.addPass(createGeneratePass({getPlain()}));
    return;
  case plan::Phase::Define:
    passes.addPass(createExpandMatmulsPass());
    return;
  }
}

constinit const plan::BackendEntry kEntry = {
    "cpu", [](DialectRegistry &registry) { registry.insert<CPUDialect>(); },
    registerCPUPasses,
    [](const plan::BackendOptions &options) {
      return llvm::formatv("#cpu.backend<plain = {0}>", options.plain).str();
    }};

} // namespace plait::cpu
