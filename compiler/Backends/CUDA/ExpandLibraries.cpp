#include "Backends/CUDA/CUDA.h"

#include "Backends/CUDA/Libraries.h"
#include "format/Devices.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::cuda {

#define GEN_PASS_DEF_EXPANDLIBRARIESPASS
#include "Backends/CUDA/Passes.h.inc"

namespace {

Value defineProduct(ImplicitLocOpBuilder &b, LibraryCallOp call) {
  ArrayRef<int64_t> options = call.getOptions();
  auto roles =
      DotDimensionNumbersAttr::get(b.getContext(), {int64_t{0}}, {int64_t{0}},
                                   options[1] ? 1 : 2, options[2] ? 2 : 1);
  return DotGeneralOp::create(b, call.getType(0), call.getOperand(0),
                              call.getOperand(1), roles, nullptr, nullptr);
}

Value defineConvolution(ImplicitLocOpBuilder &b, LibraryCallOp call) {
  ArrayRef<int64_t> options = call.getOptions();
  auto padding = DenseIntElementsAttr::get(
      RankedTensorType::get({2, 2}, b.getI64Type()),
      {options[2], options[2], options[3], options[3]});
  auto roles = ConvDimensionNumbersAttr::get(b.getContext(), 0, 3, {1, 2}, 3, 0,
                                             {1, 2}, 0, 3, {1, 2});
  return ConvolutionOp::create(
      b, call.getType(0), call.getOperand(0), call.getOperand(1),
      b.getDenseI64ArrayAttr(options.slice(4, 2)), padding, nullptr,
      b.getDenseI64ArrayAttr(options.slice(6, 2)), nullptr, roles, options[1],
      1, nullptr);
}

struct ExpandLibrariesPass
    : impl::ExpandLibrariesPassBase<ExpandLibrariesPass> {
  void runOnOperation() override {
    SmallVector<LibraryCallOp> calls;
    getOperation().walk([&](LibraryCallOp call) {
      if (runsOnGPU(call))
        calls.push_back(call);
    });
    for (LibraryCallOp call : calls) {
      if (call.getOptions()[0] ==
          llvm::to_underlying(format::Arithmetic::TF32)) {
        call->getParentOp()->erase();
        continue;
      }
      ImplicitLocOpBuilder b(call.getLoc(), call);
      call.getResult(0).replaceAllUsesWith(call.getFunction() == kMultiply
                                               ? defineProduct(b, call)
                                               : defineConvolution(b, call));
      call->erase();
    }
  }
};

} // namespace
} // namespace plait::cuda
