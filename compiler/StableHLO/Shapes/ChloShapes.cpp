// The shape rules of the CHLO ops that are not elementwise.

#include "StableHLO/CHLO/Chlo.h"
#include "StableHLO/Shapes/Dimensions.h"
#include "StableHLO/Shapes/ShapeRules.h"
#include "StableHLO/Shapes/SizeAnalysis.h"

using namespace mlir;

namespace plait::stablehlo {

/// As in `dynamic_broadcast_in_dim`, a dimension is repeated only if it is
/// known to be 1.
static Shape broadcastShape(Operation *op, MutableArrayRef<Shape> operands,
                            Requirements &require) {
  Shape shape(cast<ShapedType>(op->getResult(0).getType()).getRank(), 1);
  SmallVector<SmallVector<Size *>> copied(shape.size());
  for (auto [operand, own] : llvm::zip(op->getOpOperands(), operands))
    for (auto [size, dimension] :
         llvm::zip(own, chlo::broadcastDimensionsOf(operand)))
      if (size != 1)
        copied[dimension].push_back(&size);

  for (auto [dimension, common, sizes] : llvm::enumerate(shape, copied)) {
    for (Size *size : sizes)
      if (common == 1 || size->constant())
        common = *size;
    for (Size *size : sizes) {
      require.equal(op, *size, common,
                    "equal sizes in dimension " + Twine(dimension),
                    Requirement::Kind::ProbablyZero);
      *size = common;
    }
  }
  return shape;
}

static Shape raggedShape(chlo::RaggedDotOp op, MutableArrayRef<Shape> operands,
                         Requirements &require) {
  chlo::RaggedDotDimensionNumbersAttr numbers =
      op.getRaggedDotDimensionNumbers();
  chlo::RaggedRoles roles = op.getRoles();
  Shape &lhs = operands[0], &rhs = operands[1], &sizes = operands[2];
  auto unify = [&](Size &a, Size &b, StringRef what) {
    require.unify(op, {&a, &b}, "equal sizes in its " + what);
  };
  for (auto [i, size] : llvm::zip(roles.outer, llvm::drop_end(sizes)))
    unify(lhs[i], size, "lhs and group sizes");
  for (auto [i, j] : llvm::zip(numbers.getLhsBatchingDimensions(),
                               numbers.getRhsBatchingDimensions()))
    unify(lhs[i], rhs[j], "batching dimensions");
  for (auto [i, j] : llvm::zip(numbers.getLhsContractingDimensions(),
                               numbers.getRhsContractingDimensions()))
    unify(lhs[i], rhs[j], "contracting dimensions");
  for (int64_t i : numbers.getRhsGroupDimensions())
    unify(rhs[i], sizes.back(), "numbers of groups");

  Shape shape;
  if (roles.mode == chlo::RaggedRoles::Mode::Contracting)
    shape.push_back(sizes.back());
  shape.append(pick(lhs, numbers.getLhsBatchingDimensions()));
  shape.append(pick(lhs, roles.lhsFree));
  shape.append(pick(rhs, roles.rhsFree));
  return shape;
}

Shape inferChloShape(Operation *op, MutableArrayRef<Shape> operands,
                     Requirements &require) {
  if (auto constant = dyn_cast<chlo::ConstantOp>(op))
    return shapeOf(constant);
  if (auto dot = dyn_cast<chlo::RaggedDotOp>(op))
    return raggedShape(dot, operands, require);
  auto top = dyn_cast<chlo::TopKOp>(op);
  if (!top)
    return broadcastShape(op, operands, require);
  Shape shape = operands[0];
  Size k = top.getKAttr().getInt();
  require.atMost(op, k, std::exchange(shape.back(), k),
                 "rows of at least k elements");
  return shape;
}

LogicalResult SizeAnalysis::visitChloScan(Operation *op) {
  auto scan = cast<chlo::ScanOp>(op);
  Block &body = scan.getBody().front();
  int64_t dimension = scan.getDimensionAttr().getInt();
  Size length = scan.getStatedLength();
  if (ShapedType::isDynamic(scan.getStatedLength()))
    length = shapes.at(op->getOperand(0))[dimension];

  for (OpOperand &input : scan.getInputsMutable()) {
    Shape shape = shapes.at(input.get());
    requirements.equal(op, std::exchange(shape[dimension], length), length,
                       "inputs of equal length");
    castTo(input, shape);
    shape.erase(shape.begin() + dimension);
    shapes[body.getArgument(input.getOperandNumber())] = shape;
  }
  for (auto [init, carry] :
       llvm::zip(scan.getInitsMutable(), scan.getCarries())) {
    Shape shape = castToDeclared(init, carry.getType());
    shapes[body.getArgument(init.getOperandNumber())] = shape;
    shapes[carry] = shape;
  }
  if (failed(visit(body)))
    return failure();

  for (auto [yielded, result] :
       llvm::zip(body.getTerminator()->getOpOperands(), op->getResults())) {
    if (yielded.getOperandNumber() >= scan.getOutputs().size()) {
      agree(yielded, shapes.at(result));
      continue;
    }
    Shape shape = shapes.at(yielded.get());
    shape.insert(shape.begin() + dimension, length);
    shapes[result] = refineShape(op, shape, result.getType(), requirements);
  }
  return success();
}

} // namespace plait::stablehlo
