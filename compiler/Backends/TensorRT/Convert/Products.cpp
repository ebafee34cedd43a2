// Dots and convolutions. Narrow floats are widened first, which is how TensorRT
// is told to take wide sums of narrow factors.

#include "Backends/TensorRT/Convert/Converter.h"

#include "StableHLO/Builders/Dimensions.h"
#include "StableHLO/IR/TensorTypes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using plait::stablehlo::join;
using plait::stablehlo::otherDimensions;
using plait::stablehlo::pick;

namespace plait::tensorrt {

using Dimensions = SmallVector<int64_t>;

/// A factor of a product whose result has the element type `result`.
static Layer factorOf(Converter &c, Value operand, Type result) {
  Layer x = c.full(operand);
  if (result.isFloat())
    return (x.isFloat() ? x : convertTo(x, c.b.getF32Type())).cast(c.products);
  return convertTo(x, result).widen();
}

/// TensorRT multiplies no matrices of integers, so each term is an element.
static Layer sumTerms(Converter &c, Layer lhs, Layer rhs) {
  constexpr int64_t kMaxTerms = 1 << 20;
  Shape left = lhs.shape(), right = rhs.shape();
  left.push_back(1);
  right.insert(right.end() - 2, 1);
  Layer terms = lhs.reshape(left) * rhs.reshape(right);
  c.require(c.ranges.rangeOf(product(terms.shape())).max <= kMaxTerms,
            "TensorRT has no large products of integers");
  return sumIntegers(c, terms, terms.rank() - 2);
}

Layer lower(Converter &c, hlo::DotGeneralOp op) {
  hlo::DotDimensionNumbersAttr roles = op.getDotDimensionNumbers();
  Type element = op.getType().getElementType();
  Layer lhs = factorOf(c, op.getLhs(), element);
  Layer rhs = factorOf(c, op.getRhs(), element);
  ArrayRef<int64_t> batch = roles.getLhsBatchingDimensions(),
                    depth = roles.getLhsContractingDimensions();
  Dimensions rows = otherDimensions(lhs.rank(), batch, depth);
  Dimensions columns =
      otherDimensions(rhs.rank(), roles.getRhsBatchingDimensions(),
                      roles.getRhsContractingDimensions());

  Shape left = pick(lhs.shape(), batch), right = left;
  Size terms = product(pick(lhs.shape(), depth));
  // Without a batch, the rows can keep their dimensions.
  if (batch.empty() && !rows.empty()) {
    left = pick(lhs.shape(), rows);
    right.assign(rows.size() - 1, 1);
  } else {
    left.push_back(product(pick(lhs.shape(), rows)));
  }
  Shape result = left;
  result.push_back(product(pick(rhs.shape(), columns)));
  left.push_back(terms);
  right.append({terms, result.back()});
  lhs = lhs.transpose(join({batch, rows, depth})).reshape(left);
  rhs = rhs.transpose(join({roles.getRhsBatchingDimensions(),
                            roles.getRhsContractingDimensions(), columns}))
            .reshape(right);

  Layer sums =
      lhs.isFloat()
          ? lhs.into<MatrixMultiplyOp>(result, rhs, MatrixOperation::kNONE,
                                       MatrixOperation::kNONE)
          : sumTerms(c, lhs, rhs);
  if (!c.obstacle.empty())
    return {};
  return convertTo(sums.reshape(shapeOf(op.getResult())), element);
}

namespace {
struct Padded {
  Value input;
  Dimensions before, after;
};
} // namespace

/// The layer can pad with zeros by itself.
static Padded withoutPadding(Value input, ArrayRef<int64_t> spatial) {
  Padded plain = {input, Dimensions(spatial.size()),
                  Dimensions(spatial.size())};
  auto pad = input.getDefiningOp<hlo::PadOp>();
  if (!pad || !matchPattern(pad.getPaddingValue(), m_PosZeroFloat()))
    return plain;
  Shape low = pad.getEdgePaddingLow(), high = pad.getEdgePaddingHigh();
  Padded own = {pad.getOperand(), {}, {}};
  for (int64_t d : spatial) {
    own.before.push_back(std::exchange(low[d], 0).constant().value_or(-1));
    own.after.push_back(std::exchange(high[d], 0).constant().value_or(-1));
    if (std::min(own.before.back(), own.after.back()) < 0)
      return plain;
  }
  Shape none(low.size());
  return low == none && high == none && pad.getInteriorPadding() == none
             ? own
             : plain;
}

Layer lower(Converter &c, hlo::ConvolutionOp op) {
  hlo::ConvDimensionNumbersAttr roles = op.getDimensionNumbers();
  Type element = op.getType().getElementType();
  ArrayRef<int64_t> spatial = roles.getInputSpatialDimensions();
  if (!c.require(element.isFloat(), "TensorRT convolves only floats") ||
      !c.require(!spatial.empty() && spatial.size() <= 3,
                 "TensorRT convolves in 1 to 3 dimensions") ||
      !c.require(op.getBatchGroupCount() == 1,
                 "TensorRT has no groups along the batch") ||
      !c.require(op.getRhs().getType().hasStaticShape(),
                 "TensorRT needs a kernel of fixed size"))
    return {};

  Padded padded = withoutPadding(op.getLhs(), spatial);
  Layer input =
      factorOf(c, padded.input, element)
          .transpose(join({roles.getInputBatchDimension(),
                           roles.getInputFeatureDimension(), spatial}));
  Layer kernel = factorOf(c, op.getRhs(), element)
                     .transpose(join({roles.getKernelOutputFeatureDimension(),
                                      roles.getKernelInputFeatureDimension(),
                                      roles.getKernelSpatialDimensions()}));
  Dimensions order =
      join({roles.getOutputBatchDimension(), roles.getOutputFeatureDimension(),
            roles.getOutputSpatialDimensions()});
  hlo::Window window = op.getWindow();
  Layer sums = input.into<ConvolutionOp>(
      pick(shapeOf(op.getResult()), order), kernel, /*bias=*/Value(),
      window.strides, padded.before, padded.after, op.getFeatureGroupCount(),
      c.b.getDenseI64ArrayAttr(window.windowDilations));
  return convertTo(sums, element).transpose(invertPermutationVector(order));
}

} // namespace plait::tensorrt
