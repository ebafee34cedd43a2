// Which tensors share a buffer, as told by `BufferOpInterface`.

#pragma once

#include "Plan/IR/Plan.h"

namespace plait::plan {

class Aliases {
public:
  BufferEffects effectsOf(mlir::Operation *op);

  /// The value that `value` is a view of, or else itself.
  mlir::Value viewed(mlir::Value value);
  /// The value that `value` views or has overwritten, or null.
  mlir::Value predecessorOf(mlir::Value value);
  /// The first value in the buffer of `value`: what is left after going back
  /// through views and overwrites.
  mlir::Value originOf(mlir::Value value);
  /// The uses of `value` and of its views.
  llvm::SmallVector<mlir::OpOperand *> usesOf(mlir::Value value);
  /// Null if it is native code already.
  mlir::func::FuncOp calleeOf(CallOp call) { return call.findCallee(symbols); }

private:
  mlir::SymbolTableCollection symbols;
};

} // namespace plait::plan
