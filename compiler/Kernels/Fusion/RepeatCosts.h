// Weighs computing a value again wherever it is read against storing it. Once
// for each element is always fine, and more often is fine for cheap ops.

#pragma once

#include "Kernels/Accesses.h"
#include "Kernels/Fusion/Epilogue.h"

namespace plait::kernels {

class RepeatCosts {
public:
  /// A longer row would neither stay in cache nor give threads enough to share.
  static constexpr int64_t kMaxRow = 16384;

  /// `epilogues` must outlive this.
  RepeatCosts(mlir::Block &block, const Ranges &ranges,
              const EpilogueEnds &epilogues);

  /// Whether `op` should be computed inside all the kernels that read it.
  bool isWorthRepeating(mlir::Operation *op,
                        llvm::ArrayRef<const Accesses *> readers) const;
  /// Whether a kernel that computes a row of `op` in each trip of `loop`
  /// computes none twice.
  bool computesRowsOnce(mlir::Operation *op, const Loop *loop,
                        const Accesses &kernel) const;
  /// A long reduction may want lanes of its own, and would then leave all the
  /// dear work of a kernel that ends in `root` to scalar code.
  bool wantsOtherLanes(mlir::Operation *reduction, mlir::Operation *root) const;

private:
  double estimate(const Size &size) const;
  double tripsOf(const Loop *loop, const Accesses &kernel) const;
  int64_t costWithInputs(mlir::Operation *op) const;
  std::optional<int64_t> costFromOneTensor(mlir::Operation *op) const;

  const Ranges &ranges;
  const EpilogueEnds &epilogues;
  /// What one element costs if nothing that may be repeated is stored.
  llvm::DenseMap<mlir::Operation *, int64_t> fullCost;
};

} // namespace plait::kernels
