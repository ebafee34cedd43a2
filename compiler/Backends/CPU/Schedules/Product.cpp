#include "Backends/CPU/Schedules/Product.h"

#include "Backends/CPU/Schedules/Tiles.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

static Size dot(ArrayRef<Size> index, SizesAttr strides) {
  Size offset;
  for (auto [position, stride] : llvm::zip(index, strides.getValues()))
    offset += position * stride;
  return offset;
}

Product::Product(MatmulOp op)
    : op(op), factor(op.getLhs().getType().getElementType()),
      element(op.getType().getElementType()),
      batchShape(shapeOf(op.getResult())), columns(batchShape.pop_back_val()),
      panelColumns(panelWidth(element)),
      groupColumns(Tiles::kPanelsPerGroup * panelColumns),
      panels(ceilDiv(columns, panelColumns)),
      groups(ceilDiv(panels, Tiles::kPanelsPerGroup)),
      taps(product(op.getTapCounts().getValues())),
      panelStride(taps * op.getDepth() * panelColumns) {
  size_t batches = op.getBatchStrides().getValues().size();
  rowShape = Shape(ArrayRef(batchShape).drop_front(batches));
  batchShape.truncate(batches);
  rows = product(rowShape);
}

Size Product::offsetOfBatch(ArrayRef<Size> batch) const {
  return dot(batch, op.getBatchStrides());
}

Size Product::offsetOfRow(ArrayRef<Size> row) const {
  return dot(row, op.getRowStrides());
}

Size Product::offsetOfTap(ArrayRef<Size> tap) const {
  return dot(tap, op.getTapStrides());
}

Size Product::offsetOfGroup(ArrayRef<Size> batch, const Size &group) const {
  return (linearize(batch, batchShape) * panels +
          group * Tiles::kPanelsPerGroup) *
         panelStride;
}

Size Product::work() const {
  // Few rows are bound by reading the packed matrix.
  return product(batchShape) * (rows + Tiles::kMaxRows) * columns *
         (floorDiv(taps * op.getDepth(), 2) + 1);
}

} // namespace plait::cpu
