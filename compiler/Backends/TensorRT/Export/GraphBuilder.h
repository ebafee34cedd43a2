// Adds named nodes to a network's graphs, and computes sizes there.

#pragma once

#include "Backends/TensorRT/Export/LayerNames.h"
#include "Backends/TensorRT/Export/NetworkWriter.h"
#include "Backends/TensorRT/Export/OnnxGraph.h"

#include <map>

namespace plait::tensorrt {

/// Of a tensor in the network.
using Name = std::string;
using Names = llvm::SmallVector<Name>;

class GraphBuilder {
public:
  explicit GraphBuilder(mlir::func::FuncOp function);

  Name freshName() { return "t" + std::to_string(tensors++); }
  /// Adds a node of `layer` to the current graph, and gives its first output.
  Name add(OnnxNode node, Names outputs = {});
  Names addWithResults(const OnnxNode &node, size_t count);
  Name cast(const Name &x, mlir::Type element);
  Name constant(mlir::ElementsAttr data);
  Name constant(llvm::ArrayRef<int64_t> integers);

  /// A vector of i64 that a layer takes as a shape.
  Name shape(llvm::ArrayRef<Size> sizes);
  /// A size with rank 0.
  Name scalar(const Size &size, mlir::Type element, bool isShape);

  /// An argument of the function, which becomes an input when it is first used.
  Name input(mlir::BlockArgument argument);
  void declare(OnnxGraph &graph, const Name &name, mlir::Type tensor,
               bool isOutput);
  /// A result of u8 is still to be cast.
  Network finish(llvm::ArrayRef<Name> results);

  OnnxGraph *current = &main;
  /// What the next nodes are named after.
  mlir::Operation *layer;

private:
  struct Order {
    bool operator()(const Size &a, const Size &b) const {
      return std::is_lt(compare(a, b));
    }
  };

  /// A vector of one i64, in the main graph.
  Name vectorOf(const Size &size, bool isShape);
  Name compute(const Size &size, bool isShape);
  Name compute(const Atom &atom, bool isShape);
  Name readSymbol(llvm::StringRef name, bool isShape);

  mlir::func::FuncOp function;
  Ranges ranges;
  OnnxGraph main;
  Network network;
  LayerNames layerNames;
  size_t tensors = 0;
  /// Where each size can be read.
  std::map<Size, std::pair<mlir::BlockArgument, int64_t>, Order> dimensions;
  std::map<Size, std::string, Order> dimensionNames;
  /// By whether a shape depends on them.
  std::array<std::map<Size, Name, Order>, 2> computed;
  std::map<std::vector<int64_t>, Name> vectors;
};

} // namespace plait::tensorrt
