#include "Kernels/Indexing.h"

#include "StableHLO/Builders/Dimensions.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::kernels {

Shape domainOf(Operation *op) {
  if (auto update = dyn_cast<DynamicUpdateSliceOp>(op))
    return shapeOf(update.getUpdate());
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return shapeOf(scatter.getUpdates().front());
  return shapeOf(op->getResult(0));
}

/// The inverse of `pick`.
static void place(Index &index, ArrayRef<int64_t> dimensions,
                  ArrayRef<Size> values) {
  for (auto [dimension, value] : llvm::zip(dimensions, values))
    index[dimension] += value;
}

static SmallVector<int64_t> reducedDimensions(ReduceOp op) {
  auto dimensions = llvm::to_vector(op.getDimensions());
  llvm::sort(dimensions);
  return dimensions;
}

Shape reducedExtents(Operation *op) {
  Shape first = shapeOf(op->getOperand(0));
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return pick(first, reducedDimensions(reduce));
  if (auto window = dyn_cast<ReduceWindowOp>(op))
    return Shape(window.getWindowDimensions());
  if (auto dot = dyn_cast<DotGeneralOp>(op))
    return pick(first,
                dot.getDotDimensionNumbers().getLhsContractingDimensions());
  auto convolution = cast<ConvolutionOp>(op);
  ConvDimensionNumbersAttr roles = convolution.getDimensionNumbers();
  Shape kernel = shapeOf(convolution.getRhs());
  Shape extents = pick(kernel, roles.getKernelSpatialDimensions());
  extents.push_back(kernel[roles.getKernelInputFeatureDimension()]);
  return extents;
}

Size linearize(ArrayRef<Size> index, ArrayRef<Size> shape) {
  Size position;
  for (auto [coordinate, extent] : llvm::zip(index, shape))
    position = position * extent + coordinate;
  return position;
}

Index delinearize(Size position, ArrayRef<Size> shape, const Ranges &ranges) {
  Index index(shape.size());
  size_t outermost =
      llvm::find_if(shape, [](const Size &d) { return d != 1; }) -
      shape.begin();
  for (size_t d : llvm::reverse(llvm::seq(outermost, shape.size()))) {
    Size outer = d == outermost ? 0 : ranges.floorDiv(position, shape[d]);
    index[d] = position - outer * shape[d];
    position = outer;
  }
  return index;
}

/// Works on the smallest runs of dimensions that hold equally many elements, so
/// that the others pass through untouched.
static Index reshapeIndex(ArrayRef<Size> index, ArrayRef<Size> from,
                          ArrayRef<Size> to, const Ranges &ranges) {
  for (size_t i : llvm::seq<size_t>(1, std::max<size_t>(from.size(), 1)))
    for (size_t j : llvm::seq<size_t>(1, std::max<size_t>(to.size(), 1)))
      if (product(from.take_back(i)) == product(to.take_back(j))) {
        Index result = reshapeIndex(index.drop_back(i), from.drop_back(i),
                                    to.drop_back(j), ranges);
        result.append(
            delinearize(linearize(index.take_back(i), from.take_back(i)),
                        to.take_back(j), ranges));
        return result;
      }
  return delinearize(linearize(index, from), to, ranges);
}

namespace {

/// One method for each op, which fills in `result`, all zeros at first.
struct OperandIndexer {
  unsigned operand;
  ArrayRef<Size> index, own;
  const Ranges &ranges;
  Shape shape;
  Index result;

  void visit(BroadcastInDimOp op) {
    for (auto [d, source] : llvm::enumerate(op.getBroadcastDimensions()))
      result[d] = shape[d] == 1 ? 0 : index[source];
  }

  void visit(ReshapeOp op) {
    result = reshapeIndex(index, shapeOf(op.getResult()), shape, ranges);
  }

  void visit(TransposeOp op) { place(result, op.getPermutation(), index); }

  void visit(ReverseOp op) {
    result = Index(index);
    for (int64_t d : op.getDimensions())
      result[d] = shape[d] - 1 - index[d];
  }

  void visit(SliceOp op) {
    Shape starts = op.getStartIndices(), strides = op.getStrides();
    for (size_t d : llvm::seq(shape.size()))
      result[d] = starts[d] + index[d] * strides[d];
  }

  void visit(PadOp op) {
    Shape low = op.getEdgePaddingLow(), gaps = op.getInteriorPadding();
    for (size_t d : llvm::seq(shape.size()))
      result[d] = ranges.floorDiv(index[d] - low[d], gaps[d] + 1);
  }

  void visit(ConcatenateOp op) {
    result = Index(index);
    for (Value earlier : op.getInputs().take_front(operand))
      result[op.getDimension()] += -shapeOf(earlier)[op.getDimension()];
  }

  void offsetByOwn() {
    for (size_t d : llvm::seq(shape.size()))
      result[d] = own[d] + index[d];
  }

  void visit(DynamicSliceOp) { offsetByOwn(); }

  void visit(DynamicUpdateSliceOp) {
    if (operand == 0)
      offsetByOwn();
    else
      result = Index(index);
  }

  /// What gather and scatter share, in gather's words.
  struct Windows {
    ArrayRef<int64_t> offsets, collapsed, operandBatches, indexBatches, starts;
    int64_t vectorDimension;
  };

  void visit(const Windows &windows, bool isIndices) {
    Index batch = pick(index, otherDimensions(index.size(), windows.offsets));
    if (isIndices) {
      if (batch.size() < shape.size())
        batch.insert(batch.begin() + windows.vectorDimension, own[0]);
      result = batch;
      return;
    }
    place(result, windows.starts, own);
    place(result,
          otherDimensions(shape.size(), windows.collapsed,
                          windows.operandBatches),
          pick(index, windows.offsets));
    for (auto [d, source] :
         llvm::zip(windows.operandBatches, windows.indexBatches))
      result[d] = batch[source - (source > windows.vectorDimension)];
  }

  void visit(GatherOp op) {
    GatherDimensionNumbersAttr roles = op.getDimensionNumbers();
    visit({roles.getOffsetDims(), roles.getCollapsedSliceDims(),
           roles.getOperandBatchingDims(), roles.getStartIndicesBatchingDims(),
           roles.getStartIndexMap(), roles.getIndexVectorDim()},
          operand == 1);
  }

  void visit(ScatterOp op) {
    if (operand > op.getNumResults()) {
      result = Index(index);
      return;
    }
    ScatterDimensionNumbersAttr roles = op.getScatterDimensionNumbers();
    visit({roles.getUpdateWindowDims(), roles.getInsertedWindowDims(),
           roles.getInputBatchingDims(), roles.getScatterIndicesBatchingDims(),
           roles.getScatterDimsToOperandDims(), roles.getIndexVectorDim()},
          operand == op.getNumResults());
  }

  void visit(ReduceOp op) {
    place(result, otherDimensions(shape.size(), op.getDimensions()), index);
    place(result, reducedDimensions(op), own);
  }

  void visit(ReduceWindowOp op) {
    Window window = op.getWindow();
    for (size_t d : llvm::seq(shape.size()))
      result[d] =
          index[d] * window.strides[d] + own[d] * window.windowDilations[d];
  }

  void visit(DotGeneralOp op) {
    DotDimensionNumbersAttr roles = op.getDotDimensionNumbers();
    bool isLhs = operand == 0;
    ArrayRef<int64_t> batch = isLhs ? roles.getLhsBatchingDimensions()
                                    : roles.getRhsBatchingDimensions();
    ArrayRef<int64_t> contracting = isLhs ? roles.getLhsContractingDimensions()
                                          : roles.getRhsContractingDimensions();
    SmallVector<int64_t> free =
        otherDimensions(shape.size(), batch, contracting);
    place(result, batch, index);
    place(result, contracting, own);
    place(result, free,
          isLhs ? index.drop_front(batch.size())
                : index.take_back(free.size()));
  }

  void visit(ConvolutionOp op) {
    ConvDimensionNumbersAttr roles = op.getDimensionNumbers();
    const Size &feature = index[roles.getOutputFeatureDimension()];
    if (operand == 1) {
      place(result, roles.getKernelSpatialDimensions(), own);
      result[roles.getKernelInputFeatureDimension()] = own.back();
      result[roles.getKernelOutputFeatureDimension()] = feature;
      return;
    }
    Shape output = shapeOf(op.getResult());
    auto groupAmong = [&](int64_t groups) -> Size {
      const Size &features = output[roles.getOutputFeatureDimension()];
      return groups == 1 ? 0
                         : ranges.floorDiv(feature, floorDiv(features, groups));
    };
    int64_t batch = roles.getOutputBatchDimension();
    result[roles.getInputBatchDimension()] =
        groupAmong(op.getBatchGroupCount()) * output[batch] + index[batch];
    result[roles.getInputFeatureDimension()] =
        groupAmong(op.getFeatureGroupCount()) * reducedExtents(op).back() +
        own.back();
    Window window = op.getWindow();
    for (auto [s, d] : llvm::enumerate(roles.getInputSpatialDimensions()))
      result[d] =
          index[roles.getOutputSpatialDimensions()[s]] * window.strides[s] +
          own[s] * window.windowDilations[s];
  }
};

} // namespace

Index operandIndex(OpOperand &use, ArrayRef<Size> index, ArrayRef<Size> own,
                   const Ranges &ranges) {
  Shape shape = shapeOf(use.get());
  if (shape.empty())
    return {};
  if (isElementwise(use.getOwner()) || worksOnRows(use.getOwner()))
    return Index(index);
  OperandIndexer indexer = {use.getOperandNumber(), index, own, ranges, shape,
                            Index(shape.size())};
  TypeSwitch<Operation *>(use.getOwner())
      .Case<BroadcastInDimOp, ConcatenateOp, ConvolutionOp, DotGeneralOp,
            DynamicSliceOp, DynamicUpdateSliceOp, GatherOp, PadOp, ReduceOp,
            ReduceWindowOp, ReshapeOp, ReverseOp, ScatterOp, SliceOp,
            TransposeOp>([&](auto op) { indexer.visit(op); });
  return indexer.result;
}

Index resultIndex(Operation *op, ArrayRef<Size> index, const Ranges &ranges) {
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return pick(index, transpose.getPermutation());
  return reshapeIndex(index, shapeOf(op->getOperand(0)),
                      shapeOf(op->getResult(0)), ranges);
}

} // namespace plait::kernels
