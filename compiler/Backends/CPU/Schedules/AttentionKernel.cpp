// A task is a block of rows. It computes their scores on the stack, turns each
// row into weights, and multiplies those by the values. A row's weights take
// the place of the scores before it, so its own can be read in any order.

#include "Backends/CPU/Schedules/Schedules.h"

#include "Backends/CPU/Schedules/Attention.h"
#include "Backends/CPU/Schedules/ProductWriter.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {
namespace {

class AttentionTask {
public:
  AttentionTask(Elements &elements, const Attention &attention,
                const ProductWriter &writer, const RowBlock &block)
      : elements(elements), nest(elements.nest()), attention(attention),
        scoring(attention.scoring), mixing(attention.mixing), writer(writer),
        block(block), stride(nest.abbreviate(attention.scoreStride())) {
    const Ranges &ranges = nest.ranges();
    int64_t mostRows = std::min(ranges.rangeOf(attention.tilesPerBlock()).max *
                                    Tiles::kMaxRows,
                                ranges.rangeOf(mixing.rows).max);
    int64_t longest = ranges.rangeOf(stride).max;
    weights = allocateOnStack(
        nest.builder(), scoring.element,
        longest +
            std::min(mostRows * longest, Attention::kScoreBytes /
                                             bytesPerElement(scoring.element)));
    scores = advance(nest, weights, stride);
  }

  void score();
  void weigh();
  void mix();

private:
  void forEachRow(function_ref<void(const Size &, const Index &)> body);

  Elements &elements;
  LoopNest &nest;
  const Attention &attention;
  const Product &scoring, &mixing;
  const ProductWriter &writer;
  RowBlock block;
  Size stride;
  Buffer weights, scores;
};

/// `body` gets the row's number in the block, and its index in `mixing`.
void AttentionTask::forEachRow(
    function_ref<void(const Size &, const Index &)> body) {
  nest.forEach(block.count, [&](const Size &row) {
    Index index = block.batch;
    index.append(
        nest.split(nest.bind(nest.valueOf(block.first + row), mixing.rows),
                   mixing.rowShape));
    body(row, index);
  });
}

void AttentionTask::score() {
  size_t batches = scoring.batchShape.size();
  forEachRow([&](const Size &row, const Index &index) {
    Index source = attention.scoresRow(index);
    store(nest, block.offsets, row,
          nest.valueOf(
              scoring.offsetOfRow(ArrayRef(source).drop_front(batches))));
  });
  Index firstRow = block.batch;
  firstRow.resize(firstRow.size() + mixing.rowShape.size());
  Index batch = attention.scoresRow(firstRow);
  batch.truncate(batches);

  TileArguments arguments(scoring.factor, scoring.element);
  arguments.lhs = addressOf(nest, elements.bufferOf(scoring.op.getLhs()),
                            scoring.offsetOfBatch(batch));
  arguments.depth = nest.valueOf(scoring.op.getDepth());
  arguments.panelStride = nest.valueOf(scoring.panelStride);
  arguments.nextPanels =
      nest.valueOf(Tiles::kPanelsPerGroup * scoring.panelStride);
  arguments.continues = nest.valueOf(0);
  nest.forEach(scoring.groups, [&](const Size &group) {
    arguments.packed =
        addressOf(nest, elements.bufferOf(scoring.op.getPacked()),
                  scoring.offsetOfGroup(batch, group));
    arguments.panels = nest.valueOf(
        nest.ranges().min(scoring.panels - group * Tiles::kPanelsPerGroup,
                          Tiles::kPanelsPerGroup));
    writer.callTiles(nest, block,
                     advance(nest, scores, group * scoring.groupColumns),
                     stride, arguments, nullptr);
  });
}

void AttentionTask::weigh() {
  int64_t width =
      elements.options().widthFor(nest.ranges().typicalOf(scoring.columns), 2);
  forEachRow([&](const Size &row, const Index &index) {
    store(nest, block.offsets, row, nest.valueOf(row * stride));
    Buffer own = advance(nest, scores, row * stride);
    elements.supply(scoring.op.getResult(), [this, own](ArrayRef<Size> at) {
      return load(nest, own, at.back());
    });
    // What reads the scores must come after them, whatever its index.
    nest.pin();
    nest.forEachVector(scoring.columns, width, [&](const Size &column) {
      Index position = attention.weightsRow(index);
      position.push_back(column);
      store(nest, weights, row * stride + column,
            elements.at(mixing.op.getLhs(), position));
    });
  });
}

void AttentionTask::mix() {
  block.lhs = weights;
  nest.forEach(mixing.groups, [&](const Size &group) {
    writer.emitGroup(elements, block, group);
  });
}

} // namespace

void emitAttentionKernel(const KernelContext &context,
                         const Attention &attention, Tiles &tiles) {
  const Product &mixing = attention.mixing;
  ProductWriter writer(mixing, tiles, attention.tilesPerBlock());
  Shape taskShape = {product(mixing.batchShape), writer.blocks()};
  auto emitTask = [&](Elements &elements, const Size &number) {
    LoopNest &nest = elements.nest();
    Index coordinates = nest.split(number, taskShape);
    AttentionTask task(elements, attention, writer,
                       writer.openBlock(nest, coordinates[0], coordinates[1]));
    task.score();
    task.weigh();
    task.mix();
  };
  // A softmax takes about as long as this many simple operations.
  constexpr int64_t kWorkPerScore = 30;
  emitTasks(context, product(taskShape),
            attention.scoring.work() + mixing.work() +
                taskShape[0] * mixing.rows * mixing.op.getDepth() *
                    kWorkPerScore,
            emitTask);
}

} // namespace plait::cpu
