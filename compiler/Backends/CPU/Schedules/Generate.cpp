#include "Backends/CPU/CPU.h"

#include "Backends/CPU/Schedules/Attention.h"
#include "Backends/CPU/Schedules/Schedules.h"
#include "Backends/CPU/Schedules/Tiles.h"
#include "Executor/Native/Processor.h"
#include "Kernels/Emit/Generate.h"
#include "Kernels/Work.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

#define GEN_PASS_DEF_GENERATEPASS
#include "Backends/CPU/Passes.h.inc"

namespace {

/// As scalar code these would keep `verify` on a network for an hour. Optimized
/// they are matmuls, which share no loop with this.
bool isLargeProduct(Operation *op, const Ranges &ranges) {
  constexpr double kLarge = 1 << 18;
  auto convolution = dyn_cast<stablehlo::ConvolutionOp>(op);
  return (convolution ? convolution.getFeatureGroupCount() == 1
                      : isa<stablehlo::DotGeneralOp>(op)) &&
         isa<FloatType>(getElementTypeOrSelf(op->getResult(0))) &&
         workOf(op, ranges).multiplyAdds >= kLarge;
}

struct GeneratePass : impl::GeneratePassBase<GeneratePass> {
  using Base::Base;

  void runOnOperation() override {
    int64_t lanes = executor::Processor::of(getOperation()).lanes();
    Ranges ranges = rangesOf(getOperation());
    Tiles tiles(getOperation());
    generateKernels(getOperation(), [&](ImplicitLocOpBuilder &b,
                                        func::FuncOp kernel,
                                        const NativeFunction &function) {
      bool isScalar = plain && !isLargeProduct(rootOf(kernel), ranges);
      EmitOptions options = {.lanes = isScalar ? 1 : lanes,
                             .inlineMath = !plain};
      KernelContext context = {b, kernel, function, options};
      if (llvm::range_size(kernel.getOps<MatmulOp>()) > 1)
        emitAttention(context, kernel, ranges, tiles);
      else if (anchorOf(kernel))
        emitMatmulKernel(context, tiles);
      else if (isa<stablehlo::ScanOp>(rootOf(kernel)))
        emitScanKernel(context);
      else if (isa<stablehlo::SortOp>(rootOf(kernel)))
        emitSortKernel(context);
      else
        emitLoopKernel(context);
    });
  }

  void emitAttention(KernelContext &context, func::FuncOp kernel,
                     const Ranges &ranges, Tiles &tiles) {
    if (std::optional<Attention> attention = Attention::match(kernel, ranges))
      return emitAttentionKernel(context, *attention, tiles);
    kernel.emitError("has two products, but no rows of scores between them");
    signalPassFailure();
  }
};

} // namespace
} // namespace plait::cpu
