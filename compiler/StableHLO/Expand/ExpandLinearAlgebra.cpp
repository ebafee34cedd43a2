#include "StableHLO/Builders/Expansion.h"
#include "StableHLO/Builders/RealMath.h"
#include "StableHLO/Expand/Passes.h"
#include "StableHLO/Shapes/LapackCalls.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDLINEARALGEBRAPASS
#include "StableHLO/Expand/Passes.h.inc"

namespace {

using Array = LapackCall::Array;
/// The dimensions of a tensor, from the outermost in memory to the innermost.
using Order = SmallVector<int64_t>;

/// Without layouts, a custom call's tensors are row-major.
Order statedOrder(ArrayAttr layouts, size_t number, int64_t rank) {
  if (!layouts)
    return llvm::to_vector(llvm::seq(rank));
  Order order(cast<DenseIntElementsAttr>(layouts[number]).getValues<int64_t>());
  std::reverse(order.begin(), order.end());
  return order;
}

/// LAPACK takes every matrix to be column-major.
Order assumedOrder(const Array &array, int64_t rank) {
  Order order = llvm::to_vector(llvm::seq(rank));
  if (array.shape.size() == 2)
    std::swap(order[rank - 2], order[rank - 1]);
  return order;
}

/// What is read in one order from memory that was written in another.
Tensor reread(Tensor x, const Order &written, const Order &read) {
  if (written == read)
    return x;
  return x.transpose(written)
      .reshape(applyPermutation(ArrayRef<Size>(x.shape()), ArrayRef(read)))
      .transpose(invertPermutationVector(read));
}

/// The module takes [batch, rows, columns].
Shape asMatrices(ArrayRef<Size> shape, const Array &array) {
  Shape matrices = {product(shape.drop_back(array.shape.size()))};
  llvm::append_range(matrices, shape.take_back(array.shape.size()));
  matrices.resize(3, 1);
  return matrices;
}

/// Gives each result of the routine, with the op's type where the op has it.
Tensors emitCall(Operation *op, const LapackCall &call,
                 ImplicitLocOpBuilder &b) {
  auto custom = dyn_cast<CustomCallOp>(op);
  SmallVector<Value> operands;
  for (auto [number, array] : llvm::enumerate(call.operands)) {
    Tensor x(b, op->getOperand(number));
    if (int64_t rank = std::ssize(x.shape()); call.followsLayouts)
      x = reread(x, statedOrder(custom.getOperandLayoutsAttr(), number, rank),
                 assumedOrder(array, rank));
    operands.push_back(
        x.convert(array.element).reshape(asMatrices(x.shape(), array)));
  }

  SmallVector<ShapedType> wanted, given;
  for (auto [number, array] : llvm::enumerate(call.results)) {
    wanted.push_back(number < op->getNumResults()
                         ? cast<ShapedType>(op->getResult(number).getType())
                         : getTensorType(call.batch, array.element));
    Shape shape = asMatrices(shapeOf(wanted.back()), array);
    given.push_back(getTensorType(
        array.isComputed ? shape : Shape{shape[0], 0, 0}, array.element));
  }
  auto library =
      LibraryCallOp::create(b, llvm::to_vector_of<Type>(given),
                            "lapack." + call.routine, operands, call.options);

  Tensors results;
  for (auto [number, array, type] : llvm::enumerate(call.results, wanted)) {
    Shape shape = shapeOf(type);
    Tensor x = array.isComputed
                   ? Tensor(b, library.getResult(number)).reshape(shape)
                   : Tensor::splat(b, shape, array.element, 0);
    if (call.followsLayouts)
      x = reread(
          x, assumedOrder(array, type.getRank()),
          statedOrder(custom.getResultLayoutsAttr(), number, type.getRank()));
    results.push_back(x.convert(type.getElementType()));
  }
  return results;
}

/// As XLA: zeros in the other triangle, and all NaN if there is no factor.
Tensor finishCholesky(Tensor factor, Tensor info, bool isLower) {
  ImplicitLocOpBuilder &b = factor.builder();
  Shape shape = factor.shape();
  int64_t batchRank = std::ssize(info.shape());
  Tensor row = Tensor::iota(b, shape, b.getI32Type(), batchRank);
  Tensor column = Tensor::iota(b, shape, b.getI32Type(), batchRank + 1);
  Tensor succeeded =
      info.equals(0).broadcast(shape, llvm::to_vector(llvm::seq(batchRank)));
  return succeeded.choose(
      (isLower ? row >= column : row <= column).choose(factor, 0), kNaN);
}

LogicalResult expand(Operation *op, const Ranges &ranges) {
  // Size inference has made these the program's own.
  Requirements met(ranges);
  auto shapes = llvm::map_to_vector(op->getOperands(),
                                    [](Value x) { return shapeOf(x); });
  llvm::Expected<LapackCall> call = describeLapackCall(op, shapes, met);
  if (!call)
    return emitError(op->getLoc(), llvm::toString(call.takeError()));

  ImplicitLocOpBuilder b(op->getLoc(), op);
  Tensors results = emitCall(op, *call, b);
  if (auto cholesky = dyn_cast<CholeskyOp>(op))
    results[0] = finishCholesky(results[0], results[1], cholesky.getLower());
  results.truncate(op->getNumResults());
  replaceOp(op, results);
  return success();
}

struct ExpandLinearAlgebraPass
    : impl::ExpandLinearAlgebraPassBase<ExpandLinearAlgebraPass> {
  void runOnOperation() override {
    Ranges ranges = rangesOf(getOperation());
    WalkResult outcome = getOperation()->walk([&](Operation *op) {
      return isLapackCall(op) ? WalkResult(expand(op, ranges))
                              : WalkResult::advance();
    });
    if (outcome.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
} // namespace plait::stablehlo
