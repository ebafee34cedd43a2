// What uses what, among ops of any dialect.

#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace plait {

/// The operands of `op` from number `first` on, and then the outer values that
/// its regions use.
llvm::SetVector<mlir::Value> inputsOf(mlir::Operation *op, size_t first = 0);

/// Erases the ops that are unused and have no effect. MLIR's `runRegionDCE`
/// would keep whatever the body of such an op uses.
void eraseDeadOps(mlir::Region &region);

} // namespace plait
