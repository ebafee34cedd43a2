// Which ops a backend takes, as they stand or after a chain of its rewrites.
// The question and the conversion share one target and one set of patterns, so
// the answer cannot drift from what happens.

#pragma once

#include "Plan/IR/Plan.h"
#include "mlir/Transforms/DialectConversion.h"

namespace plait::plan {

class Legality {
public:
  Legality(Backend backend, const Ranges &ranges);
  Legality(const Legality &) = delete;

  /// Tries the rewrites on a copy of `function`. It must come before `allows`.
  void rehearse(mlir::func::FuncOp function);
  bool allows(mlir::Operation *op) const {
    return backend.findObstacle(op, ranges).empty() || rewritable.contains(op);
  }

  /// Applies the shortest chain that makes each op legal.
  mlir::LogicalResult convert(mlir::func::FuncOp function) const;

private:
  bool needsRewriting(mlir::Operation *op) const;
  llvm::SmallVector<mlir::Operation *>
  findCandidates(mlir::func::FuncOp function) const;

  Backend backend;
  const Ranges &ranges;
  mlir::ConversionTarget target;
  mlir::FrozenRewritePatternSet rewrites;
  llvm::DenseSet<mlir::Operation *> rewritable;
};

/// Whether `op` belongs to the program that launches clusters.
bool isControl(mlir::Operation *op);

} // namespace plait::plan
