// Gives each op a backend.

#pragma once

#include "Plan/Transforms/Partition/Legality.h"

#include <deque>

namespace plait::plan {

class Placement {
public:
  /// `isRepeated` tells the ops that follow their users into each cluster.
  Placement(mlir::func::FuncOp function, llvm::ArrayRef<Backend> backends,
            std::function<bool(mlir::Operation *)> isRepeated);

  /// Gives each op to the backend that does its work for the least.
  mlir::LogicalResult chooseCheapest();
  /// Takes from the devices the loops, and then the islands of connected ops,
  /// that lose more by launches and copies than they gain. The function's
  /// arguments and results lie in the space of its `callers`.
  void withdrawLosses(Space callers);
  /// On another backend, an op that is repeated would still split its users'
  /// cluster.
  void followUsers();

  /// A position in the list of backends.
  int backendOf(mlir::Operation *op) const { return chosen.at(op); }
  bool allows(int backend, mlir::Operation *op) const {
    return legalities[backend].allows(op);
  }
  /// For each device that is preferred to the op's backend, why it was refused.
  llvm::SmallVector<mlir::Attribute> refusalsOf(mlir::Operation *op) const;

private:
  /// Of the backends from `first` on, or only of those in one space.
  std::optional<int> cheapestFor(mlir::Operation *op, int first,
                                 std::optional<Space> space = {}) const;
  std::optional<int> cheapestOnHost(mlir::Operation *op) const {
    return cheapestFor(op, chosen.at(op) + 1, Space::Host);
  }
  double timeOn(int backend, mlir::Operation *op) const;
  Space spaceOf(mlir::Operation *op) const;
  bool followsUsers(mlir::Operation *op) const;
  double gainOf(mlir::Operation *op) const;
  double busTimeOf(mlir::Value tensor) const;
  double transferCostOf(mlir::Value tensor, Space target) const;
  double gainOfCrossing(mlir::Value tensor, Space home, mlir::OpOperand &use,
                        Space callers);
  void withdraw(mlir::Operation *op, llvm::StringRef reason);
  void withdrawLoops();
  void withdrawIslands(Space callers);
  void withdrawSlivers(int device);

  mlir::func::FuncOp function;
  llvm::ArrayRef<Backend> backends;
  std::function<bool(mlir::Operation *)> isRepeated;
  Ranges ranges;
  std::deque<Legality> legalities;
  /// In the order of the program.
  std::vector<mlir::Operation *> ops;
  llvm::DenseMap<mlir::Operation *, int> chosen;
  /// Why a backend that takes an op has given it up.
  llvm::DenseMap<std::pair<mlir::Operation *, int>, llvm::StringRef> withdrawn;
};

} // namespace plait::plan
