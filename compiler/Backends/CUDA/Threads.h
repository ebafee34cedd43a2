// What the threads of a block can do together.

#pragma once

#include "Kernels/Emit/Memory.h"
#include "Kernels/Emit/Number.h"

namespace plait::cuda {

inline constexpr int64_t kWarp = 32, kBlock = 256;

class Threads : public kernels::Team {
public:
  /// Each task gets `size` threads: one, a warp or a block.
  Threads(kernels::LoopNest &nest, int64_t size);

  int64_t size() const override { return teamSize; }
  mlir::Value rank() const override { return rankInTeam; }
  /// This team's number in the whole launch.
  mlir::Value task() const { return number; }
  kernels::Values combine(kernels::Values values, Combine pair) override;

  /// Memory that the block shares.
  kernels::Buffer share(mlir::Type type, int64_t count);
  /// Waits until the whole block is here, and its stores can be seen.
  void synchronize();

private:
  /// The value of the thread whose lane is this one's xor `distance`.
  mlir::Value shuffle(mlir::Value value, int64_t distance);
  kernels::Values combineLanes(kernels::Values values, int64_t lanes,
                               Combine pair);

  kernels::LoopNest &nest;
  mlir::ImplicitLocOpBuilder &b;
  int64_t teamSize;
  mlir::Value rankInTeam, number;
  int sharedArrays = 0;
};

} // namespace plait::cuda
