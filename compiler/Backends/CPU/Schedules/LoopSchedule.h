// Chooses the loops of a map, reduce, row, update or scatter kernel: which
// dimensions are walked as one, which runs along the lanes, and which are
// shared among threads. Their order is always that of the result.

#pragma once

#include "Kernels/Emit/Elements.h"

namespace plait::cpu {

struct LoopSchedule {
  /// For each loop, the extents of the neighbouring dimensions that it covers.
  llvm::SmallVector<Shape> loops;
  /// The loop that runs along the lanes, if `width` is above 1.
  size_t laneLoop = 0;
  int64_t width = 1;
  /// Whether only the ends of that loop need to test for the edge of a stencil.
  bool splitsEdges = false;
  /// In a transposition, each trip of `bandLoop` does `band` of its steps, side
  /// by side in the innermost loop.
  size_t bandLoop = 0;
  int64_t band = 1;
  /// This many outer loops are flattened into tasks.
  size_t taskLoops = 0;
  /// If not zero, the next loop is also cut into tasks, of this many vectors.
  int64_t vectorsPerTask = 0;
  /// As `emitTasks` counts it.
  Size work = 0;
  /// The estimate of its time, in scalar operations.
  double cost = 0;
  /// The loops from this one inwards are unrolled.
  size_t firstUnrolled = SIZE_MAX;
  /// For the code inside the loops.
  kernels::EmitOptions options;

  Size tripsOf(size_t loop) const {
    return floorDiv(product(loops[loop]), loop == bandLoop ? band : 1);
  }
};

/// Without lanes in `options`, this is a scalar loop for each dimension.
LoopSchedule chooseLoops(mlir::func::FuncOp kernel,
                         const kernels::EmitOptions &options);

} // namespace plait::cpu
