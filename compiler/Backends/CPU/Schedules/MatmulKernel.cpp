// A task is a block of rows by a group of columns.

#include "Backends/CPU/Schedules/Schedules.h"

#include "Backends/CPU/Schedules/ProductWriter.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

void emitMatmulKernel(const KernelContext &context, Tiles &tiles) {
  Product matmul(cast<MatmulOp>(anchorOf(context.kernel)));
  Size batches = product(matmul.batchShape);
  if (batches * matmul.rows * matmul.columns == 0)
    return;
  ProductWriter writer(matmul, tiles, Tiles::kMaxPerBlock);
  Shape taskShape = {batches, writer.blocks(), matmul.groups};

  auto emitTask = [&](Elements &elements, const Size &task) {
    LoopNest &nest = elements.nest();
    Index coordinates = nest.split(task, taskShape);
    RowBlock block = writer.openBlock(nest, coordinates[0], coordinates[1]);
    block.lhs = advance(nest, elements.bufferOf(matmul.op.getLhs()),
                        matmul.offsetOfBatch(block.batch));
    nest.forEach(block.count, [&](const Size &row) {
      Index index =
          delinearize(block.first + row, matmul.rowShape, nest.ranges());
      store(nest, block.offsets, row, nest.valueOf(matmul.offsetOfRow(index)));
    });
    writer.emitGroup(elements, block, coordinates[2]);
  };
  emitTasks(context, product(taskShape), matmul.work(), emitTask);
}

} // namespace plait::cpu
