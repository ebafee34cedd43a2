#include "Backends/CPU/CPU.h"

#include "Backends/CPU/Transforms/NarrowWeights.h"
#include "Executor/Native/Processor.h"
#include "Plan/Transforms/Weights.h"
#include "StableHLO/Builders/ChannelsLast.h"
#include "StableHLO/Builders/Dimensions.h"
#include "StableHLO/Builders/Rewriting.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::cpu {

#define GEN_PASS_DEF_PACKCONTRACTIONSPASS
#include "Backends/CPU/Passes.h.inc"

namespace {

/// With fewer columns, most of each panel would be padding.
constexpr int64_t kMinColumns = 4;
/// With fewer rows, packing at run time costs more than the product.
constexpr int64_t kMinRows = 3;
/// A smaller product is done before a blocked kernel has set up its loops.
constexpr int64_t kMinMultiplications = 512;
/// A batch of such products runs better with one in each lane.
constexpr int64_t kMinLaneBatch = 8, kMaxTinyOrder = 8, kMaxTinyDepth = 32;

Shape stridesOf(ArrayRef<Size> shape) {
  Shape strides;
  for (size_t d : llvm::seq(shape.size()))
    strides.push_back(product(shape.drop_front(d + 1)));
  return strides;
}

/// An operand of a dot, and the roles of its dimensions.
struct Factor {
  Value value;
  SmallVector<int64_t> batch, contracting;
  SmallVector<int64_t> free =
      otherDimensions(shapeOf(value).size(), batch, contracting);

  Size count(ArrayRef<int64_t> dimensions) const {
    return product(pick(shapeOf(value), dimensions));
  }
  /// Whether the contracting dimensions already form one run in memory.
  bool hasContiguousDepth() const {
    Shape shape = shapeOf(value), strides = stridesOf(shape);
    Size run = 1;
    for (int64_t d : llvm::reverse(contracting)) {
      if (shape[d] != 1 && strides[d] != run)
        return false;
      run *= shape[d];
    }
    return true;
  }
};

/// What a factor is before it is widened to 32 bits.
Value beforeWidening(Value value) {
  auto widening = value.getDefiningOp<ConvertOp>();
  Type element = getElementTypeOrSelf(value);
  return widening && (element.isSignlessInteger(32) || element.isF32())
             ? widening.getOperand()
             : value;
}

bool fitsInI16(Value value) {
  Type element = getElementTypeOrSelf(beforeWidening(value));
  return element.isInteger() && (element.getIntOrFloatBitWidth() <= 8 ||
                                 element.isSignlessInteger(16));
}

/// The instruction for pairs of bf16 takes subnormal numbers as zero. A batch
/// is left alone, since it may be half of an attention.
bool takesBF16Pairs(DotGeneralOp op) {
  return executor::Processor::of(op).has(executor::kBF16Dots) &&
         executor::flushesSubnormals(op) &&
         op.getDotDimensionNumbers().getLhsBatchingDimensions().empty() &&
         llvm::all_of(op->getOperands(), [](Value value) {
           return getElementTypeOrSelf(beforeWidening(value)).isBF16();
         });
}

bool canPack(Operation *op) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  return isa<FloatType>(element) ||
         (isa<DotGeneralOp>(op) && element.isSignlessInteger(32) &&
          llvm::all_of(op->getOperands(), fitsInI16));
}

class Packer {
public:
  Packer(Operation *op, const plan::WeightAnalysis &weights,
         const Ranges &ranges)
      : b(op->getLoc(), op), weights(weights), ranges(ranges),
        element(getElementTypeOrSelf(op->getResult(0))),
        wide(element.isF64() || element.isInteger() ? element
                                                    : b.getF32Type()) {}

  /// The value that replaces the op, or null to leave it.
  Value rewrite(DotGeneralOp op);
  Value rewrite(ConvolutionOp op);

private:
  bool isWeight(Value value) const {
    return weights.kindOf(value) == plan::WeightAnalysis::Kind::Weight;
  }
  int64_t most(const Size &size) const { return ranges.rangeOf(size).max; }
  SizesAttr sizes(const Shape &shape) { return b.getAttr<SizesAttr>(shape); }

  Value convert(Value value, Type to) { return Tensor(b, value).convert(to); }
  Value reshape(Value value, const Shape &shape) {
    return Tensor(b, value).reshape(shape);
  }
  Value transpose(Value value, ArrayRef<int64_t> order);
  Value padLast(Value value, const Size &length);
  Value pack(Value value, const Shape &batch, const Size &depth,
             const Size &columns);
  bool shouldSwap(DotGeneralOp op, const Factor &lhs, const Factor &rhs) const;
  bool repaysPacking(const Factor &lhs, const Factor &rhs) const;
  Factor inPairs(const Factor &factor);

  ImplicitLocOpBuilder b;
  const plan::WeightAnalysis &weights;
  const Ranges &ranges;
  Type element;
  /// Narrow floats are multiplied and summed in f32.
  Type wide;
};

/// Folds with a transpose that makes `value`, and is a reshape if only
/// dimensions of 1 move.
Value Packer::transpose(Value value, ArrayRef<int64_t> order) {
  auto [source, combined] = foldTranspose(value, order);
  Shape shape = shapeOf(source);
  if (movesOnlyOnes(shape, combined))
    return reshape(source, pick(shape, combined));
  return TransposeOp::create(b, source, combined);
}

Value Packer::padLast(Value value, const Size &length) {
  Shape shape = shapeOf(value);
  Padding padding(shape.size());
  padding.high.back() = length - shape.back();
  return createZeroPad(b, b.getLoc(), value, padding, ranges);
}

/// From elements in the order [batch..., depth, columns] to panels.
Value Packer::pack(Value value, const Shape &batch, const Size &depth,
                   const Size &columns) {
  int64_t width = panelWidth(wide);
  Size panels = ceilDiv(columns, width);
  value = padLast(reshape(value, join<Size>({batch, Shape{depth, columns}})),
                  panels * width);
  auto first = static_cast<int64_t>(batch.size());
  return transpose(
      reshape(value, join<Size>({batch, Shape{depth, panels, width}})),
      join({llvm::to_vector(llvm::seq(first)), first + 1, first, first + 2}));
}

/// Whether the left operand should be the packed one, which gives the columns.
bool Packer::shouldSwap(DotGeneralOp op, const Factor &lhs,
                        const Factor &rhs) const {
  Size rows = lhs.count(lhs.free), columns = rhs.count(rhs.free);
  if (isWeight(rhs.value))
    return false;
  if (isWeight(lhs.value) && (rhs.hasContiguousDepth() ||
                              ranges.typicalOf(columns) < panelWidth(wide)))
    return true;
  // Columns should be what the result has last in the end.
  auto next =
      op->hasOneUse() ? dyn_cast<TransposeOp>(*op->user_begin()) : nullptr;
  return next && !lhs.free.empty() && most(rows) >= kMinColumns &&
         next.getPermutation().back() + 1 ==
             static_cast<int64_t>(lhs.batch.size() + lhs.free.size());
}

bool Packer::repaysPacking(const Factor &lhs, const Factor &rhs) const {
  Size rows = lhs.count(lhs.free), columns = rhs.count(rhs.free);
  Size depth = lhs.count(lhs.contracting);
  bool isBatchOfTiny =
      ranges.typicalOf(lhs.count(lhs.batch)) >= kMinLaneBatch &&
      most(max(rows, columns)) <= kMaxTinyOrder && most(depth) <= kMaxTinyDepth;
  return most(columns) >= kMinColumns && !isBatchOfTiny &&
         (most(rows) >= kMinRows || isWeight(rhs.value)) &&
         most(rows * columns * depth) >= kMinMultiplications;
}

/// Makes the depth the last dimension, with two steps in each i32.
Factor Packer::inPairs(const Factor &factor) {
  auto outer = join({factor.batch, factor.free});
  Shape shape = pick(shapeOf(factor.value), outer);
  Size depth = factor.count(factor.contracting), pairs = ceilDiv(depth, 2);
  Type half = wide.isInteger() ? Type(b.getI16Type()) : b.getBF16Type();
  Value halves = transpose(convert(beforeWidening(factor.value), half),
                           join({outer, factor.contracting}));
  halves =
      padLast(reshape(halves, join<Size>({shape, Shape{depth}})), 2 * pairs);
  shape.push_back(pairs);
  return {
      ReinterpretOp::create(b, getTensorType(shape, b.getI32Type()), halves),
      llvm::to_vector(llvm::seq(std::ssize(factor.batch))),
      {std::ssize(outer)}};
}

Value Packer::rewrite(DotGeneralOp op) {
  DotDimensionNumbersAttr roles = op.getDotDimensionNumbers();
  Factor lhs = {op.getLhs(), llvm::to_vector(roles.getLhsBatchingDimensions()),
                llvm::to_vector(roles.getLhsContractingDimensions())};
  Factor rhs = {op.getRhs(), llvm::to_vector(roles.getRhsBatchingDimensions()),
                llvm::to_vector(roles.getRhsContractingDimensions())};
  bool swapped = shouldSwap(op, lhs, rhs);
  if (swapped)
    std::swap(lhs, rhs);
  if (!repaysPacking(lhs, rhs))
    return nullptr;

  Type factor = wide;
  if (wide.isInteger() || (wide.isF32() && takesBF16Pairs(op))) {
    factor = b.getI32Type();
    lhs = inPairs(lhs);
    rhs = inPairs(rhs);
  }
  Size columns = rhs.count(rhs.free), depth = lhs.count(lhs.contracting);
  Shape batchShape = pick(shapeOf(lhs.value), lhs.batch);
  Shape outer = join<Size>({batchShape, pick(shapeOf(lhs.value), lhs.free)});
  auto order = join({lhs.batch, lhs.free});
  Value view = convert(lhs.value, factor);
  Shape strides = pick(stridesOf(shapeOf(view)), order);
  if (!lhs.hasContiguousDepth()) {
    view = transpose(view, join({order, lhs.contracting}));
    strides = stridesOf(shapeOf(view));
    strides.truncate(order.size());
  }
  auto toPanels = [&](Value value) {
    return pack(transpose(value, join({rhs.batch, rhs.contracting, rhs.free})),
                batchShape, depth, columns);
  };
  Value right = convert(rhs.value, factor);
  Value packed = isWeight(rhs.value) && factor.isF32()
                     ? packNarrow(b, right, toPanels)
                     : nullptr;
  if (!packed)
    packed = toPanels(right);
  auto *firstRow = strides.begin() + batchShape.size();
  Value result = MatmulOp::create(
      b, getTensorType(join<Size>({outer, Shape{columns}}), wide), view, packed,
      sizes(Shape(strides.begin(), firstRow)),
      sizes(Shape(firstRow, strides.end())), sizes({}), sizes({}), depth);
  result =
      reshape(result, join<Size>({outer, pick(shapeOf(rhs.value), rhs.free)}));
  result = convert(result, element);
  if (!swapped)
    return result;

  auto restore = llvm::to_vector(llvm::seq(op.getType().getRank()));
  std::rotate(restore.begin() + batchShape.size(),
              restore.begin() + outer.size(), restore.end());
  return TransposeOp::create(b, result, restore);
}

Value Packer::rewrite(ConvolutionOp op) {
  ConvDimensionNumbersAttr roles = op.getDimensionNumbers();
  auto outputOrder = outputOrderOf(roles);
  Shape output = pick(shapeOf(op.getResult()), outputOrder);
  auto groups =
      static_cast<int64_t>(op.getFeatureGroupCount() * op.getBatchGroupCount());
  Size columns = floorDiv(output.back(), groups);
  if (most(columns) < kMinColumns ||
      ranges.rangeOf(product(shapeOf(op.getRhs()))).min == 0)
    return nullptr;

  // Channels last, so that a tap is a run in memory.
  Value input = transpose(convert(op.getLhs(), wide), inputOrderOf(roles));
  Shape strides = stridesOf(shapeOf(input));
  Shape tapCounts = kernels::reducedExtents(op), tapStrides;
  Size channels = tapCounts.pop_back_val();
  Shape rowStrides = {strides.front()};
  Window window = op.getWindow();
  for (size_t d : llvm::seq(tapCounts.size())) {
    rowStrides.push_back(strides[d + 1] * window.strides[d]);
    tapStrides.push_back(strides[d + 1] * window.windowDilations[d]);
  }
  // Taps that lie end to end are one longer run.
  Size fullDepth = product(tapCounts) * channels, depth = channels;
  while (!tapCounts.empty() &&
         (tapCounts.back() == 1 || tapStrides.back() == depth)) {
    depth *= tapCounts.pop_back_val();
    tapStrides.pop_back();
  }

  Value kernel = transpose(convert(op.getRhs(), wide),
                           join({roles.getKernelSpatialDimensions(),
                                 roles.getKernelInputFeatureDimension(),
                                 roles.getKernelOutputFeatureDimension()}));
  kernel = transpose(reshape(kernel, {fullDepth, groups, columns}), {1, 0, 2});
  Size groupStride = op.getBatchGroupCount() == 1
                         ? channels
                         : output.front() * strides.front();
  Shape positions(ArrayRef(output).drop_back());
  Value result = MatmulOp::create(
      b,
      getTensorType(join<Size>({Shape{groups}, positions, Shape{columns}}),
                    wide),
      input, pack(kernel, {groups}, fullDepth, columns), sizes({groupStride}),
      sizes(rowStrides), sizes(tapCounts), sizes(tapStrides), depth);

  auto rank = static_cast<int64_t>(output.size());
  result = transpose(
      convert(result, element),
      join({llvm::to_vector(llvm::seq<int64_t>(1, rank)), int64_t{0}, rank}));
  return transpose(reshape(result, output),
                   invertPermutationVector(outputOrder));
}

struct PackContractionsPass
    : impl::PackContractionsPassBase<PackContractionsPass> {
  void runOnOperation() override {
    Ranges ranges = rangesOf(getOperation());
    plan::WeightAnalysis weights(getOperation(),
                                 llvm::IsaPred<BroadcastInDimOp>);
    SmallVector<Operation *> replaced;
    getOperation()->walk([&](Operation *op) {
      if (!isa<ConvolutionOp, DotGeneralOp>(op) || !canPack(op))
        return;
      Packer packer(op, weights, ranges);
      Value result = isa<DotGeneralOp>(op)
                         ? packer.rewrite(cast<DotGeneralOp>(op))
                         : packer.rewrite(cast<ConvolutionOp>(op));
      if (!result)
        return;
      op->getResult(0).replaceAllUsesWith(result);
      replaced.push_back(op);
    });
    // Only now, so that no new op has the address of one that was analyzed.
    for (Operation *op : replaced)
      op->erase();
  }
};

} // namespace
} // namespace plait::cpu
