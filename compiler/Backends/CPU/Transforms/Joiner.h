// What the files of `cpu-join-products` share: how a call of a kernel takes in
// the calls that make its inputs.

#pragma once

#include "Backends/CPU/Schedules/Product.h"

namespace plait::cpu {

/// The call whose one result `value` is, in any shape; else null.
plan::CallOp producerOf(mlir::Value value);
/// Whether `value` has one use, and so has each value that it is a view of.
bool isOnlyUse(mlir::Value value);

/// A call that is being put together, of a kernel that is in no module yet.
struct Joined {
  Joined(plan::CallOp call, mlir::func::FuncOp callee)
      : kernel(callee.clone()), inputs(call.getInputs()),
        locations(kernels::locationsIn(callee, call.getLoc())) {}

  /// Computes an argument with the ops of its `producer`, a call of `callee`.
  void absorb(unsigned number, plan::CallOp producer,
              mlir::func::FuncOp callee);

  mlir::OwningOpRef<mlir::func::FuncOp> kernel;
  llvm::SmallVector<mlir::Value> inputs;
  llvm::SmallVector<mlir::Location> locations;
};

class Joiner {
public:
  explicit Joiner(mlir::ModuleOp module) : ranges(rangesOf(module)) {}

  /// Makes attention of a product whose input `lhs` follows from another
  /// product, and returns whether it did.
  bool joinScores(plan::CallOp call, unsigned lhs);
  /// Lets a product compute its input `packed`, where that pays.
  void joinPacking(plan::CallOp call, unsigned packed, const Product &product);

  mlir::func::FuncOp calleeOf(plan::CallOp call) {
    return call.findCallee(symbols);
  }

private:
  /// Has `call` run the joined kernel, or an equal one that was made before.
  void replace(plan::CallOp call, Joined &joined, llvm::StringRef kind);

  mlir::SymbolTableCollection symbols;
  Ranges ranges;
  llvm::SmallVector<mlir::func::FuncOp> made;
};

} // namespace plait::cpu
