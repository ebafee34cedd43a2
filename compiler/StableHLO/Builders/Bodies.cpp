#include "StableHLO/Builders/Bodies.h"

#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Builders/Tensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace plait::stablehlo {

bool isScalarArithmetic(Region &body) {
  auto isScalar = [](Type type) { return shapeOf(type).empty(); };
  return llvm::all_of(body.front().without_terminator(), [&](Operation &op) {
    auto constant = dyn_cast<ConstantOp>(op);
    return (op.hasTrait<Elementwise>() || isa<BitcastConvertOp>(op) ||
            (constant && isa<SplatElementsAttr>(constant.getValue()))) &&
           llvm::all_of(op.getOperandTypes(), isScalar) &&
           llvm::all_of(op.getResultTypes(), isScalar);
  });
}

Operation *combinerOf(Block &reducer, size_t result) {
  Operation *op = reducer.back().getOperand(result).getDefiningOp();
  auto takes = [&](size_t argument) {
    return llvm::is_contained(op->getOperands(), reducer.getArgument(argument));
  };
  return op && op->getNumOperands() == 2 && takes(result) &&
                 takes(reducer.getNumArguments() / 2 + result)
             ? op
             : nullptr;
}

SmallVector<Value> inlineBody(OpBuilder &builder, Block &body,
                              ValueRange arguments) {
  IRMapping mapping;
  mapping.map(body.getArguments(), arguments);
  for (Operation &op : body.without_terminator())
    builder.clone(op, mapping);
  return llvm::to_vector_of<Value>(
      llvm::map_range(body.back().getOperands(), [&](Value result) {
        return mapping.lookupOrDefault(result);
      }));
}

Value applyToEachElement(ImplicitLocOpBuilder &b, Region &body,
                         ValueRange tensors) {
  Shape shape = shapeOf(tensors.front());
  // Constants, and values from outside, stay scalars until they are used.
  IRMapping mapping;
  mapping.map(body.getArguments(), tensors);
  auto whole = [&](Value scalar) -> Value {
    Tensor value(b, mapping.lookupOrDefault(scalar));
    return value.shape().empty() ? value.broadcast(shape, {}) : value;
  };
  for (Operation &inner : body.front().without_terminator()) {
    auto operands = llvm::map_to_vector(inner.getOperands(), whole);
    Operation *copy = b.clone(inner, mapping);
    copy->setOperands(operands);
    if (Value result = copy->getResult(0); !operands.empty())
      setShape(result, shape);
  }
  return whole(body.front().back().getOperand(0));
}

void buildBody(OpBuilder &builder, Region &region, TypeRange types,
               function_ref<SmallVector<Value>(ValueRange)> build) {
  OpBuilder::InsertionGuard guard(builder);
  Location location = region.getLoc();
  Block *block = builder.createBlock(
      &region, {}, types, SmallVector<Location>(types.size(), location));
  ReturnOp::create(builder, location, build(block->getArguments()));
}

void copyBody(OpBuilder &builder, Block &body, Region &region) {
  buildBody(builder, region, body.getArgumentTypes(), [&](ValueRange values) {
    return inlineBody(builder, body, values);
  });
}

SmallVector<Type> scalarTypesOf(ValueRange tensors) {
  return llvm::to_vector_of<Type>(llvm::map_range(tensors, [](Value tensor) {
    return getTensorType({}, getElementTypeOrSelf(tensor));
  }));
}

static func::FuncOp calleeOf(CustomCallOp call) {
  return SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      call, cast<FlatSymbolRefAttr>(call.getCalledComputations()[0]));
}

Block &calledBodyOf(CustomCallOp call) { return calleeOf(call).front(); }

llvm::Error checkCalledBody(CustomCallOp call, TypeRange arguments,
                            TypeRange results) {
  auto type = FunctionType::get(call.getContext(), arguments, results);
  ArrayAttr names = call.getCalledComputationsAttr();
  if (names && names.size() == 1 && calleeOf(call).getFunctionType() == type)
    return llvm::Error::success();
  return llvm::createStringError(llvm::formatv(
      "the custom call '{0}' needs one called computation, of type {1}",
      call.getCallTargetName(), Type(type)));
}

} // namespace plait::stablehlo
