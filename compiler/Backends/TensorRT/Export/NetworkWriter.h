// Writes a function of layers as ONNX, which TensorRT's parser turns back into
// the same layers.

#pragma once

#include "Sizes/SizesDialect.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace plait::tensorrt {

/// An input or an output of a network.
struct Port {
  std::string name;
  mlir::Type element;
  Shape shape;
  /// Its number among the function's arguments and then its results. A size,
  /// which is a vector of one integer, has none.
  std::optional<size_t> buffer;
  Size value = 0;
  /// Whether a shape depends on that value.
  bool isShapeTensor = false;

  /// What the runtime is told at each launch: its shape, or a size's value.
  Shape sizes() const { return buffer ? shape : Shape{value}; }
};

struct Network {
  std::string onnx;
  llvm::SmallVector<Port> inputs, outputs;
  /// The source lines in its layers' names.
  std::vector<std::string> lines;
};

Network writeNetwork(mlir::func::FuncOp function);

} // namespace plait::tensorrt
