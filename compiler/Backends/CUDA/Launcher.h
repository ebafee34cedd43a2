// The two sides of a kernel: functions for the GPU, and their launches in the
// native function that stands for the kernel on the host.

#pragma once

#include "Backends/CUDA/Threads.h"
#include "Kernels/Emit/Elements.h"
#include "Kernels/Emit/NativeFunction.h"

namespace plait::cuda {

/// What the code for one task works with.
struct Task {
  kernels::Elements &elements;
  kernels::LoopNest &nest;
  Threads &threads;
  Size number;
  /// The launch's own i64 values.
  mlir::ValueRange parameters;
};

class Launcher {
public:
  /// `count` is the number of functions in `device`.
  Launcher(mlir::ImplicitLocOpBuilder &b, mlir::func::FuncOp kernel,
           const kernels::NativeFunction &host, mlir::ModuleOp device,
           int64_t &count);

  struct Function {
    int64_t number, teamSize;
  };
  /// Each task gets `teamSize` threads: one, a warp or a block.
  Function define(int64_t teamSize, size_t parameters, const Size &mostTasks,
                  llvm::function_ref<void(Task &)> body);
  void launch(Function function, const Size &tasks,
              llvm::ArrayRef<Size> parameters = {});
  /// Both at once.
  void run(const Size &tasks, int64_t teamSize,
           llvm::function_ref<void(Task &)> body) {
    launch(define(teamSize, /*parameters=*/0, tasks, body), tasks);
  }

  mlir::func::FuncOp kernel;
  kernels::EmitOptions options = {.inlineMath = true, .unrolledTrips = 4};
  /// The host's.
  kernels::LoopNest nest;

private:
  size_t countBuffers() {
    return kernel.getNumArguments() + kernel.getNumResults();
  }

  const kernels::NativeFunction &host;
  mlir::ModuleOp device;
  int64_t &count;
  int ownCount = 0;
};

} // namespace plait::cuda
