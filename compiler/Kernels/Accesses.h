// Predicts, without emitting code, at which indices a kernel needs each value
// and how often it computes it there.

#pragma once

#include "Kernels/Kernel.h"
#include "llvm/ADT/MapVector.h"

#include <deque>

namespace plait::kernels {

/// A loop that the kernel will have, or a condition, which runs its body at
/// most once.
struct Loop {
  enum class Kind : uint8_t { Domain, Inner, Condition };

  Kind kind = Kind::Domain;
  const Loop *parent = nullptr;
  Size variable = 0;
  Size extent = 1;
  /// How often its body runs in all.
  Size trips = 1;
  unsigned depth = 0;

  /// The closest loop over the kernel's domain, or the code outside all loops.
  const Loop *domainLoop() const {
    return kind == Kind::Domain ? this : parent->domainLoop();
  }
  const Loop *withoutConditions() const {
    return kind == Kind::Condition ? parent->withoutConditions() : this;
  }
  bool isWithin(const Loop *other) const {
    return this == other || (parent && parent->isWithin(other));
  }
};

/// A value is computed in the outermost loop in which its index is known, so a
/// row's mean is computed once for the row, however often it is read.
struct Access {
  Index index;
  /// The innermost loop around the computation.
  const Loop *loop;
  /// A loop that it may not leave, because a condition inside protects it.
  const Loop *floor;

  bool operator==(const Access &) const = default;
};

class Accesses {
public:
  /// Starts with the results of `root`, over their domain. An `anchored` kernel
  /// runs in blocks, so nothing leaves its innermost loop.
  Accesses(mlir::Operation *root, const Ranges &ranges, bool anchored);
  /// Follows a finished kernel from its root to its arguments.
  Accesses(mlir::func::FuncOp kernel, const Ranges &ranges);
  Accesses(const Accesses &) = delete;

  /// Notes that `op`, of the domain's shape, is a result too.
  void store(mlir::Operation *op);
  /// Whether nothing reads `value` but at the index that is being stored.
  bool readsOnlyInStep(mlir::Value value) const;
  /// Notes what computing `op` reads. Users must come before definitions.
  void expand(mlir::Operation *op);
  /// If all accesses of `op` are to one row, the loop in which that is known.
  const Loop *commonRowLoop(mlir::Operation *op) const;
  /// Replaces the accesses of `op` by one pass over their common row.
  void cacheRow(mlir::Operation *op);

  llvm::ArrayRef<Access> of(mlir::Value value) const;
  /// An op computes all its results together.
  llvm::ArrayRef<Access> of(mlir::Operation *op) const {
    return of(op->getResult(0));
  }
  /// The loop over each dimension of the domain, or null where it is 1.
  llvm::ArrayRef<const Loop *> domainLoops() const { return domain; }
  /// How many accesses have been expanded, as a measure of the code's size.
  size_t size() const { return expanded; }

private:
  Index addLoops(llvm::ArrayRef<Size> extents, const Loop *parent,
                 Loop::Kind kind);
  const Loop *addCondition(mlir::OpOperand &use, const Loop *parent);
  Size addUnknown(llvm::ArrayRef<Size> source);
  const Loop *innermost(llvm::ArrayRef<Size> index, const Loop *floor) const;
  void read(mlir::Value value, const Index &index, const Loop *floor);
  void expand(mlir::Operation *op, const Access &access);

  Ranges ranges;
  /// The first stands for the code outside all loops.
  std::deque<Loop> loops;
  llvm::StringMap<const Loop *> loopOfVariable;
  llvm::SmallVector<const Loop *> domain;
  Index stored;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Access, 1>> accesses;
  size_t expanded = 0, unknowns = 0;
};

/// Whether a coordinate of an access depends on the values in a tensor.
bool isReadFromData(const Size &coordinate);

} // namespace plait::kernels
