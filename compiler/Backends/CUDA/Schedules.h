// The ways in which a kernel's work is dealt out to threads.

#pragma once

#include "Backends/CUDA/Launcher.h"

namespace plait::cuda {

/// For a map, reduce, row or update.
void emitLoopKernel(Launcher &launcher);
/// For a map that reads down the columns of what it writes. Returns whether it
/// is one.
bool tryTransposeKernel(Launcher &launcher);
void emitScatterKernel(Launcher &launcher, stablehlo::ScatterOp op);
void emitScanKernel(Launcher &launcher, stablehlo::ScanOp op);
void emitSortKernel(Launcher &launcher, stablehlo::SortOp op);

/// The updates that one thread makes in turn.
Size serialStepsOf(stablehlo::ScatterOp op);
Size scratchBytesOf(stablehlo::ScatterOp op);
Size scratchBytesOf(stablehlo::SortOp op);

/// The narrower integer that can number `count` things.
inline mlir::Type positionTypeFor(mlir::Operation *op, const Size &count) {
  return mlir::IntegerType::get(
      op->getContext(), rangesOf(op).provesAtMost(count, INT32_MAX) ? 32 : 64);
}

} // namespace plait::cuda
