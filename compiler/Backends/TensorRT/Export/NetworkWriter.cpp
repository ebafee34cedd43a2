#include "Backends/TensorRT/Export/NetworkWriter.h"

#include "Backends/TensorRT/Export/Nodes.h"
#include "Backends/TensorRT/IR/Layers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace plait::tensorrt {
namespace {

class NetworkWriter {
public:
  explicit NetworkWriter(func::FuncOp function)
      : function(function), graph(function) {}

  Network run() { return graph.finish(writeBlock(function.front())); }

private:
  Name nameOf(Value value);
  /// Gives what the block's last op takes.
  Names writeBlock(Block &block);
  void writeLayer(Operation *op);
  OnnxGraph writeGraph(Operation *owner, TypeRange results,
                       function_ref<Names(OnnxGraph &)> fill);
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
  return graph.addWithResults(OnnxNode("Loop", inputs).setGraph("body", body),
                              op->getNumResults());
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
          .Case<IfOp, WhileOp>([&](auto op) { return write(op, operands); })
          .Default(
              [&](Operation *op) { return addNodes(graph, op, operands); });
  for (auto [result, name] : llvm::zip(op->getResults(), results))
    names[result] =
        widens(result) ? graph.cast(name, builder.getBF16Type()) : name;
}

Names NetworkWriter::writeBlock(Block &block) {
  for (Operation &op : block.without_terminator())
    writeLayer(&op);
  return llvm::map_to_vector(block.getTerminator()->getOperands(),
                             [&](Value x) { return nameOf(x); });
}

} // namespace

Network writeNetwork(func::FuncOp function) {
  return NetworkWriter(function).run();
}

} // namespace plait::tensorrt
