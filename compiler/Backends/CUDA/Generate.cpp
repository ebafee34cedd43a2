#include "Backends/CUDA/CUDA.h"

#include "Backends/CUDA/Schedules.h"
#include "Kernels/Emit/Generate.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cuda {

#define GEN_PASS_DEF_GENERATEPASS
#include "Backends/CUDA/Passes.h.inc"

namespace {

void emitKernel(Launcher &launcher) {
  Operation *root = rootOf(launcher.kernel);
  if (product(domainOf(root)) == 0)
    return;
  if (auto scatter = dyn_cast<stablehlo::ScatterOp>(root))
    emitScatterKernel(launcher, scatter);
  else if (auto scan = dyn_cast<stablehlo::ScanOp>(root))
    emitScanKernel(launcher, scan);
  else if (auto sort = dyn_cast<stablehlo::SortOp>(root))
    emitSortKernel(launcher, sort);
  else if (!tryTransposeKernel(launcher))
    emitLoopKernel(launcher);
}

struct GeneratePass : impl::GeneratePassBase<GeneratePass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto device = ModuleOp::create(module.getLoc(), kDeviceModule);
    module.push_back(device);
    int64_t count = 0;
    generateKernels(module, [&](ImplicitLocOpBuilder &b, func::FuncOp kernel,
                                const NativeFunction &function) {
      Launcher launcher(b, kernel, function, device, count);
      emitKernel(launcher);
    });
  }
};

} // namespace
} // namespace plait::cuda
