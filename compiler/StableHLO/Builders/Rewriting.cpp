#include "StableHLO/Builders/Rewriting.h"

#include "StableHLO/Builders/Dimensions.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace plait::stablehlo {

SmallVector<Value> valuesDefinedBy(Operation *op) {
  SmallVector<Value> values = op->getResults();
  for (Region &region : op->getRegions())
    llvm::append_range(values, region.getArguments());
  return values;
}

void setShape(Value tensor, ArrayRef<Size> shape) {
  tensor.setType(getTensorType(shape, getElementTypeOrSelf(tensor)));
}

void setElement(Value tensor, Type element) {
  tensor.setType(getTensorType(shapeOf(tensor), element));
}

void updateSignature(func::FuncOp function) {
  Block &body = function.front();
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.back().getOperandTypes()));
}

Operation *appendResults(Operation *op, TypeRange types) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  state.addTypes(types);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  IRRewriter rewriter(op);
  Operation *wide = rewriter.create(state);
  rewriter.replaceOp(op, wide->getResults().drop_back(types.size()));
  return wide;
}

void replaceByBranch(RewriterBase &rewriter, CaseOp op, int64_t index) {
  uint64_t taken = std::min<uint64_t>(index, op.getNumRegions() - 1);
  Block &branch = op.getRegion(taken).front();
  Operation *terminator = branch.getTerminator();
  rewriter.inlineBlockBefore(&branch, op);
  rewriter.replaceOp(op, terminator->getOperands());
  rewriter.eraseOp(terminator);
}

std::pair<Value, SmallVector<int64_t>>
foldTranspose(Value value, ArrayRef<int64_t> permutation) {
  auto earlier = value.getDefiningOp<TransposeOp>();
  if (!earlier)
    return {value, llvm::to_vector(permutation)};
  return {earlier.getOperand(),
          applyPermutation(earlier.getPermutation(), permutation)};
}

Value createZeroPad(OpBuilder &builder, Location location, Value operand,
                    const Padding &padding, const Ranges &ranges) {
  if (padding.isEmpty())
    return operand;
  Value zero = createZero(builder, location, getElementTypeOrSelf(operand));
  return createPad(builder, location, operand, zero, padding, ranges);
}

Value createTake(OpBuilder &builder, Location location, Value operand,
                 Value indices, int64_t axis) {
  Shape sizes = shapeOf(operand), shape = sizes, places = shapeOf(indices);
  int64_t rank = std::ssize(places);
  sizes[axis] = 1;
  shape.insert(shape.erase(shape.begin() + axis), places.begin(), places.end());
  auto taken = llvm::to_vector(llvm::seq(axis, axis + rank));
  auto numbers = GatherDimensionNumbersAttr::get(
      builder.getContext(), otherDimensions(shape.size(), taken),
      /*collapsed_slice_dims=*/axis, {}, {},
      /*start_index_map=*/axis, /*index_vector_dim=*/rank);
  return GatherOp::create(builder, location,
                          getTensorType(shape, getElementTypeOrSelf(operand)),
                          operand, indices, numbers, sizes);
}

} // namespace plait::stablehlo
