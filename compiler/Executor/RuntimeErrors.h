// For the parts of the compiler that call the runtime's C API.

#pragma once

#include "mlir/IR/Diagnostics.h"
#include "plait/runtime.h"

namespace plait::executor {

/// Succeeds if `error` is null, and else emits its message and destroys it.
inline mlir::LogicalResult emitIfError(plait_error *error,
                                       mlir::MLIRContext *context) {
  if (!error)
    return mlir::success();
  mlir::emitError(mlir::UnknownLoc::get(context), plait_error_message(error));
  plait_error_destroy(error);
  return mlir::failure();
}

} // namespace plait::executor
