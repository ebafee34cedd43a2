// Decides which values of a function are stored, and which are computed inside
// the kernels that read them.

#pragma once

#include "Kernels/Accesses.h"

namespace plait::kernels {

struct Fusion {
  /// Its ops, the last of the function first. That one is the root.
  llvm::SmallVector<mlir::Operation *> ops;
  /// Those whose results it stores, starting with the root.
  llvm::SmallVector<mlir::Operation *, 1> stored;
  llvm::SmallPtrSet<mlir::Operation *, 2> cachedRows;
};

struct FusionPlan {
  llvm::SmallVector<Fusion> fusions;
  /// Ops that give a stored value another shape or type, and move nothing.
  llvm::SmallVector<mlir::Operation *> views;
};

/// With `separate`, only splat constants join another op's kernel.
FusionPlan planFusions(mlir::Block &block, const Ranges &ranges, bool separate);

} // namespace plait::kernels
