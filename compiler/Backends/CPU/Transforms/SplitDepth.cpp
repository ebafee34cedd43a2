#include "Backends/CPU/CPU.h"

#include "Backends/CPU/Schedules/Product.h"
#include "Backends/CPU/Schedules/Tiles.h"
#include "StableHLO/Builders/Tensor.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::cpu {

#define GEN_PASS_DEF_SPLITDEPTHPASS
#include "Backends/CPU/Passes.h.inc"

namespace {

/// Fixed, so that every thread count gives the same bits.
constexpr int64_t kEnoughTasks = 8;
/// So that storing and adding the partial sums costs little.
constexpr int64_t kMinChunkDepth = 1024;

/// Divides the outermost of the dimensions that `op` sums over.
int64_t countChunks(MatmulOp op, const Size &outermost) {
  Product matmul(op);
  std::optional<int64_t> tasks =
      (product(matmul.batchShape) *
       ceilDiv(matmul.rows, Tiles::kMaxRowsPerBlock) * matmul.groups)
          .constant();
  if (tasks.value_or(0) == 0)
    return 1;
  int64_t chunks = std::min(
      kEnoughTasks / *tasks,
      rangesOf(op).typicalOf(matmul.taps * op.getDepth()) / kMinChunkDepth);
  while (chunks > 1 && mod(outermost, chunks) != 0)
    --chunks;
  return chunks;
}

void splitIntoChunks(MatmulOp op) {
  Shape taps(op.getTapCounts().getValues());
  Size depth = op.getDepth();
  Size &outermost = taps.empty() ? depth : taps.front();
  int64_t chunks = countChunks(op, outermost);
  if (chunks <= 1)
    return;
  outermost = floorDiv(outermost, chunks);
  Shape batchStrides = {
      taps.empty() ? depth : outermost * op.getTapStrides().getValues()[0]};
  llvm::append_range(batchStrides, op.getBatchStrides().getValues());

  ImplicitLocOpBuilder b(op.getLoc(), op);
  Tensor packed(b, op.getPacked());
  Shape panels = packed.shape(), shape = shapeOf(op.getResult());
  Size each = product(taps) * depth, width = panels.pop_back_val();
  panels.pop_back();
  packed = packed.reshape({product(panels), chunks, each, width})
               .transpose({1, 0, 2, 3});
  panels.insert(panels.begin(), chunks);
  panels.append({each, width});
  shape.insert(shape.begin(), chunks);
  Value partial =
      MatmulOp::create(b, getTensorType(shape, op.getType().getElementType()),
                       op.getLhs(), packed.reshape(panels),
                       b.getAttr<SizesAttr>(batchStrides), op.getRowStrides(),
                       b.getAttr<SizesAttr>(taps), op.getTapStrides(), depth);
  op.replaceAllUsesWith(Value(Tensor(b, partial).sum(0)));
  op.erase();
}

struct SplitDepthPass : impl::SplitDepthPassBase<SplitDepthPass> {
  void runOnOperation() override { getOperation()->walk(splitIntoChunks); }
};

} // namespace
} // namespace plait::cpu
