// Shares a kernel's outer iterations among threads.

#pragma once

#include "Kernels/Emit/Elements.h"
#include "Kernels/Emit/NativeFunction.h"

namespace plait::cpu {

/// A kernel, and the native function that is being written for it.
struct KernelContext {
  mlir::ImplicitLocOpBuilder &b;
  mlir::func::FuncOp kernel;
  const kernels::NativeFunction &function;
  kernels::EmitOptions options;
};

/// Emits `body` for each task in [0, count). `work` counts the simple
/// operations on elements in all of them; from it the real sizes decide, at
/// each launch, whether other threads are worth waking. Tasks must be
/// independent. Scalar code stays on one thread.
void emitTasks(
    const KernelContext &context, const Size &count, const Size &work,
    llvm::function_ref<void(kernels::Elements &, const Size &task)> body);

} // namespace plait::cpu
