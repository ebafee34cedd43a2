#include "Backends/CUDA/CUDA.h"

#include "Backends/CUDA/Libraries.h"
#include "Backends/CUDA/Schedules.h"
#include "Executor/IR/Executor.h"
#include "Kernels/BackendMethods.h"
#include "Kernels/Transforms/Passes.h"
#include "format/CallingConvention.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace plait::stablehlo;

#include "Backends/CUDA/Dialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "Backends/CUDA/Attrs.cpp.inc"

namespace plait::cuda {

void CUDADialect::initialize() { addAttributes<BackendAttr>(); }

bool BackendAttr::accepts(plan::InputKind kind) const {
  return kind == plan::InputKind::StableHLO;
}

plan::Space BackendAttr::getSpace() const { return plan::Space::Device; }

StringRef BackendAttr::findObstacle(Operation *op, const Ranges &ranges) const {
  // A kernel's parameters may take 32 KB, and several such ops may fuse.
  constexpr unsigned kMaxOperands = 512;
  if (!kernels::isDefined(op))
    return "no kernel computes this form of it";
  if (auto call = dyn_cast<LibraryCallOp>(op); call && !runsOnGPU(call))
    return format::moduleOf(call.getFunction()) == "lapack"
               ? "LAPACK runs on the CPU"
               : "a handler runs on the CPU";
  if (isa<SeedOp>(op))
    return "the runtime makes seeds on the CPU";
  if (op->getNumOperands() > kMaxOperands)
    return "it has over 512 operands";
  if (suitsLibrary(op, ranges))
    return "it is work for a library, which does not take this form of it";
  return "";
}

void BackendAttr::addRewrites(RewritePatternSet &patterns) const {
  addLibraryRewrites(patterns);
}

double BackendAttr::getCost(Operation *op, const Ranges &ranges) const {
  return kernels::nanosecondsOf(op, ranges,
                                {.operations = 1000, .multiplyAdds = 10'000});
}

double BackendAttr::getOverhead(Operation *op, const Ranges &ranges) const {
  constexpr double kLaunch = 4000, kSerialStep = 300;
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return kLaunch + kSerialStep * static_cast<double>(ranges.typicalOf(
                                       serialStepsOf(scatter)));
  return kernels::shareOfLaunch(op, kLaunch);
}

bool BackendAttr::isRecomputable(Operation *op) const {
  return kernels::isGenerated(op);
}

void BackendAttr::addPasses(plan::Phase phase, OpPassManager &passes) const {
  switch (phase) {
  case plan::Phase::Prepare:
    passes.addPass(kernels::createSelectTopKPass());
    passes.addPass(
        kernels::createSplitReductionsPass({.chunk = 8192, .fewResults = 512}));
    passes.addPass(createCSEPass());
    passes.addPass(kernels::createSplitPreparePass());
    return;
  case plan::Phase::Fuse:
    passes.addPass(kernels::createFormMultiplyAddsPass());
    passes.addPass(kernels::createFusePass({.prefix = "gpu_"}));
    passes.addPass(createReserveScratchPass());
    return;
  case plan::Phase::Generate:
    passes.addPass(createGeneratePass());
    passes.addPass(createCompilePass({getKeepsIR()}));
    return;
  case plan::Phase::Define:
    passes.addPass(createExpandLibrariesPass());
    return;
  }
}

constinit const plan::BackendEntry kEntry = {
    "cuda", [](DialectRegistry &registry) { registry.insert<CUDADialect>(); },
    registerCUDAPasses,
    [](const plan::BackendOptions &options) {
      return llvm::formatv("#cuda.backend<keepsIR = {0}>",
                           options.keepsDeviceIR)
          .str();
    }};

} // namespace plait::cuda
