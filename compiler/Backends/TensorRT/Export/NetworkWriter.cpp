#include "Backends/TensorRT/Export/NetworkWriter.h"

#include "Backends/TensorRT/Export/GraphBuilder.h"
#include "Backends/TensorRT/IR/Layers.h"
#include "Kernels/Indexing.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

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

SmallVector<int64_t> join(ArrayRef<int64_t> first, ArrayRef<int64_t> second) {
  return llvm::to_vector_of<int64_t>(
      llvm::concat<const int64_t>(first, second));
}

class NetworkWriter {
public:
  explicit NetworkWriter(func::FuncOp function)
      : function(function), graph(function) {}

  Network run() { return graph.finish(writeBlock(function.front())); }

private:
  Name nameOf(Value value);
  Names namesOf(ValueRange values) {
    return llvm::map_to_vector(values, [&](Value x) { return nameOf(x); });
  }
  /// Gives what the block's last op takes.
  Names writeBlock(Block &block);
  void writeLayer(Operation *op);
  OnnxGraph writeGraph(Operation *owner, TypeRange results,
                       function_ref<Names(OnnxGraph &)> fill);
  Names addWithResults(const OnnxNode &node, Operation *op);

  // One method for each layer, which gets the names of its operands.
  Name write(ConstantOp op, const Names &) {
    return graph.constant(op.getWeights());
  }
  Name write(SizeOp op, const Names &);
  Name write(IotaOp op, const Names &);
  Name write(ShapeOp op, const Names &x);
  Name write(UnaryOp op, const Names &x);
  Name write(IsNaNOp, const Names &x) { return graph.add({"IsNaN", x}); }
  Name write(ActivationOp op, const Names &x);
  Name divideIntegers(ElementWiseOp op, const Names &x);
  Name write(ElementWiseOp op, const Names &x);
  Name write(SelectOp, const Names &x) { return graph.add({"Where", x}); }
  Name write(CastOp op, const Names &x);
  Name writeQuantization(StringRef type, Value scale, IntegerAttr axis,
                         Names x);
  Name write(QuantizeOp op, const Names &x) {
    return writeQuantization("QuantizeLinear", op.getScale(), op.getAxisAttr(),
                             x);
  }
  Name write(DequantizeOp op, const Names &x) {
    return writeQuantization("DequantizeLinear", op.getScale(),
                             op.getAxisAttr(), x);
  }
  Name write(MatrixMultiplyOp op, Names x);
  Name write(ConvolutionOp op, Names x);
  Name write(PoolingOp op, const Names &x);
  Name write(ReduceOp op, Names x);
  Name write(CumulativeSumOp op, const Names &x);
  Name write(SoftmaxOp op, const Names &x);
  Name write(NormalizationOp op, Names x);
  Names write(TopKOp op, const Names &x);
  Name write(TransposeOp op, const Names &x);
  Name write(ReshapeOp op, const Names &x);
  Name write(BroadcastOp op, Names x);
  Name write(SliceOp op, const Names &x);
  Name write(PadOp op, const Names &x);
  Name write(ConcatenationOp op, const Names &x);
  Name write(GatherOp op, const Names &x);
  Name write(GatherElementsOp op, const Names &x);
  Name write(ScatterNDOp op, const Names &x);
  Names write(OpaquePluginOp op, const Names &x);
  Names write(IfOp op, const Names &x);
  Names write(WhileOp op, const Names &x);

  func::FuncOp function;
  GraphBuilder graph;
  Builder builder{function};
  DenseMap<Value, Name> names;
};

Name NetworkWriter::nameOf(Value value) {
  auto found = names.find(value);
  return found == names.end() ? graph.input(cast<BlockArgument>(value))
                              : found->second;
}

Name NetworkWriter::write(SizeOp op, const Names &) {
  return graph.scalar(op.getValue(), op.getType().getElementType(),
                      /*isShape=*/false);
}

Name NetworkWriter::write(IotaOp op, const Names &) {
  auto integer = [&](const Size &size) {
    return graph.scalar(size, builder.getI32Type(), /*isShape=*/true);
  };
  return graph.add(
      {"Range", {integer(0), integer(shapeOf(op.getResult())[0]), integer(1)}});
}

Name NetworkWriter::write(ShapeOp op, const Names &x) {
  return graph.cast(graph.add({"Shape", x}), op.getType().getElementType());
}

Name NetworkWriter::write(UnaryOp op, const Names &x) {
  return graph.add({kUnary[llvm::to_underlying(op.getUnaryOperation())], x});
}

Name NetworkWriter::write(ActivationOp op, const Names &x) {
  OnnxNode node(kActivations[llvm::to_underlying(op.getActivationType())], x);
  if (op.getAlpha() && op.getActivationType() >= ActivationType::kLEAKY_RELU)
    node.setFloat("alpha", op.getAlpha()->convertToFloat());
  return graph.add(node);
}

/// The smallest integer over -1 would trap on a CPU.
Name NetworkWriter::divideIntegers(ElementWiseOp op, const Names &x) {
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

Name NetworkWriter::write(ElementWiseOp op, const Names &x) {
  using enum ElementWiseOperation;
  ElementWiseOperation kind = op.getOperationKind();
  if ((kind == kDIV || kind == kFLOOR_DIV) &&
      !op.getType().getElementType().isFloat())
    return divideIntegers(op, x);
  Name result = graph.add({kElementWise[llvm::to_underlying(kind)], x});
  return kind == kFLOOR_DIV ? graph.add({"Floor", result}) : result;
}

Name NetworkWriter::write(CastOp op, const Names &x) {
  Type element = op.getType().getElementType();
  // Only the very layer that gives an output may give u8.
  if (element.isUnsignedInteger() &&
      llvm::all_of(op->getUsers(), llvm::IsaPred<func::ReturnOp>))
    return x[0];
  return graph.cast(x[0], element);
}

/// The zero point is how ONNX is told of the integers' type.
Name NetworkWriter::writeQuantization(StringRef type, Value scale,
                                      IntegerAttr axis, Names x) {
  x.push_back(graph.constant(DenseElementsAttr::get(
      cast<ShapedType>(scale.getType()).clone(builder.getI8Type()),
      int8_t{0})));
  return graph.add(
      OnnxNode(type, x).setInteger("axis", axis ? axis.getInt() : 0));
}

Name NetworkWriter::write(MatrixMultiplyOp op, Names x) {
  auto order = llvm::to_vector(llvm::seq(op.getType().getRank()));
  std::swap(order.back(), order.end()[-2]);
  for (auto [name, kind] : llvm::zip(x, std::array{op.getOp0(), op.getOp1()}))
    if (kind == MatrixOperation::kTRANSPOSE)
      name = graph.add(OnnxNode("Transpose", name).setIntegers("perm", order));
  return graph.add({"MatMul", x});
}

/// TensorRT's builder fails on adding a scalar to a convolution in one
/// dimension, so that gets two more. A single one, it would take away again.
Name NetworkWriter::write(ConvolutionOp op, Names x) {
  bool isRow = op.getStride().size() == 1;
  constexpr std::array<int64_t, 2> added = {2, 3};
  auto extend = [&](ArrayRef<int64_t> list, int64_t neutral) {
    return join(SmallVector<int64_t>(isRow ? 2 : 0, neutral), list);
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
      .setIntegers("pads", join(extend(op.getPrePadding(), 0),
                                extend(op.getPostPadding(), 0)))
      .setInteger("group", op.getNumGroups());
  return reshape("Squeeze", graph.add(node));
}

Name NetworkWriter::write(PoolingOp op, const Names &x) {
  bool averages = op.getPoolingType() == PoolingType::kAVERAGE;
  OnnxNode node(averages ? "AveragePool" : "MaxPool", x);
  if (averages)
    node.setInteger("count_include_pad", !op.getAverageCountExcludesPadding());
  return graph.add(
      node.setIntegers("kernel_shape", op.getWindowSize())
          .setIntegers("strides", op.getStride())
          .setIntegers("pads", join(op.getPrePadding(), op.getPostPadding())));
}

Name NetworkWriter::write(ReduceOp op, Names x) {
  bool isSum = op.getReduceOperation() == ReduceOperation::kSUM;
  if (isSum)
    x.push_back(graph.constant(op.getReduceAxes()));
  OnnxNode node(kReductions[llvm::to_underlying(op.getReduceOperation())], x);
  if (!isSum)
    node.setIntegers("axes", op.getReduceAxes());
  return graph.add(node.setInteger("keepdims", op.getKeepDimensions()));
}

Name NetworkWriter::write(CumulativeSumOp op, const Names &x) {
  Name axis = graph.scalar(op.getAxisAttr().getInt(), builder.getI32Type(),
                           /*isShape=*/true);
  return graph.add(
      OnnxNode("CumSum", {x[0], axis}).setInteger("reverse", op.getReverse()));
}

Name NetworkWriter::write(SoftmaxOp op, const Names &x) {
  return graph.add(
      OnnxNode("Softmax", x).setInteger("axis", op.getAxisAttr().getInt()));
}

Name NetworkWriter::write(NormalizationOp op, Names x) {
  Shape row = kernels::pick(shapeOf(op.getInput()), op.getAxis());
  for (Name &weights : llvm::drop_begin(x))
    weights = graph.add({"Reshape", {weights, graph.shape(row)}});
  return graph.add(OnnxNode("LayerNormalization", x)
                       .setInteger("axis", op.getAxis().front())
                       .setFloat("epsilon", op.getEps().convertToFloat()));
}

Names NetworkWriter::write(TopKOp op, const Names &x) {
  Names results = addWithResults(
      OnnxNode("TopK", {x[0], graph.constant(op.getKAttr().getInt())})
          .setInteger("axis", op.getAxisAttr().getInt())
          .setInteger("largest", op.getTopkOperation() == TopKOperation::kMAX),
      op);
  return {results[0], graph.cast(results[1], builder.getI32Type())};
}

Name NetworkWriter::write(TransposeOp op, const Names &x) {
  return graph.add(OnnxNode("Transpose", x).setIntegers("perm", op.getOrder()));
}

Name NetworkWriter::write(ReshapeOp op, const Names &x) {
  Shape shape = shapeOf(op.getResult());
  return graph.add(OnnxNode("Reshape", {x[0], graph.shape(shape)})
                       .setInteger("allowzero", 1));
}

Name NetworkWriter::write(BroadcastOp op, Names x) {
  Shape to = shapeOf(op.getResult());
  auto added =
      llvm::filter_to_vector(llvm::seq(std::ssize(to)), [&](int64_t d) {
        return !llvm::is_contained(op.getBroadcastDims(), d);
      });
  if (!added.empty())
    x[0] = graph.add({"Unsqueeze", {x[0], graph.constant(added)}});
  return graph.add({"Expand", {x[0], graph.shape(to)}});
}

Name NetworkWriter::write(SliceOp op, const Names &x) {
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

Name NetworkWriter::write(PadOp op, const Names &x) {
  Shape edges = op.getBefore();
  edges.append(op.getAfter());
  return graph.add({"Pad", {x[0], graph.shape(edges), x[1]}});
}

Name NetworkWriter::write(ConcatenationOp op, const Names &x) {
  return graph.add(OnnxNode("Concat", x).setInteger("axis", op.getAxis()));
}

Name NetworkWriter::write(GatherOp op, const Names &x) {
  return graph.add(
      OnnxNode("Gather", x).setInteger("axis", op.getAxisAttr().getInt()));
}

Name NetworkWriter::write(GatherElementsOp op, const Names &x) {
  return graph.add(OnnxNode("GatherElements", x)
                       .setInteger("axis", op.getAxisAttr().getInt()));
}

Name NetworkWriter::write(ScatterNDOp, const Names &x) {
  return graph.add(
      {"ScatterND", {x[0], graph.cast(x[1], builder.getI64Type()), x[2]}});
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

Names NetworkWriter::addWithResults(const OnnxNode &node, Operation *op) {
  Names results = llvm::map_to_vector(op->getResults(),
                                      [&](Value) { return graph.freshName(); });
  graph.add(node, results);
  return results;
}

Names NetworkWriter::write(OpaquePluginOp op, const Names &x) {
  OnnxNode node(op.getPluginName(), x);
  for (NamedAttribute field : op.getCreatorParams())
    setField(node, field.getName(), field.getValue());
  return addWithResults(
      node.markAsPlugin()
          .setString("plugin_version", op.getPluginVersion())
          .setString("plugin_namespace", op.getPluginNamespace()),
      op);
}

/// A graph's outputs must be its own, and each another.
OnnxGraph NetworkWriter::writeGraph(Operation *owner, TypeRange results,
                                    function_ref<Names(OnnxGraph &)> fill) {
  OnnxGraph inner(graph.freshName());
  llvm::SaveAndRestore inside(graph.current, &inner);
  Names outputs = fill(inner);
  graph.layer = owner;
  for (auto [output, type] : llvm::zip(outputs, results))
    graph.declare(inner, graph.add({"Identity", output}), type,
                  /*isOutput=*/true);
  return inner;
}

/// TensorRT's builder fails on two results that are the same.
Names NetworkWriter::write(IfOp op, const Names &x) {
  auto choices = llvm::to_vector_of<std::tuple<Value, Value>>(
      llvm::zip(op.getTrueRegion().front().back().getOperands(),
                op.getFalseRegion().front().back().getOperands()));
  Names results, outputs;
  SmallVector<size_t> distinct;
  SmallVector<Type> types;
  for (auto [number, choice] : llvm::enumerate(choices)) {
    size_t first = llvm::find(choices, choice) - choices.begin();
    if (first == number) {
      distinct.push_back(number);
      types.push_back(op.getType(number));
      outputs.push_back(graph.freshName());
    }
    results.push_back(first == number ? outputs.back() : Name(results[first]));
  }
  auto branch = [&](Region &region) {
    return writeGraph(op, types, [&](OnnxGraph &) {
      Names all = writeBlock(region.front());
      return llvm::map_to_vector(distinct, [&](size_t i) { return all[i]; });
    });
  };
  OnnxNode node("If", x);
  node.setGraph("then_branch", branch(op.getTrueRegion()));
  node.setGraph("else_branch", branch(op.getFalseRegion()));
  graph.add(node, outputs);
  return results;
}

/// ONNX wants the condition before the loop, and again from each trip.
Names NetworkWriter::write(WhileOp op, const Names &x) {
  auto enter = [&](Region &region, const Names &carried) {
    for (auto [argument, name] : llvm::zip(region.getArguments(), carried))
      names[argument] = name;
    return writeBlock(region.front());
  };
  Names inputs = enter(op.getCondRegion(), x);
  inputs.insert(inputs.begin(), /*mostTrips=*/"");
  SmallVector<Type> types(op.getCondRegion().front().back().getOperandTypes());
  OnnxGraph body = writeGraph(op, types, [&](OnnxGraph &inner) {
    auto take = [&](Type type) {
      Name name = graph.freshName();
      graph.declare(inner, name, type, /*isOutput=*/false);
      return name;
    };
    take(RankedTensorType::get({}, builder.getI64Type()));
    take(types.front());
    Names carried = llvm::map_to_vector(op.getResultTypes(), take);
    return enter(op.getCondRegion(), enter(op.getBodyRegion(), carried));
  });
  return addWithResults(OnnxNode("Loop", inputs).setGraph("body", body), op);
}

/// ONNX Runtime has few kernels for bf16, and TensorRT fuses the casts.
bool computesInF32(Operation *op) {
  return !isa<CastOp, ConcatenationOp, ConstantOp, GatherOp, IfOp,
              OpaquePluginOp, ReshapeOp, ShapeOp, SliceOp, TransposeOp,
              WhileOp>(op);
}

void NetworkWriter::writeLayer(Operation *op) {
  graph.layer = op;
  auto widens = [&](Value x) {
    return getElementTypeOrSelf(x).isBF16() && computesInF32(op);
  };
  Names operands = llvm::map_to_vector(op->getOperands(), [&](Value x) {
    return widens(x) ? graph.cast(nameOf(x), builder.getF32Type()) : nameOf(x);
  });
  Names results =
      TypeSwitch<Operation *, Names>(op)
          .Case<ActivationOp, BroadcastOp, CastOp, ConcatenationOp, ConstantOp,
                ConvolutionOp, CumulativeSumOp, DequantizeOp, ElementWiseOp,
                GatherElementsOp, GatherOp, IfOp, IotaOp, IsNaNOp,
                MatrixMultiplyOp, NormalizationOp, OpaquePluginOp, PadOp,
                PoolingOp, QuantizeOp, ReduceOp, ReshapeOp, ScatterNDOp,
                SelectOp, ShapeOp, SizeOp, SliceOp, SoftmaxOp, TopKOp,
                TransposeOp, UnaryOp, WhileOp>(
              [&](auto op) { return Names{write(op, operands)}; });
  for (auto [result, name] : llvm::zip(op->getResults(), results))
    names[result] =
        widens(result) ? graph.cast(name, builder.getBF16Type()) : name;
}

Names NetworkWriter::writeBlock(Block &block) {
  for (Operation &op : block.without_terminator())
    writeLayer(&op);
  return namesOf(block.getTerminator()->getOperands());
}

} // namespace

Network writeNetwork(func::FuncOp function) {
  return NetworkWriter(function).run();
}

} // namespace plait::tensorrt
