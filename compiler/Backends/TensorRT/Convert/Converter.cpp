#include "Backends/TensorRT/Convert/Converter.h"

#include "Kernels/Indexing.h"
#include "Support/Dataflow.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace plait::tensorrt {

/// A value from outside stands for itself.
Layer Converter::lookup(Value value) {
  return layers.lookup_or(value, Layer(b, value));
}

Layer Converter::compact(Value value) {
  return lookup(value).cast(computingTypeOf(getElementTypeOrSelf(value)));
}

Layers Converter::full(ValueRange values) {
  return llvm::map_to_vector(values, [&](Value value) { return full(value); });
}

Layer Converter::stored(Value value) {
  Layer layer = lookup(value);
  return (layer.shape() == shapeOf(value) ? layer : full(value))
      .cast(getElementTypeOrSelf(value));
}

ValueRange Converter::convertBlock(Block &block) {
  Location outer = b.getLoc();
  for (Operation &op : block.without_terminator())
    if (obstacle.empty())
      convert(&op);
  b.setLoc(outer);
  return block.getTerminator()->getOperands();
}

Layers Converter::combine(Region &body, ArrayRef<Layer> earlier,
                          ArrayRef<Layer> later) {
  if (!obstacle.empty())
    return Layers(later);
  for (auto [argument, layer] : llvm::zip(
           body.getArguments(), llvm::concat<const Layer>(earlier, later)))
    define(argument, layer);
  Layers results =
      llvm::map_to_vector(convertBlock(body.front()),
                          [&](Value result) { return compact(result); });
  // A body may ignore an argument, and one of the two may be initial values.
  Shape shape = (earlier[0].rank() > 0 ? earlier : later)[0].shape();
  for (Layer &result : results)
    result = obstacle.empty() ? result.expand(shape) : later[0];
  return results;
}

std::optional<int64_t> Converter::requireFixedRow(Layer rows, int64_t axis) {
  std::optional<int64_t> length = rows.shape()[axis].constant();
  require(length.has_value(),
          "only a row of fixed length can have such a body");
  return length;
}

/// The order in which an image with its channels second gets them last.
static bool movesChannelsLast(TransposeOp op) {
  SmallVector<int64_t> order = op.getOrder();
  return order.size() >= 4 && order[0] == 0 && order.back() == 1 &&
         llvm::is_sorted(ArrayRef(order).drop_back());
}

/// Computes before the transposition that follows a convolution, which then
/// cancels with the one before the next.
static Layer lowerInOwnLayout(Converter &c, Operation *op, Layers operands) {
  SmallVector<int64_t> order;
  for (Value operand : operands)
    if (auto transpose = operand.getDefiningOp<TransposeOp>();
        transpose && movesChannelsLast(transpose))
      order = transpose.getOrder();
  if (order.empty())
    return lowerElementwise(c, op, operands);
  for (Layer &operand : operands)
    if (operand.rank() > 0)
      operand = operand.transpose(invertPermutationVector(order));
  Layer result = lowerElementwise(c, op, operands);
  return c.obstacle.empty() ? result.transpose(order) : result;
}

void Converter::dispatch(Operation *op) {
  auto finish = [&](ArrayRef<Layer> results) {
    if (obstacle.empty())
      for (auto [result, layer] : llvm::zip_equal(op->getResults(), results))
        define(result, layer);
  };
  TypeSwitch<Operation *>(op)
      .Case<SizeOp, hlo::BroadcastInDimOp, hlo::CaseOp, hlo::ConcatenateOp,
            hlo::ConstantOp, hlo::ConvolutionOp, hlo::DequantizeOp,
            hlo::DotGeneralOp, hlo::DynamicSliceOp, hlo::DynamicUpdateSliceOp,
            hlo::GatherOp, hlo::IotaOp, hlo::PadOp, hlo::QuantizeOp,
            hlo::ReduceOp, hlo::ReduceWindowOp, hlo::ReshapeOp, hlo::ReverseOp,
            hlo::ScanOp, hlo::ScatterOp, hlo::SliceOp, hlo::SortOp,
            hlo::TransposeOp, hlo::WhileOp>(
          [&](auto op) { finish(lower(*this, op)); })
      .Default([&](Operation *op) {
        if (require(kernels::isElementwise(op), "there is no such layer"))
          finish(lowerInOwnLayout(
              *this, op, llvm::map_to_vector(op->getOperands(), [&](Value x) {
                return compact(x);
              })));
      });
}

void Converter::convert(Operation *op) {
  b.setLoc(op->getLoc());
  if (isLayer(op)) {
    IRMapping inputs;
    for (Value input : inputsOf(op))
      inputs.map(input, stored(input));
    for (auto [result, copy] :
         llvm::zip(op->getResults(), b.clone(*op, inputs)->getResults()))
      define(result, {b, copy});
    return;
  }
  for (TypeRange types :
       {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())})
    for (Type type : types)
      if (StringRef reason = findObstacleIn(type, ranges);
          !require(reason.empty(), reason))
        return;
  if (isa<hlo::CaseOp, hlo::WhileOp>(op) ||
      require(kernels::isDefined(op), "no layer computes this form of it"))
    dispatch(op);
}

} // namespace plait::tensorrt
