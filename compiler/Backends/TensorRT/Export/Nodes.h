// The nodes of ONNX that stand for each layer.

#pragma once

#include "Backends/TensorRT/Export/GraphBuilder.h"

namespace plait::tensorrt {

/// Adds those of a layer without regions, and gives the names of its results.
Names addNodes(GraphBuilder &graph, mlir::Operation *layer,
               const Names &operands);

} // namespace plait::tensorrt
