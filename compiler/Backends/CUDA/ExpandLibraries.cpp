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
  constexpr int64_t kBatch = 0, kRows = 1, kColumns = 2;
  bool isLeftTransposed = call.getOptions()[1];
  bool isRightTransposed = call.getOptions()[2];
  auto roles = DotDimensionNumbersAttr::get(
      b.getContext(), kBatch, kBatch, isLeftTransposed ? kRows : kColumns,
      isRightTransposed ? kColumns : kRows);
  return DotGeneralOp::create(
      b, call.getType(0), call.getOperand(0), call.getOperand(1), roles,
      /*precision_config=*/nullptr, /*algorithm=*/nullptr);
}

Value defineConvolution(ImplicitLocOpBuilder &b, LibraryCallOp call) {
  ArrayRef<int64_t> options = call.getOptions();
  int64_t groups = options[1];
  ArrayRef<int64_t> padding = options.slice(2, 2),
                    strides = options.slice(4, 2),
                    dilations = options.slice(6, 2);
  auto edges = DenseIntElementsAttr::get(
      RankedTensorType::get({2, 2}, b.getI64Type()),
      {padding[0], padding[0], padding[1], padding[1]});
  // [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f]
  auto roles = ConvDimensionNumbersAttr::get(b.getContext(), 0, 3, {1, 2}, 3, 0,
                                             {1, 2}, 0, 3, {1, 2});
  return ConvolutionOp::create(
      b, call.getType(0), call.getOperand(0), call.getOperand(1),
      b.getDenseI64ArrayAttr(strides), edges, /*lhs_dilation=*/nullptr,
      b.getDenseI64ArrayAttr(dilations), /*window_reversal=*/nullptr, roles,
      groups,
      /*batch_group_count=*/1, /*precision_config=*/nullptr);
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
