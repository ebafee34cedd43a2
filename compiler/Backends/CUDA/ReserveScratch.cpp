#include "Backends/CUDA/CUDA.h"

#include "Backends/CUDA/Schedules.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace plait::cuda {

#define GEN_PASS_DEF_RESERVESCRATCHPASS
#include "Backends/CUDA/Passes.h.inc"

namespace {
struct ReserveScratchPass : impl::ReserveScratchPassBase<ReserveScratchPass> {
  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      TypeSwitch<Operation *>(op).Case<stablehlo::ScatterOp, stablehlo::SortOp>(
          [&](auto root) {
            op->getParentOp()->setAttr(
                plan::kScratch,
                SizeAttr::get(&getContext(), scratchBytesOf(root)));
          });
    });
  }
};
} // namespace

} // namespace plait::cuda
