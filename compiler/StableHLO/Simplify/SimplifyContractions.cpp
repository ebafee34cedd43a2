// Absorbs transposes into the dimension numbers of contractions.

#include "StableHLO/Builders/Dimensions.h"
#include "StableHLO/Simplify/Simplify.h"

using namespace mlir;

namespace plait::stablehlo {

namespace {
/// An operand, seen through the transpose that may define it.
struct Untransposed {
  explicit Untransposed(Value operand) : source(operand) {
    if (auto transpose = operand.getDefiningOp<TransposeOp>()) {
      source = transpose.getOperand();
      permutation = llvm::to_vector(transpose.getPermutation());
    } else {
      llvm::append_range(
          permutation,
          llvm::seq<int64_t>(cast<ShapedType>(operand.getType()).getRank()));
    }
  }

  /// The dimension of `source` that is `dimension` of the operand.
  int64_t operator()(int64_t dimension) const { return permutation[dimension]; }
  SmallVector<int64_t> operator()(ArrayRef<int64_t> dimensions) const {
    return llvm::map_to_vector(dimensions, *this);
  }

  Value source;
  SmallVector<int64_t> permutation;
};
} // namespace

/// A `dot_general` keeps the free dimensions of an operand in their order. This
/// appends where each of the transpose's lands once the source takes its place.
static void appendFreePlaces(SmallVectorImpl<int64_t> &places,
                             const Untransposed &operand,
                             ArrayRef<int64_t> batching,
                             ArrayRef<int64_t> contracting) {
  SmallVector<int64_t> free = operand(
      otherDimensions(operand.permutation.size(), batching, contracting));
  int64_t first = std::ssize(places);
  for (int64_t dimension : free)
    places.push_back(first + llvm::count_if(free, [&](int64_t other) {
                       return other < dimension;
                     }));
}

static Value absorbIntoDot(DotGeneralOp op, OpBuilder &builder,
                           const Ranges &) {
  Untransposed lhs(op.getLhs()), rhs(op.getRhs());
  if (lhs.source == op.getLhs() && rhs.source == op.getRhs())
    return {};
  DotDimensionNumbersAttr numbers = op.getDotDimensionNumbers();
  ArrayRef<int64_t> lhsBatch = numbers.getLhsBatchingDimensions();
  ArrayRef<int64_t> rhsBatch = numbers.getRhsBatchingDimensions();
  ArrayRef<int64_t> lhsSum = numbers.getLhsContractingDimensions();
  ArrayRef<int64_t> rhsSum = numbers.getRhsContractingDimensions();

  auto places = llvm::to_vector(llvm::seq<int64_t>(lhsBatch.size()));
  appendFreePlaces(places, lhs, lhsBatch, lhsSum);
  appendFreePlaces(places, rhs, rhsBatch, rhsSum);
  Shape old = shapeOf(op), shape = old;
  for (auto [size, place] : llvm::zip(old, places))
    shape[place] = size;

  Value dot = DotGeneralOp::create(
      builder, op.getLoc(), getTensorType(shape, op.getType().getElementType()),
      lhs.source, rhs.source,
      DotDimensionNumbersAttr::get(op.getContext(), lhs(lhsBatch),
                                   rhs(rhsBatch), lhs(lhsSum), rhs(rhsSum)),
      op.getPrecisionConfigAttr(), op.getAlgorithmAttr());
  return createTranspose(builder, op.getLoc(), dot, places);
}

static Value absorbIntoConvolution(ConvolutionOp op, OpBuilder &builder,
                                   const Ranges &) {
  Untransposed input(op.getLhs()), kernel(op.getRhs());
  if (input.source == op.getLhs() && kernel.source == op.getRhs())
    return {};
  ConvDimensionNumbersAttr old = op.getDimensionNumbers();
  ConvolutionOp copy = op.clone();
  copy->setOperands({input.source, kernel.source});
  copy.setDimensionNumbersAttr(ConvDimensionNumbersAttr::get(
      op.getContext(), input(old.getInputBatchDimension()),
      input(old.getInputFeatureDimension()),
      input(old.getInputSpatialDimensions()),
      kernel(old.getKernelInputFeatureDimension()),
      kernel(old.getKernelOutputFeatureDimension()),
      kernel(old.getKernelSpatialDimensions()), old.getOutputBatchDimension(),
      old.getOutputFeatureDimension(), old.getOutputSpatialDimensions()));
  builder.insert(copy);
  return copy;
}

void addContractionRules(RuleSet &rules) {
  rules.add(absorbIntoDot);
  rules.add(absorbIntoConvolution);
}

} // namespace plait::stablehlo
