#include "Backends/TensorRT/TensorRT.h"

#include "Backends/TensorRT/Convert/Converter.h"
#include "Kernels/BackendMethods.h"
#include "format/Devices.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace plait::tensorrt {

bool BackendAttr::accepts(plan::InputKind) const { return true; }

plan::Space BackendAttr::getSpace() const { return plan::Space::Device; }

int64_t BackendAttr::getAlignment() const { return format::kNetworkAlignment; }

StringRef BackendAttr::findObstacle(Operation *op, const Ranges &ranges) const {
  return tensorrt::findObstacle(op, ranges);
}

/// A little less than the CUDA backend's, since TensorRT tunes its kernels.
double BackendAttr::getCost(Operation *op, const Ranges &ranges) const {
  return kernels::nanosecondsOf(op, ranges,
                                {.operations = 1200, .multiplyAdds = 15'000});
}

double BackendAttr::getOverhead(Operation *op, const Ranges &) const {
  return kernels::shareOfLaunch(op, /*launch=*/3000);
}

/// For setting an engine's shapes and addresses.
double BackendAttr::getClusterOverhead() const { return 10'000; }

bool BackendAttr::isRecomputable(Operation *op) const {
  return kernels::isGenerated(op) || isa<ConstantOp>(op);
}

/// The whole cluster is one kernel. It stays StableHLO until it is generated,
/// so `explain` and `verify` see it as any other.
SymbolOpInterface BackendAttr::outline(plan::ClosedClusterOp &cluster,
                                       SymbolTable &module) const {
  return kernels::outlineAsKernel(cluster, module, "network");
}

void BackendAttr::addPasses(plan::Phase phase, OpPassManager &passes) const {
  if (phase != plan::Phase::Generate)
    return;
  passes.addPass(createConvertPass({getPrecision().str()}));
  passes.addPass(createExportPass({getPrecision() != "exact", getWorkspace()}));
}

constinit const plan::BackendEntry kEntry = {
    "tensorrt",
    [](DialectRegistry &registry) { registry.insert<TensorRTDialect>(); },
    registerTensorRTPasses,
    [](const plan::BackendOptions &options) {
      return llvm::formatv(
                 "#tensorrt.backend<precision = \"{0}\", workspace = {1}>",
                 options.precision, options.workspaceBytes)
          .str();
    }};

} // namespace plait::tensorrt
