#include "StableHLO/Simplify/Matchers.h"

#include "StableHLO/IR/TensorTypes.h"
#include "StableHLO/Shapes/IntegerArithmetic.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace plait::stablehlo {

std::optional<Broadcast> asBroadcast(Value value) {
  if (auto broadcast = value.getDefiningOp<BroadcastInDimOp>())
    return Broadcast{broadcast.getOperand(),
                     llvm::to_vector(broadcast.getBroadcastDimensions())};
  auto reshape = value.getDefiningOp<ReshapeOp>();
  if (!reshape ||
      reshape.getType().getRank() <= reshape.getOperand().getType().getRank())
    return std::nullopt;

  Shape source = shapeOf(reshape.getOperand());
  SmallVector<int64_t> dimensions;
  for (auto [i, size] : llvm::enumerate(shapeOf(value))) {
    if (dimensions.size() < source.size() && size == source[dimensions.size()])
      dimensions.push_back(static_cast<int64_t>(i));
    else if (size != 1)
      return std::nullopt;
  }
  if (dimensions.size() != source.size())
    return std::nullopt;
  return Broadcast{reshape.getOperand(), dimensions};
}

Value asScalar(Value value) {
  if (isa_and_nonnull<BroadcastInDimOp, ReshapeOp>(value.getDefiningOp()) &&
      rankOf(value) > 0)
    value = value.getDefiningOp()->getOperand(0);
  return rankOf(value) == 0 ? value : Value();
}

std::optional<Size> asSize(Value scalar, const Ranges &ranges) {
  Type element = getElementTypeOrSelf(scalar);
  if (APInt bits; matchPattern(scalar, m_ConstantInt(&bits)))
    return toSize(bits, element);
  auto size = scalar.getDefiningOp<SizeOp>();
  if (size && fitsIn(size.getValue(), element, ranges))
    return size.getValue();
  return std::nullopt;
}

bool hasOneIndexVector(Value indices, int64_t vectorDimension) {
  Shape shape = shapeOf(indices);
  return llvm::all_of(llvm::seq(std::ssize(shape)), [&](int64_t d) {
    return d == vectorDimension || shape[d] == 1;
  });
}

bool compareNumbers(ComparisonDirection direction, double lhs, double rhs) {
  using enum ComparisonDirection;
  switch (direction) {
  case EQ:
    return lhs == rhs;
  case NE:
    return lhs != rhs;
  case GE:
    return lhs >= rhs;
  case GT:
    return lhs > rhs;
  case LE:
    return lhs <= rhs;
  case LT:
    return lhs < rhs;
  }
  llvm_unreachable("unknown direction");
}

Shape movedShapeOf(Operation *op) {
  return shapeOf(isa<DynamicSliceOp>(op) ? op->getResult(0)
                                         : op->getOperand(1));
}

} // namespace plait::stablehlo
