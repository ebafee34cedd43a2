// Walks from a value back to those that it is made of.

#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace plait::kernels {

mlir::Value withoutReshapes(mlir::Value value);

/// Whether `value` is a broadcast or a constant, which costs a kernel next to
/// nothing to read.
bool isBroadcastOrConstant(mlir::Value value);

/// `values`, and the nearest few others from which they are computed through
/// ops that `passes` accepts. Two kernels that have one in common both compute
/// or load it.
llvm::SetVector<mlir::Value>
sourcesOf(mlir::ValueRange values,
          llvm::function_ref<bool(mlir::Operation *)> passes);

} // namespace plait::kernels
