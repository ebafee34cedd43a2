// What a loop kernel does for each element, the loops that it does that in, and
// what it would all cost with lanes along one of them.

#pragma once

#include "Kernels/Accesses.h"
#include "Kernels/Emit/Elements.h"

namespace plait::cpu {

/// Something that the kernel does for each element of a value.
struct Step {
  const kernels::Access &access;
  int64_t cost;
  /// Of a load or a store: where, and the price per element if lanes are apart.
  Size offset = 0;
  double scatteredCost = 0;
  /// The op, unless it is a load or a store.
  mlir::Operation *op = nullptr;
  /// Of a load whose neighbours in memory come in other trips: their loop.
  std::optional<size_t> bandLoop = std::nullopt;
  const kernels::Loop *loop = access.loop->withoutConditions();

  bool isInInnerLoop() const {
    return loop->kind == kernels::Loop::Kind::Inner;
  }
};

/// Whether any of `sizes` changes with `loop`.
bool uses(llvm::ArrayRef<Size> sizes, const kernels::Loop *loop);

class LoopModel {
public:
  /// The floats in a cache line.
  static constexpr int64_t kLine = 16;
  /// The steps that unrolling may make of a kernel.
  static constexpr int64_t kMaxUnrolledSteps = 600;

  /// Neighbouring loops over the domain that are walked as one. Dimensions of 1
  /// have none.
  using Group = llvm::SmallVector<const kernels::Loop *>;

  /// Follows later changes of `options`. Without lanes in those, no loops are
  /// joined.
  LoopModel(mlir::func::FuncOp kernel, const Ranges &ranges,
            const kernels::EmitOptions &options);

  /// A measure of the code's length.
  int64_t
  countSteps(llvm::function_ref<bool(const kernels::Loop *)> isUnrolled) const;
  /// Whether `band` trips of a loop can be done side by side.
  bool fitsBand(size_t loop, int64_t band) const;
  bool allowsLanes(size_t loop) const;
  /// In scalar operations, at the typical sizes.
  double costWith(std::optional<size_t> laneLoop) const;

  /// The kernel's root, if it is a scatter.
  mutable stablehlo::ScatterOp scatter;
  /// The stores come last.
  llvm::SmallVector<Step> steps;
  /// For each loop of the schedule: what it joins, and the extents of the
  /// dimensions that it covers.
  llvm::SmallVector<Group> groups;
  llvm::SmallVector<Shape> extents;

private:
  void collectSteps();
  bool canJoin(const kernels::Loop *outer, const kernels::Loop *inner) const;
  void groupDimensions();
  void findBands();
  bool varies(llvm::ArrayRef<Size> index, size_t loop) const;
  bool isInWindow(size_t loop) const;
  double lanesUsed(const Size &extent) const;
  std::pair<const kernels::Loop *, double> hoisted(const Step &step) const;

  mlir::func::FuncOp kernel;
  const Ranges &ranges;
  const kernels::EmitOptions &options;
  kernels::Accesses accesses;
  /// The steps that load four bytes of a row.
  llvm::SmallVector<size_t> wordLoads;
  /// Expressions that would need a division if loops were joined carelessly.
  llvm::SmallVector<Size> probes;
};

} // namespace plait::cpu
