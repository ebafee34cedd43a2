// Where the tensors that are alive at once take the most memory. No layout of
// the arena can do with less.

#pragma once

#include "Plan/Transforms/Aliases.h"

namespace plait::plan {

struct Peak {
  int64_t bytes = 0;
  /// The op that runs then, in each block from the innermost to the outermost.
  llvm::SmallVector<mlir::Operation *> path;
  /// The first value in each buffer. Arguments and results are the caller's.
  llvm::SmallVector<mlir::Value> live;
};

class Peaks {
public:
  /// Sizes are the typical ones of `point`. Only the tensors in `space` count.
  Peaks(mlir::ModuleOp module, Ranges point, Space space = Space::Host)
      : ranges(rangesOf(module)), point(std::move(point)), space(space) {}

  /// Hears of each kernel, in order, with the bytes that are alive as it runs.
  using Observer = llvm::function_ref<void(CallOp, int64_t)>;
  Peak of(mlir::Block &block, Observer observer = nullptr);
  /// What the op that defines `value` allocates for it.
  int64_t newBytesOf(mlir::Value value);
  mlir::func::FuncOp calleeOf(CallOp call) { return aliases.calleeOf(call); }

private:
  Peak inside(mlir::Operation *op, Observer observer);
  int64_t valueOf(const Size &size) const {
    return point.typicalOf(ranges.roomFor(size));
  }

  Ranges ranges, point;
  Space space;
  Aliases aliases;
  llvm::DenseMap<mlir::Type, int64_t> bytes;
};

} // namespace plait::plan
