#include "Backends/CUDA/Libraries.h"

#include "Kernels/Indexing.h"
#include "StableHLO/Builders/ChannelsLast.h"
#include "StableHLO/Builders/Dimensions.h"
#include "StableHLO/Builders/Tensor.h"
#include "format/Devices.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace plait::stablehlo;
using plait::format::Arithmetic;

namespace plait::cuda {
namespace {

/// For one matrix of a batch. With less, a kernel that fuses is quicker.
constexpr int64_t kMinMultiplyAdds = 8192, kMinDepth = 8;
/// The batch, the rows, the columns and the features.
constexpr int64_t kImageRank = 4;

/// JAX spells `tensorfloat32` as HIGH. Nothing is narrowed unasked, so the
/// default precision is that of f32.
bool asksForTF32(Operation *op) {
  if (auto dot = dyn_cast<DotGeneralOp>(op); dot && dot.getAlgorithm())
    return dot.getAlgorithmAttr().getLhsPrecisionType().isTF32() &&
           dot.getAlgorithmAttr().getNumPrimitiveOperations() == 1;
  auto precisions = op->getAttrOfType<ArrayAttr>("precision_config");
  return precisions && !precisions.empty() &&
         llvm::all_of(precisions.getAsRange<PrecisionAttr>(),
                      [](auto x) { return x.getValue() == Precision::HIGH; });
}

std::optional<Arithmetic> arithmeticOf(Operation *op) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (element.isF32())
    return asksForTF32(op) ? Arithmetic::TF32 : Arithmetic::F32;
  if (element.isF64())
    return Arithmetic::F64;
  if (element.isF16())
    return Arithmetic::F16;
  if (element.isBF16())
    return Arithmetic::BF16;
  return std::nullopt;
}

/// The libraries take operands of the result's type, so that must hold them.
bool keepsOperands(Operation *op) {
  Type result = getElementTypeOrSelf(op->getResult(0));
  return llvm::all_of(op->getOperands(), [&](Value operand) {
    Type element = getElementTypeOrSelf(operand);
    return element == result ||
           (isa<FloatType>(element) && result.getIntOrFloatBitWidth() >= 32 &&
            element.getIntOrFloatBitWidth() < result.getIntOrFloatBitWidth());
  });
}

Value callLibrary(ImplicitLocOpBuilder &b, StringRef name, const Shape &shape,
                  Tensor lhs, Tensor rhs, ArrayRef<int64_t> options) {
  return LibraryCallOp::create(b, getTensorType(shape, lhs.element()), name,
                               ValueRange{lhs, rhs}, options)
      .getResult(0);
}

/// A stack of matrices, with `first` before `second` unless the operand already
/// has them the other way round.
std::pair<Tensor, bool> asMatrices(Tensor operand, ArrayRef<int64_t> batch,
                                   ArrayRef<int64_t> first,
                                   ArrayRef<int64_t> second) {
  Shape shape = operand.shape();
  bool isTransposed = !movesOnlyOnes(shape, join({batch, first, second})) &&
                      movesOnlyOnes(shape, join({batch, second, first}));
  if (isTransposed)
    std::swap(first, second);
  if (auto order = join({batch, first, second}); !movesOnlyOnes(shape, order))
    operand = operand.transpose(order);
  return {
      operand.reshape({product(pick(shape, batch)), product(pick(shape, first)),
                       product(pick(shape, second))}),
      isTransposed};
}

struct MultiplyByLibrary : OpRewritePattern<DotGeneralOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(DotGeneralOp op,
                                PatternRewriter &rewriter) const override {
    std::optional<Arithmetic> arithmetic = arithmeticOf(op);
    if (!arithmetic)
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    DotDimensionNumbersAttr roles = op.getDotDimensionNumbers();
    auto factor = [&](Value value) {
      return Tensor(b, value).convert(op.getType().getElementType());
    };
    Tensor lhs = factor(op.getLhs()), rhs = factor(op.getRhs());
    ArrayRef<int64_t> batch = roles.getLhsBatchingDimensions(),
                      depth = roles.getLhsContractingDimensions();
    auto [left, isLeftTransposed] = asMatrices(
        lhs, batch, otherDimensions(lhs.shape().size(), batch, depth), depth);
    batch = roles.getRhsBatchingDimensions();
    depth = roles.getRhsContractingDimensions();
    auto [right, isRightTransposed] = asMatrices(
        rhs, batch, depth, otherDimensions(rhs.shape().size(), batch, depth));
    Shape shape = {left.shape()[0], left.shape()[isLeftTransposed ? 2 : 1],
                   right.shape()[isRightTransposed ? 1 : 2]};
    Value product = callLibrary(b, kMultiply, shape, left, right,
                                {llvm::to_underlying(*arithmetic),
                                 isLeftTransposed, isRightTransposed});
    rewriter.replaceOp(
        op, createReshape(b, op.getLoc(), product, shapeOf(op.getResult())));
    return success();
  }
};

/// A convolution's tensors with their features last, and the way back.
struct FeaturesLast {
  FeaturesLast(ImplicitLocOpBuilder &b, ConvolutionOp op)
      : input(Tensor(b, op.getLhs()).convert(op.getType().getElementType())),
        filter(Tensor(b, op.getRhs()).convert(op.getType().getElementType())) {
    ConvDimensionNumbersAttr roles = op.getDimensionNumbers();
    input = input.transpose(inputOrderOf(roles));
    filter = filter.transpose(join({roles.getKernelOutputFeatureDimension(),
                                    roles.getKernelSpatialDimensions(),
                                    roles.getKernelInputFeatureDimension()}));
    order = outputOrderOf(roles);
    output = pick(shapeOf(op.getResult()), order);
  }

  Value restore(Value result) const {
    return Tensor(input.builder(), result)
        .reshape(output)
        .transpose(invertPermutationVector(order));
  }

  Tensor input, filter;
  SmallVector<int64_t> order;
  Shape output;
};

/// A window of one element makes a product, which has the better library.
struct ConvolveAsProduct : OpRewritePattern<ConvolutionOp> {
  explicit ConvolveAsProduct(MLIRContext *context)
      : OpRewritePattern(context, /*benefit=*/2) {}

  LogicalResult matchAndRewrite(ConvolutionOp op,
                                PatternRewriter &rewriter) const override {
    Shape taps = kernels::reducedExtents(op);
    if (product(ArrayRef(taps).drop_back()) != 1 ||
        op.getFeatureGroupCount() != 1 || op.getBatchGroupCount() != 1 ||
        llvm::any_of(op.getWindow().strides, [](int64_t x) { return x != 1; }))
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    FeaturesLast tensors(b, op);
    Tensor filter =
        tensors.filter.reshape({tensors.output.back(), taps.back()});
    auto roles = DotDimensionNumbersAttr::get(
        b.getContext(), {}, {}, std::ssize(tensors.output) - 1, 1);
    Value result = DotGeneralOp::create(
        b, getTensorType(tensors.output, filter.element()), tensors.input,
        filter, roles, op.getPrecisionConfigAttr(), nullptr);
    rewriter.replaceOp(op, tensors.restore(result));
    return success();
  }
};

/// A signal is an image of one row.
Shape asImage(Shape shape) {
  if (std::ssize(shape) < kImageRank)
    shape.insert(shape.begin() + 1, 1);
  return shape;
}

/// A number for the rows and one for the columns.
SmallVector<int64_t> asPair(ArrayRef<int64_t> spatial, int64_t forOneRow) {
  return {spatial.size() == 1 ? forOneRow : spatial.front(), spatial.back()};
}

struct ConvolveByLibrary : OpRewritePattern<ConvolutionOp> {
  using OpRewritePattern::OpRewritePattern;

  /// Leaves to the library the zeros that lie evenly around each image.
  static SmallVector<int64_t> absorbPadding(ConvolutionOp op, Tensor &input) {
    ConvDimensionNumbersAttr roles = op.getDimensionNumbers();
    ArrayRef<int64_t> spatial = roles.getInputSpatialDimensions();
    SmallVector<int64_t> none(spatial.size()), padding;
    auto pad = op.getLhs().getDefiningOp<PadOp>();
    if (!pad || !matchPattern(pad.getPaddingValue(), m_PosZeroFloat()))
      return none;
    Shape low = pad.getEdgePaddingLow(), even(low.size());
    for (int64_t d : spatial) {
      padding.push_back(std::max<int64_t>(low[d].constantTerm(), 0));
      even[d] = padding.back();
    }
    if (low != even || Shape(pad.getEdgePaddingHigh()) != even ||
        Shape(pad.getInteriorPadding()) != Shape(low.size()) ||
        llvm::any_of(spatial, [&](int64_t d) {
          return !shapeOf(pad.getOperand())[d].constant().value_or(0);
        }))
      return none;
    input = Tensor(input.builder(), pad.getOperand())
                .convert(input.element())
                .transpose(inputOrderOf(roles));
    return padding;
  }

  LogicalResult matchAndRewrite(ConvolutionOp op,
                                PatternRewriter &rewriter) const override {
    std::optional<Arithmetic> arithmetic = arithmeticOf(op);
    Window window = op.getWindow();
    if (!arithmetic || !llvm::is_contained({1, 2}, std::ssize(window.strides)))
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    FeaturesLast tensors(b, op);
    SmallVector<int64_t> padding = absorbPadding(op, tensors.input);
    Tensor input = tensors.input.reshape(asImage(tensors.input.shape()));
    Tensor filter = tensors.filter.reshape(asImage(tensors.filter.shape()));
    Value result =
        callLibrary(b, kConvolve, asImage(tensors.output), input, filter,
                    join({static_cast<int64_t>(*arithmetic),
                          static_cast<int64_t>(op.getFeatureGroupCount()),
                          asPair(padding, 0), asPair(window.strides, 1),
                          asPair(window.windowDilations, 1)}));
    rewriter.replaceOp(op, tensors.restore(result));
    return success();
  }
};

/// cuDNN counts elements in 32 bits. Where a size has no bound, its typical
/// value decides.
bool fitsCudnn(ConvolutionOp op, const Ranges &ranges) {
  auto fits = [&](const Size &size) {
    int64_t most = ranges.rangeOf(size).max;
    return (most == Interval::kInfinity ? ranges.typicalOf(size) : most) <=
           INT32_MAX;
  };
  Window window = op.getWindow();
  return fits(product(shapeOf(op.getResult()))) &&
         fits(product(shapeOf(op.getLhs()))) &&
         llvm::all_of(llvm::concat<int64_t>(window.strides, window.padLow,
                                            window.windowDilations),
                      fits);
}

bool suitsCudnn(ConvolutionOp op, const Ranges &ranges) {
  Shape taps = kernels::reducedExtents(op);
  // A depthwise one is bound by memory, and better fused.
  if (op.getFeatureGroupCount() != 1 && taps.back() == 1)
    return false;
  // With the features last, cuDNN lacks some forms of f64.
  if (arithmeticOf(op) == Arithmetic::F64)
    return false;
  bool mayHaveEmptyFilter = ranges.rangeOf(product(taps)).min == 0;
  return op.getBatchGroupCount() == 1 && op.getType().getRank() <= kImageRank &&
         !mayHaveEmptyFilter && fitsCudnn(op, ranges);
}

} // namespace

bool suitsLibrary(Operation *op, const Ranges &ranges) {
  if (!isa<ConvolutionOp, DotGeneralOp>(op) || !arithmeticOf(op) ||
      !keepsOperands(op))
    return false;
  if (auto convolution = dyn_cast<ConvolutionOp>(op);
      convolution && !suitsCudnn(convolution, ranges))
    return false;
  Shape result = shapeOf(op->getResult(0));
  Size depth = product(kernels::reducedExtents(op));
  size_t batches = 0;
  if (auto dot = dyn_cast<DotGeneralOp>(op))
    batches = dot.getDotDimensionNumbers().getLhsBatchingDimensions().size();
  // A vector times a vector is a reduction.
  int64_t elements =
      ranges.typicalOf(product(ArrayRef(result).drop_front(batches)));
  return elements > 1 && ranges.typicalOf(depth) >= kMinDepth &&
         elements >= kMinMultiplyAdds / ranges.typicalOf(depth);
}

void addLibraryRewrites(RewritePatternSet &patterns) {
  patterns.add<ConvolveAsProduct, ConvolveByLibrary, MultiplyByLibrary>(
      patterns.getContext());
}

bool runsOnGPU(LibraryCallOp call) {
  return llvm::is_contained({kMultiply, kConvolve}, call.getFunction());
}

} // namespace plait::cuda
