// The shape rules of the CHLO ops that are not elementwise.

#include "StableHLO/Builders/Dimensions.h"
#include "StableHLO/CHLO/Chlo.h"
#include "StableHLO/Shapes/RuleContext.h"

using namespace mlir;

namespace plait::stablehlo {

/// As in `dynamic_broadcast_in_dim`, a dimension is repeated only if it is
/// known to be 1.
static Shape broadcastShape(RuleContext &context) {
  Operation *op = context.op;
  Shape shape(context.declared.getRank(), 1);
  SmallVector<SmallVector<Size *>> copied(shape.size());
  for (auto [operand, own] : llvm::zip(op->getOpOperands(), context.operands))
    for (auto [size, dimension] :
         llvm::zip(own, chlo::broadcastDimensionsOf(operand)))
      if (size != 1)
        copied[dimension].push_back(&size);

  for (auto [dimension, common, sizes] : llvm::enumerate(shape, copied)) {
    for (Size *size : sizes)
      if (common == 1 || size->constant())
        common = *size;
    for (Size *size : sizes) {
      context.require.equal(op, *size, common,
                            "equal sizes in dimension " + Twine(dimension),
                            Requirement::Kind::ProbablyZero);
      *size = common;
    }
  }
  return shape;
}

static Shape raggedShape(RuleContext &context, chlo::RaggedDotOp op) {
  chlo::RaggedDotDimensionNumbersAttr numbers =
      op.getRaggedDotDimensionNumbers();
  chlo::RaggedRoles roles = op.getRoles();
  Shape &lhs = context.operands[0], &rhs = context.operands[1];
  Shape &sizes = context.operands[2];
  int64_t last = std::ssize(sizes) - 1;
  context.unifyPairs(lhs, roles.outer, sizes, llvm::to_vector(llvm::seq(last)),
                     "lhs and group sizes");
  context.unifyPairs(lhs, numbers.getLhsBatchingDimensions(), rhs,
                     numbers.getRhsBatchingDimensions(), "batching dimensions");
  context.unifyPairs(lhs, numbers.getLhsContractingDimensions(), rhs,
                     numbers.getRhsContractingDimensions(),
                     "contracting dimensions");
  context.unifyPairs(rhs, numbers.getRhsGroupDimensions(), sizes, last,
                     "numbers of groups");

  Shape shape;
  if (roles.mode == chlo::RaggedRoles::Mode::Contracting)
    shape.push_back(sizes.back());
  shape.append(pick(lhs, numbers.getLhsBatchingDimensions()));
  shape.append(pick(lhs, roles.lhsFree));
  shape.append(pick(rhs, roles.rhsFree));
  return shape;
}

Shape inferChloShape(RuleContext &context) {
  Operation *op = context.op;
  if (auto constant = dyn_cast<chlo::ConstantOp>(op))
    return shapeOf(constant);
  if (auto dot = dyn_cast<chlo::RaggedDotOp>(op))
    return raggedShape(context, dot);
  auto top = dyn_cast<chlo::TopKOp>(op);
  if (!top)
    return broadcastShape(context);
  Shape shape = context.operands[0];
  Size k = top.getKAttr().getInt();
  context.require.atMost(op, k, std::exchange(shape.back(), k),
                         "rows of at least k elements");
  return shape;
}

} // namespace plait::stablehlo
