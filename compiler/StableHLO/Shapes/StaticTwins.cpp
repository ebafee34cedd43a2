#include "StableHLO/Shapes/StaticTwins.h"

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/Shapes/Scans.h"
#include "StableHLO/Shapes/TopK.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace plait::stablehlo {

namespace {
class TwinBuilder {
public:
  TwinBuilder(Operation *op, const KnownValues &known, const Ranges &ranges)
      : rewriter(op), location(op->getLoc()), known(known), ranges(ranges) {}

  void replace(DynamicIotaOp op) {
    rewriter.replaceOpWithNewOp<IotaOp>(op, op.getType(),
                                        op.getIotaDimension());
  }

  void replace(DynamicReshapeOp op) {
    rewriter.replaceOpWithNewOp<ReshapeOp>(op, op.getType(), op.getOperand());
  }

  void replace(DynamicBroadcastInDimOp op) {
    rewriter.replaceOpWithNewOp<BroadcastInDimOp>(
        op, op.getType(), op.getOperand(), op.getBroadcastDimensions());
  }

  void replace(DynamicPadOp op) {
    rewriter.replaceOpWithNewOp<PadOp>(
        op, op.getType(), op.getOperand(), op.getPaddingValue(),
        valuesIn(op.getEdgePaddingLow()), valuesIn(op.getEdgePaddingHigh()),
        valuesIn(op.getInteriorPadding()));
  }

  /// The elements that a dimension gains are unspecified, and here zero.
  void replace(SetDimensionSizeOp op) {
    Shape from = shapeOf(op.getOperand()), to = shapeOf(op.getType());
    size_t axis = op.getDimension();
    if (ranges.provesAtMost(to[axis], from[axis]))
      return rewriter.replaceOp(op,
                                createSlice(rewriter, location, op.getOperand(),
                                            Shape(to.size(), 0), to));
    Padding padding(to.size());
    padding.high[axis] = to[axis] - from[axis];
    Value zero = createZero(rewriter, location, op.getType().getElementType());
    rewriter.replaceOpWithNewOp<PadOp>(op, op.getType(), op.getOperand(), zero,
                                       padding.low, padding.high,
                                       padding.interior);
  }

  void replace(DynamicGatherOp op) {
    rewriter.replaceOpWithNewOp<GatherOp>(
        op, op.getType(), op.getOperand(), op.getStartIndices(),
        op.getDimensionNumbers(), valuesIn(op.getSliceSizes()),
        op.getIndicesAreSorted());
  }

  void replace(RealDynamicSliceOp op) {
    Value source = op.getOperand();
    Shape strides = valuesIn(op.getStrides());
    std::optional<Shape> starts = known.lookupAll(op.getStartIndices());
    std::optional<Shape> limits = known.lookupAll(op.getLimitIndices());
    if (!starts || !limits) {
      source = sliceAtData(op);
      if (source.getType() == op.getType() &&
          strides == Shape(strides.size(), 1))
        return rewriter.replaceOp(op, source);
      starts = Shape(strides.size(), 0);
      limits = shapeOf(source);
    }
    rewriter.replaceOpWithNewOp<SliceOp>(op, op.getType(), source, *starts,
                                         *limits, strides);
  }

  void replace(DynamicConvOp op) {
    SymbolicWindow window = windowOf(op, shapeOf(op.getRhs()), known).value();
    Value input = createZeroPad(rewriter, location, op.getLhs(),
                                window.paddingOf(op.getLhs(), ranges), ranges);
    rewriter.replaceOpWithNewOp<ConvolutionOp>(
        op, op.getType(), input, op.getRhs(), op.getWindowStridesAttr(),
        /*padding=*/nullptr, /*lhs_dilation=*/nullptr, op.getRhsDilationAttr(),
        op.getWindowReversalAttr(), op.getDimensionNumbers(),
        op.getFeatureGroupCountAttr(), op.getBatchGroupCountAttr(),
        op.getPrecisionConfigAttr());
  }

  void replace(CustomCallOp op) {
    if (isHandled(op))
      return;
    if (isTopK(op))
      llvm::cantFail(TopK::of(op, known)).replace();
    else if (op.getCallTargetName() == kDynamicRandomBits)
      rewriter.replaceOpWithNewOp<RngBitGeneratorOp>(
          op, op.getResultTypes(),
          op->getAttrOfType<RngAlgorithmAttr>(kRandomAlgorithm),
          op.getOperand(0));
    else if (countWindowInputs(op) > 0)
      replaceWindows(op);
  }

private:
  void replaceWindows(CustomCallOp op) {
    SymbolicWindow window = windowOf(op, known).value();
    Block &reducer = calledBodyOf(op);
    if (succeeded(replaceByScan(op, window, reducer, ranges)))
      return;
    unsigned count = op.getNumResults();
    ValueRange initials = op.getOperands().slice(count, count);
    SmallVector<Value> inputs;
    for (auto [input, initial] : llvm::zip(op.getOperands(), initials))
      inputs.push_back(createPad(rewriter, location, input, initial,
                                 window.paddingOf(input, ranges), ranges));

    Operation *reduction = nullptr;
    if (llvm::all_of(
            llvm::concat<Size>(window.sizes, window.strides, window.dilations),
            std::mem_fn(&Size::constant)))
      reduction = ReduceWindowOp::create(
          rewriter, location, op.getResultTypes(), inputs, initials,
          constantsIn(window.sizes), constantsIn(window.strides),
          /*base_dilations=*/nullptr, constantsIn(window.dilations),
          /*padding=*/nullptr);
    else
      reduction =
          reduceGatheredWindows(op.getResultTypes(), inputs, initials, window);
    copyBody(rewriter, reducer, reduction->getRegion(0));
    rewriter.replaceOp(op, reduction);
  }

  Shape valuesIn(Value tensor) const { return known.lookupAll(tensor).value(); }

  DenseI64ArrayAttr constantsIn(ArrayRef<Size> sizes) {
    return cast<DenseI64ArrayAttr>(
        getSizeListAttr(rewriter.getContext(), sizes));
  }

  /// A start for a `dynamic_slice`, which itself clamps it to `0..last`.
  Value createStart(Element start, const Size &last) {
    if (std::optional<Size> size = known.lookup(start))
      return createSize(rewriter, location, *size,
                        getElementTypeOrSelf(start.tensor));
    Element origin = originOf(start);
    if (auto clamp = origin.tensor.getDefiningOp<ClampOp>();
        clamp && known.lookup({clamp.getMin(), origin.index}) == Size(0) &&
        known.lookup({clamp.getMax(), origin.index}) == last)
      origin = originOf({clamp.getOperand(), origin.index});
    return createElement(rewriter, location, origin.tensor, origin.index);
  }

  Value sliceAtData(RealDynamicSliceOp op) {
    Shape shape = shapeOf(op.getOperand()), sizes;
    SmallVector<Value> starts;
    for (int64_t i : llvm::seq<int64_t>(shape.size())) {
      Element start = {op.getStartIndices(), i};
      sizes.push_back(
          known.difference({op.getLimitIndices(), i}, start).value());
      starts.push_back(createStart(start, shape[i] - sizes[i]));
    }
    return DynamicSliceOp::create(
        rewriter, location, getTensorType(sizes, op.getType().getElementType()),
        op.getOperand(), starts, sizes);
  }

  /// The window of a `reduce_window` is static. So for a symbolic one, gather
  /// every window and reduce along the new dimensions.
  Operation *reduceGatheredWindows(TypeRange types, ValueRange inputs,
                                   ValueRange initials,
                                   const SymbolicWindow &window) {
    auto rank = std::ssize(window.sizes);
    Shape counts = window.countIn(shapeOf(inputs.front()), ranges);
    SmallVector<Value> gathered(inputs);
    SmallVector<int64_t> reduced;
    // From the last dimension, since each step inserts one after its own.
    for (int64_t i : llvm::reverse(llvm::seq<int64_t>(rank))) {
      if (window.sizes[i] == 1 && window.strides[i] == 1)
        continue;
      Value indices =
          createWindowIndices({counts[i], window.sizes[i]},
                              {window.strides[i], window.dilations[i]});
      for (Value &input : gathered)
        input = createTake(rewriter, location, input, indices, i);
      for (int64_t &dimension : reduced)
        ++dimension;
      reduced.insert(reduced.begin(), i + 1);
    }
    return ReduceOp::create(rewriter, location, types, gathered, initials,
                            reduced);
  }

  /// The matrix of `steps[0]*row + steps[1]*column`.
  Value createWindowIndices(ArrayRef<Size> shape, ArrayRef<Size> steps) {
    Type element = rewriter.getI64Type();
    auto along = [&](int64_t dimension) -> Value {
      Value step = createSize(rewriter, location, steps[dimension], element);
      Value iota = IotaOp::create(rewriter, location,
                                  getTensorType(shape, element), dimension);
      return MulOp::create(
          rewriter, location, iota,
          createBroadcast(rewriter, location, step, shape, {}));
    };
    Value rows = along(0);
    return AddOp::create(rewriter, location, rows, along(1));
  }

  IRRewriter rewriter;
  Location location;
  const KnownValues &known;
  const Ranges &ranges;
};
} // namespace

void replaceByStaticTwin(Operation *op, const KnownValues &known,
                         const Ranges &ranges) {
  TypeSwitch<Operation *>(op)
      .Case<SetDimensionSizeOp, DynamicIotaOp, DynamicReshapeOp,
            DynamicBroadcastInDimOp, DynamicPadOp, DynamicGatherOp,
            RealDynamicSliceOp, DynamicConvOp, CustomCallOp>(
          [&](auto typed) { TwinBuilder(op, known, ranges).replace(typed); });
}

} // namespace plait::stablehlo
