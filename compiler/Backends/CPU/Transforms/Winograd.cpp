// Winograd's F(4, 3) along one dimension. A tile of six inputs and a window of
// three are both evaluated at six points, multiplied there, and interpolated to
// four outputs: six products in place of twelve. Doing so along a second
// dimension would cost as much in memory traffic as it saves in arithmetic.

#include "Backends/CPU/CPU.h"

#include "Plan/Transforms/Weights.h"
#include "StableHLO/Builders/ChannelsLast.h"
#include "StableHLO/Builders/Dimensions.h"
#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Builders/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::cpu {

#define GEN_PASS_DEF_WINOGRADPASS
#include "Backends/CPU/Passes.h.inc"

namespace {

constexpr int64_t kWindow = 3, kOutputs = 4, kInputs = 6;
/// The sixth is infinity. Points near 1, in pairs of opposites, round least and
/// leave the most zeros in the matrices.
constexpr std::array kPoints = {0.0, 0.625, -0.625, 1.5, -1.5};
/// The multiply-adds that take as long as moving one element through memory.
constexpr int64_t kMove = 24;

using Row = SmallVector<double, kInputs>;
using Matrix = SmallVector<Row, kInputs>;

/// The polynomial whose roots are the points other than number `skipped`.
Row polynomialWithout(size_t skipped) {
  Row terms(kInputs);
  terms[0] = 1;
  for (auto [number, root] : llvm::enumerate(kPoints))
    if (number != skipped)
      for (size_t power : llvm::reverse(llvm::seq<size_t>(kInputs)))
        terms[power] = (power > 0 ? terms[power - 1] : 0) - root * terms[power];
  return terms;
}

Matrix inputMatrix() {
  return llvm::map_to_vector<kInputs>(llvm::seq<size_t>(kInputs),
                                      polynomialWithout);
}

Matrix windowMatrix() {
  Matrix rows;
  for (double point : kPoints) {
    double divisor = 1;
    for (double other : kPoints)
      divisor *= other == point ? 1 : point - other;
    rows.push_back({1 / divisor, point / divisor, point * point / divisor});
  }
  rows.push_back({0, 0, 1});
  return rows;
}

Matrix outputMatrix() {
  Matrix rows(kOutputs);
  for (auto [power, row] : llvm::enumerate(rows)) {
    for (double point : kPoints)
      row.push_back(std::pow(point, power));
    row.push_back(power + 1 == kOutputs);
  }
  return rows;
}

/// Applies `matrix` to tensors of one shape, and stacks the results in a new
/// dimension before the last.
Tensor transform(const Matrix &matrix, function_ref<Tensor(int64_t)> part) {
  auto parts = llvm::map_to_vector(llvm::seq(std::ssize(matrix[0])), part);
  Shape shape = parts[0].shape();
  shape.insert(shape.end() - 1, 1);
  SmallVector<Tensor> results;
  for (const Row &row : matrix) {
    SmallVector<Tensor> terms;
    for (auto [x, factor] : llvm::zip(parts, row))
      if (factor != 0)
        terms.push_back(factor == 1 ? x : x * factor);
    results.push_back(std::accumulate(terms.begin() + 1, terms.end(), terms[0])
                          .reshape(shape));
  }
  return Tensor::concatenate(results, std::ssize(shape) - 2);
}

/// Makes one of `dimension` and the next.
Tensor merge(Tensor x, size_t dimension) {
  Shape shape = x.shape();
  shape[dimension + 1] *= shape[dimension];
  shape.erase(shape.begin() + dimension);
  return x.reshape(shape);
}

bool isWorthwhile(ConvolutionOp op, bool hasConstantKernel,
                  const Ranges &ranges) {
  ConvDimensionNumbersAttr roles = op.getDimensionNumbers();
  Shape kernel = shapeOf(op.getRhs()), result = shapeOf(op.getResult());
  Window window = op.getWindow();
  bool wantsFullPrecision =
      op.getPrecisionConfig() &&
      llvm::is_contained(
          *op.getPrecisionConfig(),
          PrecisionAttr::get(op.getContext(), Precision::HIGHEST));
  auto isF32 = [](Type type) { return getElementTypeOrSelf(type).isF32(); };
  if (wantsFullPrecision || !isF32(op.getType()) ||
      !llvm::all_of(op.getOperandTypes(), isF32) ||
      op.getFeatureGroupCount() != 1 || op.getBatchGroupCount() != 1 ||
      window.strides.empty() || window.strides.back() != 1 ||
      window.windowDilations.back() != 1 || !product(kernel).constant() ||
      kernel[roles.getKernelSpatialDimensions().back()] != kWindow)
    return false;

  auto typical = [&](const Size &size) {
    return static_cast<double>(ranges.typicalOf(size));
  };
  Size width = result[roles.getOutputSpatialDimensions().back()];
  double inputs = typical(kernel[roles.getKernelInputFeatureDimension()]);
  double outputs = typical(kernel[roles.getKernelOutputFeatureDimension()]);
  double weights = typical(product(kernel));
  double positions = typical(product(result)) / outputs;
  double share =
      typical(ceilDiv(width, kOutputs) * kInputs) / typical(width * kWindow);
  // The transformed kernel is twice as large. If it is not made ahead of time,
  // it is also written, and packed.
  double moved = positions * (inputs + 3 * outputs) +
                 weights * (hasConstantKernel ? 1 : 6);
  return positions * weights * (1 - share) > kMove * moved;
}

/// Evaluates each tile of the last dimension but one at the points.
Tensor transformInput(Tensor input, const Size &tiles, const Ranges &ranges) {
  ImplicitLocOpBuilder &b = input.builder();
  int64_t axis = std::ssize(input.shape()) - 2;
  Padding toWholeTiles(input.shape().size());
  toWholeTiles.high[axis] =
      tiles * kOutputs + kWindow - 1 - input.shape()[axis];
  input = {b, createZeroPad(b, b.getLoc(), input, toWholeTiles, ranges)};
  return transform(inputMatrix(), [&](int64_t first) {
    Shape split = input.shape();
    split[axis] = tiles;
    Shape column = split;
    split.insert(split.end() - 1, kOutputs);
    int64_t start = first < kOutputs ? 0 : kInputs - kOutputs;
    return input.slice(axis, start, tiles * kOutputs)
        .reshape(split)
        .slice(axis + 1, first - start, 1)
        .reshape(column);
  });
}

void rewrite(ConvolutionOp op, const Ranges &ranges) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  ConvDimensionNumbersAttr roles = op.getDimensionNumbers();
  auto resultOrder = outputOrderOf(roles);
  // All three tensors get the tiled dimension last but one.
  Shape shape = pick(shapeOf(op.getResult()), resultOrder);
  int64_t axis = std::ssize(shape) - 2;
  Size width = shape[axis], tiles = ceilDiv(width, kOutputs);

  Tensor input = Tensor(b, op.getLhs()).transpose(inputOrderOf(roles));
  Tensor points = transformInput(input, tiles, ranges);
  Tensor kernel =
      Tensor(b, op.getRhs())
          .transpose(join({roles.getKernelInputFeatureDimension(),
                           roles.getKernelSpatialDimensions(),
                           roles.getKernelOutputFeatureDimension()}));
  kernel = transform(windowMatrix(),
                     [&](int64_t tap) { return kernel.slice(axis, tap, 1); });

  // Each point is a group of features.
  Value lhs = merge(points, axis + 1), rhs = merge(kernel, axis + 1);
  auto grouped = cast<ConvolutionOp>(b.clone(*op));
  grouped->setOperands({lhs, rhs});
  grouped.setFeatureGroupCount(kInputs);
  auto spatial = llvm::to_vector(llvm::seq_inclusive<int64_t>(1, axis));
  grouped.setDimensionNumbersAttr(
      ConvDimensionNumbersAttr::get(b.getContext(), 0, axis + 1, spatial, 0,
                                    axis + 1, spatial, 0, axis + 1, spatial));
  Size features = shape.back();
  shape[axis] = tiles;
  shape.back() *= kInputs;
  grouped.getResult().setType(
      cast<RankedTensorType>(getTensorType(shape, input.element())));

  Tensor result = transform(outputMatrix(), [&](int64_t point) {
    return Tensor(b, grouped).slice(axis + 1, features * point, features);
  });
  result = merge(result, axis)
               .slice(axis, 0, width)
               .transpose(invertPermutationVector(resultOrder));
  if (auto restore = Value(result).getDefiningOp<TransposeOp>())
    restore->setAttr(kRestoresLayout, b.getUnitAttr());
  op.replaceAllUsesWith(Value(result));
}

struct WinogradPass : impl::WinogradPassBase<WinogradPass> {
  void runOnOperation() override {
    Ranges ranges = rangesOf(getOperation());
    plan::WeightAnalysis weights(getOperation(),
                                 llvm::IsaPred<BroadcastInDimOp>);
    SmallVector<ConvolutionOp> chosen;
    getOperation()->walk([&](ConvolutionOp op) {
      if (isWorthwhile(op,
                       weights.kindOf(op.getRhs()) ==
                           plan::WeightAnalysis::Kind::Weight,
                       ranges))
        chosen.push_back(op);
    });
    for (ConvolutionOp op : chosen) {
      rewrite(op, ranges);
      op.erase();
    }
  }
};

} // namespace
} // namespace plait::cpu
