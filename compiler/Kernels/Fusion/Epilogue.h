// An anchor's epilogue is the longest run of ops after it that turns each of
// its elements into one element of a single result. Nothing else uses the
// values in between.

#pragma once

#include "mlir/IR/Operation.h"

namespace plait::kernels {

/// For each anchor and each op of its epilogue, the last of them.
using EpilogueEnds = llvm::DenseMap<mlir::Operation *, mlir::Operation *>;

/// An op that could follow two anchors goes to the later one.
EpilogueEnds findEpilogues(mlir::Block &block);

} // namespace plait::kernels
