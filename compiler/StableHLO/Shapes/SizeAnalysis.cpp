#include "StableHLO/Shapes/SizeAnalysis.h"

#include "StableHLO/CHLO/Chlo.h"
#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/Shapes/Bindings.h"
#include "StableHLO/Shapes/IntegerArithmetic.h"
#include "StableHLO/Shapes/LapackCalls.h"
#include "StableHLO/Shapes/ShapeRules.h"

using namespace mlir;

namespace plait::stablehlo {

SizeAnalysis::SizeAnalysis(func::FuncOp function,
                           const ArgumentSizes &arguments,
                           const VaryingSizes &varying, SizeSolver &solver)
    : known(solver.getRanges()), requirements(solver.getRanges()),
      varying(varying), solver(solver), ranges(solver.getRanges()) {
  auto resolve = [&](const Size &size) {
    Size resolved = solver.resolve(size);
    auto [low, high] = ranges.rangeOf(resolved);
    return low == high ? low : resolved;
  };
  for (auto [argument, shape] :
       llvm::zip(function.getArguments(), arguments.shapes))
    shapes[argument] = llvm::map_to_vector<4>(shape, resolve);
  for (const auto &[element, symbol] : arguments.values)
    known.trackSize(element, resolve(symbol));
  // The failure is kept for `check`.
  if (failed(visit(function.front())))
    return;
  Operation *exit = function.front().getTerminator();
  for (const auto &[result, dimension, bound] : arguments.resultBounds) {
    const Size &size = shapes.at(exit->getOperand(result))[dimension];
    requirements.atMost(exit, bound.min, size, "a size within " + bound.source);
    if (bound.max != Interval::kInfinity)
      requirements.atMost(exit, size, bound.max,
                          "a size within " + bound.source);
  }
}

LogicalResult SizeAnalysis::refuse(Operation *op, const Twine &message) {
  if (!refused) {
    refused = op;
    refusal = message.str();
    unknown = known.misses;
  }
  return failure();
}

LogicalResult SizeAnalysis::check() const {
  if (failed(requirements.checkPossible()))
    return failure();
  if (refused)
    return emitError(refused->getLoc(), refusal);
  for (const auto &[result, dimension, first, second] : agreements)
    if (!requirements.implyEqual(first, second))
      return emitError(result.getLoc())
             << "the size " << first.str() << " in dimension " << dimension
             << " of result " << result.getResultNumber()
             << " cannot change to " << second.str();
  for (const auto &[size, op] : locals)
    if (Size most = ranges.upperBound(size);
        most.constant() >= INT32_MAX || most.overflowed())
      return emitError(op->getLoc())
             << "a size "
             << (isa<WhileOp>(op) ? "grows in this loop" : "depends on data")
             << ", and nothing limits it; give its type #stablehlo.bounds, or "
                "give the bound "
             << size.str() << "=MIN..MAX, with a MAX below 2^31 - 1";
  return success();
}

LogicalResult SizeAnalysis::visit(Block &block) {
  return failure(
      llvm::any_of(block, [&](Operation &op) { return failed(visit(&op)); }));
}

SmallVector<Shape> SizeAnalysis::operandShapes(Operation *op) const {
  return llvm::to_vector_of<Shape>(llvm::map_range(
      op->getOperands(), [&](Value operand) { return shapes.at(operand); }));
}

void SizeAnalysis::castTo(OpOperand &operand, const Shape &shape) {
  if (shapes.at(operand.get()) != shape)
    operandCasts[&operand] = shape;
}

LogicalResult SizeAnalysis::visit(Operation *op) {
  known.misses.clear();
  if (isa<ReturnOp, func::ReturnOp, SendToOp>(op))
    return success();
  if (!isa_and_present<StablehloDialect, chlo::ChloDialect, SizesDialect>(
          op->getDialect()))
    return refuse(op, op->getName().getStringRef() + " is not supported yet");
  if (auto loop = dyn_cast<WhileOp>(op))
    return visitWhile(loop);
  if (auto branches = dyn_cast<CaseOp>(op))
    return visitCase(branches);
  if (isa<chlo::ScanOp>(op))
    return visitChloScan(op);
  if (isHandled(op))
    return visitHandledCall(cast<CustomCallOp>(op));
  if (isLapackCall(op))
    return visitLapackCall(op);

  auto call = dyn_cast<CustomCallOp>(op);
  if (call && call.getCallTargetName() == kBroadcastSizes)
    return visitBroadcastSizes(call);
  if (call && isBinding(call)) {
    visitBinding(call);
    return success();
  }
  if (!call || op->getNumResults() > 0)
    return visitByRule(op);
  if (call.getCallTargetName() == kShapeAssertion)
    return visitAssertion(call);
  if (call.getCallTargetName() == kNameSize && op->getNumOperands() == 1)
    visitName(call);
  return success();
}

LogicalResult SizeAnalysis::visitBroadcastSizes(CustomCallOp call) {
  Shape sizes;
  for (Value operand : call.getOperands())
    sizes.append(known.lookupAll(operand).value_or(Shape()));
  if (sizes.size() != 2 || call.getNumResults() != 1)
    return refuse(call, "a broadcast of sizes takes two, and gives one");
  if (sizes[0] == 1)
    sizes[0] = sizes[1];
  else if (sizes[1] != 1)
    requirements.unify(call, {&sizes[0], &sizes[1]},
                       "equal sizes to broadcast");
  shapes[call.getResult(0)] = {};
  known.trackSize(call.getResult(0), sizes[0]);
  return success();
}

void SizeAnalysis::visitName(CustomCallOp call) {
  auto name = dyn_cast_or_null<StringAttr>(call.getBackendConfigAttr());
  std::optional<Shape> value = known.lookupAll(call.getOperand(0));
  if (!name || !value || value->size() != 1)
    return;
  names.emplace_back(name.getValue(), value->front());
  known.trackSize(call.getOperand(0), value->front());
}

LogicalResult SizeAnalysis::visitByRule(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (op->getNumResults() == 0)
    return refuse(op, name + " is not supported yet");
  SmallVector<Shape> operands = operandShapes(op);
  llvm::Expected<SmallVector<Shape>> produced =
      inferShapes(op, operands, known, requirements);
  if (!produced)
    return refuse(op, llvm::toString(produced.takeError()));
  for (const Shape &shape : *produced)
    if (llvm::any_of(shape, std::mem_fn(&Size::overflowed)))
      return refuse(op, "a size of " + name + " overflows 64 bits");

  for (auto [operand, wanted] : llvm::zip(op->getOpOperands(), operands))
    castTo(operand, wanted);
  for (auto [result, shape] : llvm::zip(op->getResults(), *produced)) {
    Shape &refined = shapes[result];
    refined = refineShape(op, shape, result.getType(), requirements);
    if (refined != shape)
      producedShapes[op] = *produced;
  }

  if (auto size = dyn_cast<GetDimensionSizeOp>(op))
    known.trackSize(size, operands[0][size.getDimension()]);
  else
    known.track(op);

  for (Region &scalarComputation : op->getRegions()) {
    for (Value argument : scalarComputation.getArguments())
      shapes[argument] = {};
    if (failed(visit(scalarComputation.front())))
      return failure();
  }
  return success();
}

LogicalResult SizeAnalysis::visitLapackCall(Operation *op) {
  auto results = inferLapackShapes(op, operandShapes(op), known, requirements);
  if (!results)
    return refuse(op, llvm::toString(results.takeError()));
  for (auto [result, shape] : llvm::zip(op->getResults(), *results))
    shapes[result] = shape;
  return success();
}

LogicalResult SizeAnalysis::visitHandledCall(CustomCallOp call) {
  ValueRange given = call.getOperands().take_back(countShapeOperands(call));
  for (auto [number, result] : llvm::enumerate(call.getResults())) {
    auto type = cast<ShapedType>(result.getType());
    std::optional<Shape> shape;
    if (type.hasStaticShape())
      shape = Shape(type.getShape());
    else if (number < given.size())
      shape = known.lookupAll(given[number]);
    if (!shape || std::ssize(*shape) != type.getRank())
      return refuse(call, "result " + Twine(number) + " of the custom call '" +
                              call.getCallTargetName() +
                              "' needs a static shape, or one of its "
                              "indices_of_shape_operands that follows from the "
                              "arguments' sizes");
    requirements.nonNegative(call, *shape);
    shapes[result] = refineShape(call, *shape, type, requirements);
  }
  return success();
}

Size SizeAnalysis::addLocal(Operation *op, Interval range) {
  std::string name = "size." + std::to_string(locals.size());
  return locals.emplace_back(solver.addLocal(name, range), op).first;
}

void SizeAnalysis::visitBinding(CustomCallOp call) {
  ArrayRef<int64_t> range = call->getAttrOfType<DenseI64ArrayAttr>(kRange);
  shapes[call.getResult(0)] = {};
  known.trackSize(call.getResult(0), addLocal(call, {range[0], range[1]}));
}

bool SizeAnalysis::requirePredicate(CustomCallOp call, Value predicate,
                                    const Requirement &wording) {
  if (auto both = predicate.getDefiningOp<AndOp>())
    return requirePredicate(call, both.getLhs(), wording) &&
           requirePredicate(call, both.getRhs(), wording);
  std::optional<Size> truth = known.lookup({predicate, 0});
  if (!truth)
    return false;

  Requirement requirement = wording;
  requirement.size = *truth - 1;
  auto compare = predicate.getDefiningOp<CompareOp>();
  if (compare && compare.getComparisonDirection() != ComparisonDirection::NE) {
    std::optional<Size> lhs = known.lookup({compare.getLhs(), 0});
    std::optional<Size> rhs = known.lookup({compare.getRhs(), 0});
    if (!lhs || !rhs)
      return false;
    if (compare.getComparisonDirection() == ComparisonDirection::EQ) {
      requirement.kind = Requirement::Kind::Zero;
      requirement.size = *lhs - *rhs;
    } else {
      requirement.size = marginOf(compare.getComparisonDirection(), *lhs, *rhs);
    }
  }
  requirements.add(call, requirement);
  return true;
}

LogicalResult SizeAnalysis::visitAssertion(CustomCallOp call) {
  if (call.getNumOperands() == 0 || !shapes.at(call.getOperand(0)).empty() ||
      !getElementTypeOrSelf(call.getOperand(0)).isInteger(1))
    return refuse(call, "a shape_assertion needs a tensor<i1> as its first "
                        "operand");
  auto message = call->getAttrOfType<StringAttr>("error_message");
  Requirement wording = {Requirement::Kind::NonNegative,
                         0,
                         message ? message.str() : "a shape assertion failed",
                         {}};
  bool followsFromSizes = true;
  for (Value operand : call.getOperands().drop_front()) {
    std::optional<Size> value = known.lookup({operand, 0});
    followsFromSizes &= value.has_value();
    wording.values.push_back(value.value_or(0));
  }
  if (!followsFromSizes || !requirePredicate(call, call.getOperand(0), wording))
    assertionsOnData[call] = wording.message;
  return success();
}

} // namespace plait::stablehlo
