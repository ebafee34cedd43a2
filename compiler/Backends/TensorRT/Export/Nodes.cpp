#include "Backends/TensorRT/Export/Nodes.h"

#include "Backends/TensorRT/IR/Layers.h"
#include "StableHLO/Builders/Dimensions.h"
#include "StableHLO/IR/MissingCase.h"
#include "StableHLO/IR/TensorTypes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using plait::stablehlo::join;

namespace plait::tensorrt {
namespace {

// Each in the order of its enum.
constexpr std::array kUnary = {
    "Exp",   "Log",  "Sqrt",  "Reciprocal", "Sin",   "Cos",   "Tan",   "Sinh",
    "Cosh",  "Asin", "Acos",  "Atan",       "Asinh", "Acosh", "Atanh", "Ceil",
    "Floor", "Erf",  "Round", "Abs",        "Neg",   "Sign",  "Not"};
constexpr std::array kActivations = {"Relu", "Sigmoid", "Tanh", "LeakyRelu",
                                     "Elu"};
constexpr std::array kElementWise = {"Add", "Mul",   "Max",     "Min", "Sub",
                                     "Div", "Div",   "Pow",     "And", "Or",
                                     "Xor", "Equal", "Greater", "Less"};
constexpr std::array kReductions = {"ReduceSum", "ReduceProd", "ReduceMax",
                                    "ReduceMin", "ReduceMean"};

// Each layer has a `write`, which gets the names of its operands.

Name write(GraphBuilder &graph, ConstantOp op, const Names &) {
  return graph.constant(op.getWeights());
}

Name write(GraphBuilder &graph, SizeOp op, const Names &) {
  return graph.scalar(op.getValue(), op.getType().getElementType(),
                      /*isShape=*/false);
}

Name write(GraphBuilder &graph, IotaOp op, const Names &) {
  auto integer = [&](const Size &size) {
    return graph.scalar(size, Builder(op).getI32Type(), /*isShape=*/true);
  };
  return graph.add(
      {"Range", {integer(0), integer(shapeOf(op.getResult())[0]), integer(1)}});
}

Name write(GraphBuilder &graph, ShapeOp op, const Names &x) {
  return graph.cast(graph.add({"Shape", x}), op.getType().getElementType());
}

Name write(GraphBuilder &graph, UnaryOp op, const Names &x) {
  return graph.add({kUnary[llvm::to_underlying(op.getUnaryOperation())], x});
}

Name write(GraphBuilder &graph, IsNaNOp, const Names &x) {
  return graph.add({"IsNaN", x});
}

Name write(GraphBuilder &graph, ActivationOp op, const Names &x) {
  OnnxNode node(kActivations[llvm::to_underlying(op.getActivationType())], x);
  if (op.getAlpha() &&
      llvm::is_contained({ActivationType::kLEAKY_RELU, ActivationType::kELU},
                         op.getActivationType()))
    node.setFloat("alpha", op.getAlpha()->convertToFloat());
  return graph.add(node);
}

/// The smallest integer over -1 would trap on a CPU.
Name divideIntegers(GraphBuilder &graph, ElementWiseOp op, const Names &x) {
  auto number = [&](int64_t value) {
    return graph.scalar(value, op.getType().getElementType(),
                        /*isShape=*/false);
  };
  auto node = [&](StringRef type, const Names &inputs) {
    return graph.add({type, inputs});
  };
  Name quotient;
  if (splatOf(op.getInput2()).value_or(-1) != -1) {
    quotient = node("Div", x);
  } else {
    Name negates = node("Equal", {x[1], number(-1)});
    quotient = node(
        "Mul", {node("Div", {x[0], node("Where", {negates, number(1), x[1]})}),
                node("Where", {negates, number(-1), number(1)})});
  }
  if (op.getOperationKind() == ElementWiseOperation::kDIV)
    return quotient;
  Name isExact = node("Equal", {node("Mul", {quotient, x[1]}), x[0]});
  Name isNegative = node("Xor", {node("Less", {x[0], number(0)}),
                                 node("Less", {x[1], number(0)})});
  Name isAbove = node("And", {isNegative, node("Not", {isExact})});
  return node("Sub",
              {quotient, graph.cast(isAbove, op.getType().getElementType())});
}

Name write(GraphBuilder &graph, ElementWiseOp op, const Names &x) {
  using enum ElementWiseOperation;
  ElementWiseOperation kind = op.getOperationKind();
  if ((kind == kDIV || kind == kFLOOR_DIV) &&
      !op.getType().getElementType().isFloat())
    return divideIntegers(graph, op, x);
  Name result = graph.add({kElementWise[llvm::to_underlying(kind)], x});
  return kind == kFLOOR_DIV ? graph.add({"Floor", result}) : result;
}

Name write(GraphBuilder &graph, SelectOp, const Names &x) {
  return graph.add({"Where", x});
}

Name write(GraphBuilder &graph, CastOp op, const Names &x) {
  Type element = op.getType().getElementType();
  // Only the very layer that gives an output may give u8.
  if (element.isUnsignedInteger() &&
      llvm::all_of(op->getUsers(), llvm::IsaPred<func::ReturnOp>))
    return x[0];
  return graph.cast(x[0], element);
}

/// The zero point is how ONNX is told of the integers' type.
template <typename Op>
Name writeQuantization(GraphBuilder &graph, StringRef type, Op op, Names x) {
  x.push_back(graph.constant(DenseElementsAttr::get(
      op.getScale().getType().clone(Builder(op).getI8Type()), int8_t{0})));
  IntegerAttr axis = op.getAxisAttr();
  return graph.add(
      OnnxNode(type, x).setInteger("axis", axis ? axis.getInt() : 0));
}

Name write(GraphBuilder &graph, QuantizeOp op, const Names &x) {
  return writeQuantization(graph, "QuantizeLinear", op, x);
}

Name write(GraphBuilder &graph, DequantizeOp op, const Names &x) {
  return writeQuantization(graph, "DequantizeLinear", op, x);
}

Name write(GraphBuilder &graph, MatrixMultiplyOp op, Names x) {
  auto order = llvm::to_vector(llvm::seq(op.getType().getRank()));
  std::swap(order.back(), order.end()[-2]);
  for (auto [name, kind] : llvm::zip(x, std::array{op.getOp0(), op.getOp1()}))
    if (kind == MatrixOperation::kTRANSPOSE)
      name = graph.add(OnnxNode("Transpose", name).setIntegers("perm", order));
  return graph.add({"MatMul", x});
}

/// TensorRT's builder fails on adding a scalar to a convolution in one
/// dimension, so that gets two more. A single one, it would take away again.
Name write(GraphBuilder &graph, ConvolutionOp op, Names x) {
  bool isRow = op.getStride().size() == 1;
  constexpr std::array<int64_t, 2> added = {2, 3};
  auto extend = [&](ArrayRef<int64_t> list, int64_t neutral) {
    return join({SmallVector<int64_t>(isRow ? 2 : 0, neutral), list});
  };
  auto reshape = [&](StringRef how, const Name &tensor) {
    return isRow ? graph.add({how, {tensor, graph.constant(added)}}) : tensor;
  };
  for (size_t operand : {0, 1})
    x[operand] = reshape("Unsqueeze", x[operand]);
  OnnxNode node("Conv", x);
  if (op.getDilation())
    node.setIntegers("dilations", extend(*op.getDilation(), 1));
  node.setIntegers("strides", extend(op.getStride(), 1))
      .setIntegers("pads", join({extend(op.getPrePadding(), 0),
                                 extend(op.getPostPadding(), 0)}))
      .setInteger("group", op.getNumGroups());
  return reshape("Squeeze", graph.add(node));
}

Name write(GraphBuilder &graph, PoolingOp op, const Names &x) {
  bool averages = op.getPoolingType() == PoolingType::kAVERAGE;
  OnnxNode node(averages ? "AveragePool" : "MaxPool", x);
  if (averages)
    node.setInteger("count_include_pad", !op.getAverageCountExcludesPadding());
  return graph.add(node.setIntegers("kernel_shape", op.getWindowSize())
                       .setIntegers("strides", op.getStride())
                       .setIntegers("pads", join({op.getPrePadding(),
                                                  op.getPostPadding()})));
}

Name write(GraphBuilder &graph, ReduceOp op, Names x) {
  bool isSum = op.getReduceOperation() == ReduceOperation::kSUM;
  if (isSum)
    x.push_back(graph.constant(op.getReduceAxes()));
  OnnxNode node(kReductions[llvm::to_underlying(op.getReduceOperation())], x);
  if (!isSum)
    node.setIntegers("axes", op.getReduceAxes());
  return graph.add(node.setInteger("keepdims", op.getKeepDimensions()));
}

Name write(GraphBuilder &graph, CumulativeSumOp op, const Names &x) {
  Name axis = graph.scalar(op.getAxisAttr().getInt(), Builder(op).getI32Type(),
                           /*isShape=*/true);
  return graph.add(
      OnnxNode("CumSum", {x[0], axis}).setInteger("reverse", op.getReverse()));
}

Name write(GraphBuilder &graph, SoftmaxOp op, const Names &x) {
  return graph.add(
      OnnxNode("Softmax", x).setInteger("axis", op.getAxisAttr().getInt()));
}

Name write(GraphBuilder &graph, NormalizationOp op, Names x) {
  Shape row = stablehlo::pick(shapeOf(op.getInput()), op.getAxis());
  for (Name &weights : llvm::drop_begin(x))
    weights = graph.add({"Reshape", {weights, graph.shape(row)}});
  return graph.add(OnnxNode("LayerNormalization", x)
                       .setInteger("axis", op.getAxis().front())
                       .setFloat("epsilon", op.getEps().convertToFloat()));
}

Names write(GraphBuilder &graph, TopKOp op, const Names &x) {
  Names results = graph.addWithResults(
      OnnxNode("TopK", {x[0], graph.constant(op.getKAttr().getInt())})
          .setInteger("axis", op.getAxisAttr().getInt())
          .setInteger("largest", op.getTopkOperation() == TopKOperation::kMAX),
      op->getNumResults());
  return {results[0], graph.cast(results[1], Builder(op).getI32Type())};
}

Name write(GraphBuilder &graph, TransposeOp op, const Names &x) {
  return graph.add(OnnxNode("Transpose", x).setIntegers("perm", op.getOrder()));
}

Name write(GraphBuilder &graph, ReshapeOp op, const Names &x) {
  Shape shape = shapeOf(op.getResult());
  return graph.add(OnnxNode("Reshape", {x[0], graph.shape(shape)})
                       .setInteger("allowzero", 1));
}

Name write(GraphBuilder &graph, BroadcastOp op, Names x) {
  Shape to = shapeOf(op.getResult());
  auto added =
      llvm::filter_to_vector(llvm::seq(std::ssize(to)), [&](int64_t d) {
        return !llvm::is_contained(op.getBroadcastDims(), d);
      });
  if (!added.empty())
    x[0] = graph.add({"Unsqueeze", {x[0], graph.constant(added)}});
  return graph.add({"Expand", {x[0], graph.shape(to)}});
}

Name write(GraphBuilder &graph, SliceOp op, const Names &x) {
  Shape starts = *op.getStaticStart(), sizes = *op.getStaticSize();
  Shape lengths = shapeOf(op.getInput()), first, ends;
  SmallVector<int64_t> axes, strides;
  for (auto [d, stride] : llvm::enumerate(op.getStride())) {
    if (starts[d] == 0 && sizes[d] == lengths[d])
      continue;
    // An end of -1 would be the last element, so a falling one counts from
    // there.
    Size last = starts[d] + (sizes[d] - 1) * stride;
    first.push_back(starts[d]);
    ends.push_back(stride > 0 ? last + 1 : last - 1 - lengths[d]);
    axes.push_back(static_cast<int64_t>(d));
    strides.push_back(stride);
  }
  if (axes.empty())
    return x[0];
  return graph.add({"Slice",
                    {x[0], graph.shape(first), graph.shape(ends),
                     graph.constant(axes), graph.constant(strides)}});
}

Name write(GraphBuilder &graph, PadOp op, const Names &x) {
  Shape edges = op.getBefore();
  edges.append(op.getAfter());
  return graph.add({"Pad", {x[0], graph.shape(edges), x[1]}});
}

Name write(GraphBuilder &graph, ConcatenationOp op, const Names &x) {
  return graph.add(OnnxNode("Concat", x).setInteger("axis", op.getAxis()));
}

Name write(GraphBuilder &graph, GatherOp op, const Names &x) {
  return graph.add(
      OnnxNode("Gather", x).setInteger("axis", op.getAxisAttr().getInt()));
}

Name write(GraphBuilder &graph, GatherElementsOp op, const Names &x) {
  return graph.add(OnnxNode("GatherElements", x)
                       .setInteger("axis", op.getAxisAttr().getInt()));
}

Name write(GraphBuilder &graph, ScatterNDOp op, const Names &x) {
  return graph.add(
      {"ScatterND", {x[0], graph.cast(x[1], Builder(op).getI64Type()), x[2]}});
}

/// TensorRT's parser reads each field as the type that the plugin asks for.
void setField(OnnxNode &node, StringRef name, Attribute value) {
  auto toFloat = [](const APFloat &x) {
    return static_cast<float>(x.convertToDouble());
  };
  auto toInteger = [](const APInt &x) {
    return x.getBitWidth() == 1 ? x.getBoolValue() : x.getSExtValue();
  };
  TypeSwitch<Attribute>(value)
      .Case([&](StringAttr x) { node.setString(name, x); })
      .Case([&](FloatAttr x) { node.setFloat(name, toFloat(x.getValue())); })
      .Case([&](IntegerAttr x) {
        node.setInteger(name, toInteger(x.getValue()));
      })
      .Case([&](DenseFPElementsAttr x) {
        node.setFloats(name, llvm::map_to_vector(x, toFloat));
      })
      .Case([&](DenseIntElementsAttr x) {
        node.setIntegers(name, llvm::map_to_vector(x, toInteger));
      })
      .Case([&](DenseArrayAttr x) {
        setField(node, name,
                 DenseElementsAttr::getFromRawBuffer(
                     RankedTensorType::get(x.size(), x.getElementType()),
                     x.getRawData()));
      });
}

Names write(GraphBuilder &graph, OpaquePluginOp op, const Names &x) {
  OnnxNode node(op.getPluginName(), x);
  for (NamedAttribute field : op.getCreatorParams())
    setField(node, field.getName(), field.getValue());
  return graph.addWithResults(
      node.markAsPlugin()
          .setString("plugin_version", op.getPluginVersion())
          .setString("plugin_namespace", op.getPluginNamespace()),
      op->getNumResults());
}

} // namespace

Names addNodes(GraphBuilder &graph, Operation *layer, const Names &operands) {
  return TypeSwitch<Operation *, Names>(layer)
      .Case<ActivationOp, BroadcastOp, CastOp, ConcatenationOp, ConstantOp,
            ConvolutionOp, CumulativeSumOp, DequantizeOp, ElementWiseOp,
            GatherElementsOp, GatherOp, IotaOp, IsNaNOp, MatrixMultiplyOp,
            NormalizationOp, OpaquePluginOp, PadOp, PoolingOp, QuantizeOp,
            ReduceOp, ReshapeOp, ScatterNDOp, SelectOp, ShapeOp, SizeOp,
            SliceOp, SoftmaxOp, TopKOp, TransposeOp, UnaryOp>(
          [&](auto op) { return Names{write(graph, op, operands)}; })
      .Default(stablehlo::missingCase<Names>);
}

} // namespace plait::tensorrt
