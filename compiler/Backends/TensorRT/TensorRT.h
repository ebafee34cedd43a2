// The TensorRT backend and its passes, each of which has a file in this folder.
// `Convert` turns StableHLO into the layers of `IR`, and `Export` writes those
// as ONNX.

#pragma once

#include "Backends/TensorRT/IR/Layers.h"
#include "Plan/IR/BackendEntry.h"
#include "mlir/Pass/Pass.h"

namespace plait::tensorrt {

extern const plan::BackendEntry kEntry;

/// A custom call whose name starts with this names a plugin.
inline constexpr llvm::StringLiteral kPluginPrefix = "tensorrt.";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Backends/TensorRT/Passes.h.inc"

} // namespace plait::tensorrt
