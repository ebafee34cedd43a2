#pragma once

#include "Kernels/Emit/LoopNest.h"
#include "Kernels/Emit/NativeFunction.h"
#include "StableHLO/IR/Ops.h"

namespace plait::kernels {

/// Calls a `format::ModuleFunction`, and gives its status.
mlir::Value callModule(LoopNest &nest, llvm::StringRef name,
                       mlir::Value context, mlir::Value buffers,
                       llvm::ArrayRef<Size> shapes,
                       llvm::ArrayRef<Size> options);

/// Writes the body of the kernel that holds only `call`, and gives its status.
mlir::Value emitLibraryCall(mlir::ImplicitLocOpBuilder &b,
                            stablehlo::LibraryCallOp call,
                            const NativeFunction &function);

} // namespace plait::kernels
