#pragma once

#include "Kernels/Emit/NativeFunction.h"
#include "Kernels/Kernel.h"

namespace plait::kernels {

/// Such as "f32[n, 384], i32[]".
std::string describeTypes(mlir::TypeRange tensors);

/// Starts the native function that takes the place of `kernel`.
NativeFunction startKernel(mlir::ImplicitLocOpBuilder &b,
                           mlir::func::FuncOp kernel);

/// Replaces each kernel of `module` by a native function of the same name,
/// whose body `emitBody` writes unless it is a library call.
void generateKernels(
    mlir::ModuleOp module,
    llvm::function_ref<void(mlir::ImplicitLocOpBuilder &, mlir::func::FuncOp,
                            const NativeFunction &)>
        emitBody);

} // namespace plait::kernels
