#include "Backends/TensorRT/Convert/Converter.h"

#include "Backends/TensorRT/IR/ProfilePoints.h"
#include "Kernels/Indexing.h"
#include "Plan/Transforms/Inputs.h"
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

Layers Converter::applyBody(Region &body, ArrayRef<Layer> arguments) {
  for (auto [argument, layer] : llvm::zip(body.getArguments(), arguments))
    define(argument, layer);
  return llvm::map_to_vector(convertBlock(body.front()),
                             [&](Value result) { return compact(result); });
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
  SmallVector<int64_t> back(order.size());
  for (auto [to, from] : llvm::enumerate(order))
    back[from] = static_cast<int64_t>(to);
  for (Layer &operand : operands)
    if (operand.rank() > 0)
      operand = operand.transpose(back);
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

static StringRef findObstacleIn(Type tensor, const Ranges &ranges) {
  Type element = getElementTypeOrSelf(tensor);
  if (!isa<Float32Type, Float16Type, BFloat16Type>(element) &&
      !element.isInteger(8) && !element.isSignlessInteger(1) &&
      !element.isSignlessInteger(32) && !element.isSignlessInteger(64))
    return "TensorRT lacks one of its element types";
  Shape shape = shapeOf(tensor);
  if (shape.size() > kMaxRank)
    return "it needs a tensor of over 8 dimensions";
  // Exporting asks for the bound.
  if (findUnbounded(product(shape), ranges))
    return "";
  for (const Size &size : shape) {
    if (ranges.isLocal(size))
      return "it has a size that the program computes";
    if (!growsWithSymbols(size, ranges))
      return "it has a size that falls as a symbol grows";
    if (valuesAtPoints(size, ranges)[0] <= 0)
      return "it may be empty";
  }
  return valuesAtPoints(product(shape), ranges)[2] > kMaxElements
             ? "it needs a tensor of 2^31 elements or more"
             : "";
}

void Converter::convert(Operation *op) {
  b.setLoc(op->getLoc());
  if (isLayer(op)) {
    IRMapping inputs;
    for (Value input : plan::inputsOf(op))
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

/// The bounds of the symbols must keep it inside, since TensorRT knows nothing
/// of the program's constraints.
static bool staysInside(SliceOp op, const Ranges &ranges) {
  auto isFine = [&](const Size &margin) {
    return findUnbounded(margin, ranges) ||
           (!ranges.isLocal(margin) &&
            std::ranges::min(valuesAtPoints(margin, ranges)) >= 0);
  };
  Shape starts = *op.getStaticStart(), sizes = *op.getStaticSize();
  Shape lengths = shapeOf(op.getInput());
  for (auto [start, size, stride, length] :
       llvm::zip(starts, sizes, op.getStride(), lengths))
    for (const Size &place : {start, start + (size - 1) * stride})
      if (!isFine(place) || !isFine(length - 1 - place))
        return false;
  return true;
}

StringRef findObstacle(Operation *op, const Ranges &ranges) {
  // The builder is the judge of what users have written for it.
  if (isLayer(op))
    return "";
  Block trial;
  ImplicitLocOpBuilder b(op->getLoc(), op->getContext());
  b.setInsertionPointToEnd(&trial);
  Converter converter(b, ranges, b.getF32Type());
  converter.convert(op);
  trial.walk([&](Operation *layer) {
    for (Type type : layer->getResultTypes())
      if (StringRef reason = findObstacleIn(type, ranges); !reason.empty())
        converter.refuse(reason);
    if (auto slice = dyn_cast<SliceOp>(layer))
      converter.require(staysInside(slice, ranges),
                        "the bounds of its sizes do not keep it inside");
    // A size that only the host knows is handed over with its bounds.
    layer->getAttrDictionary().walk([&](Attribute attribute) {
      if (isa<SizeAttr, SizesAttr>(attribute))
        for (const Size &size :
             isa<SizeAttr>(attribute)
                 ? Shape{cast<SizeAttr>(attribute).getValue()}
                 : sizesIn(attribute))
          converter.require(!ranges.isLocal(size),
                            "it has a size that the program computes");
    });
  });
  return converter.obstacle;
}

} // namespace plait::tensorrt
