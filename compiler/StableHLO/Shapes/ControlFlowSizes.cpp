// The part of `SizeAnalysis` for loops and branches. A size is first taken to
// agree in all trips or branches. If nothing shows that it does, the next
// analysis has it among the varying ones, and gives it a local symbol.

#include "StableHLO/CHLO/Chlo.h"
#include "StableHLO/Shapes/Counters.h"
#include "StableHLO/Shapes/ShapeRules.h"
#include "StableHLO/Shapes/SizeAnalysis.h"

using namespace mlir;

namespace plait::stablehlo {

Shape SizeAnalysis::castToDeclared(OpOperand &operand, Type declared) {
  Shape shape = refineShape(operand.getOwner(), shapes.at(operand.get()),
                            declared, requirements);
  castTo(operand, shape);
  return shape;
}

VaryingSizes SizeAnalysis::findDisagreements() const {
  VaryingSizes found;
  for (const auto &[result, dimension, first, second] : agreements)
    if (isa<WhileOp, CaseOp>(result.getOwner()) &&
        cast<ShapedType>(result.getType()).isDynamicDim(dimension) &&
        !requirements.implyEqual(first, second))
      found.insert({result, dimension});
  return found;
}

Shape SizeAnalysis::vary(OpResult result, Shape shape) {
  for (auto [dimension, size] : llvm::enumerate(shape))
    if (varying.contains({result, dimension}))
      size = addLocal(result.getOwner(), {0, INT32_MAX});
  return shape;
}

void SizeAnalysis::limitVarying(OpResult result, const Shape &shape,
                                function_ref<Size(size_t)> limitOf) {
  for (auto [dimension, size] : llvm::enumerate(shape))
    if (varying.contains({result, dimension}))
      requirements.atMost(result.getOwner(), size, limitOf(dimension),
                          "a size within its bound");
}

void SizeAnalysis::agree(OpOperand &yielded, const Shape &shape) {
  OpResult result =
      yielded.getOwner()->getParentOp()->getResult(yielded.getOperandNumber());
  Shape agreed = shapes.at(yielded.get());
  for (auto [dimension, size] : llvm::enumerate(agreed))
    if (size != shape[dimension] && !varying.contains({result, dimension}))
      agreements.push_back({result, dimension, shape[dimension],
                            std::exchange(size, shape[dimension])});
  castTo(yielded, agreed);
}

/// A varying size has one symbol in the condition, whose range is the loop's,
/// another in the body, and a third after the loop.
LogicalResult SizeAnalysis::visitWhile(WhileOp loop) {
  Block &condition = loop.getCond().front(), &body = loop.getBody().front();
  SmallVector<Shape> initials;
  for (auto [initial, result] :
       llvm::zip(loop->getOpOperands(), loop->getResults())) {
    unsigned i = initial.getOperandNumber();
    initials.push_back(castToDeclared(initial, result.getType()));
    shapes[condition.getArgument(i)] = refineShape(
        loop, vary(result, initials[i]), result.getType(), requirements);
    if (isPassedOnUnchanged(loop, i))
      for (Value carried : std::initializer_list<Value>{
               condition.getArgument(i), body.getArgument(i), result})
        known.trackCopy(carried, initial.get());
  }
  auto carryTo = [&](ValueRange carried) {
    for (auto [value, result, tested, initial] : llvm::zip(
             carried, loop->getResults(), condition.getArguments(), initials)) {
      Shape shape = shapes[value] = vary(result, initial);
      limitVarying(result, shape, [&](size_t dimension) {
        return ranges.upperBound(shapes.at(tested)[dimension]);
      });
    }
  };
  if (failed(visit(condition)))
    return failure();
  carryTo(body.getArguments());
  if (failed(visit(body)))
    return failure();

  for (auto [yielded, result, initial] :
       llvm::zip(body.getTerminator()->getOpOperands(), loop->getResults(),
                 initials)) {
    agree(yielded, initial);
    unsigned i = yielded.getOperandNumber();
    limitVarying(result, shapes.at(condition.getArgument(i)), [&](size_t d) {
      const Size &next = shapes.at(yielded.get())[d];
      Size first = ranges.upperBound(initial[d]);
      if (ranges.provesAtMost(next, shapes.at(body.getArgument(i))[d]))
        return first;
      return ranges.max(first, ranges.upperBound(next));
    });
  }
  carryTo(loop->getResults());
  return success();
}

LogicalResult SizeAnalysis::visitCase(CaseOp op) {
  SmallVector<Operation *> terminators;
  size_t outerLocals = locals.size();
  for (Region &branch : op.getBranches()) {
    if (failed(visit(branch.front())))
      return failure();
    terminators.push_back(branch.front().getTerminator());
  }
  auto innerLocals = llvm::to_vector(
      llvm::make_first_range(llvm::drop_begin(locals, outerLocals)));

  for (OpResult result : op->getResults()) {
    unsigned i = result.getResultNumber();
    Shape first =
        castToDeclared(terminators.front()->getOpOperand(i), result.getType());
    for (Operation *terminator : llvm::drop_begin(terminators))
      agree(terminator->getOpOperand(i), first);
    Shape shape = shapes[result] = vary(result, first);
    // A symbol of the branch's own agrees with nothing outside.
    for (auto [dimension, size] : llvm::enumerate(shape))
      for (const Size &inner : innerLocals)
        if (size.uses(*inner.symbolName()))
          agreements.push_back({result, dimension, size, size + 1});
    limitVarying(result, shape, [&](size_t dimension) {
      Size most = 0;
      for (Operation *terminator : terminators)
        most = ranges.max(most, ranges.upperBound(shapes.at(
                                    terminator->getOperand(i))[dimension]));
      return most;
    });
  }
  return success();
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
