#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace plait::executor {

/// Describes a planned entry function to its callers: an `executor.export` of
/// the function `native`, and an `executor.state` for each tensor of state.
void writeExport(mlir::func::FuncOp entry, llvm::StringRef native,
                 mlir::OpBuilder &builder);

} // namespace plait::executor
