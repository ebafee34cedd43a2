// The CUDA backend and its passes, each of which has a file in this folder.

#pragma once

#include "Plan/IR/BackendEntry.h"
#include "Plan/IR/Plan.h"
#include "mlir/Pass/Pass.h"

#include "Backends/CUDA/Dialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "Backends/CUDA/Attrs.h.inc"

namespace plait::cuda {

extern const plan::BackendEntry kEntry;

/// The module, within the backend's, of the functions that run on the GPU.
inline constexpr llvm::StringLiteral kDeviceModule = "device";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Backends/CUDA/Passes.h.inc"

} // namespace plait::cuda
