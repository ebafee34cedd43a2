#pragma once

#include "mlir/IR/Operation.h"

namespace plait::stablehlo {

/// The default of a `TypeSwitch` that must have a case for each op that it is
/// given. Without one, a forgotten op would yield an undefined value.
template <typename Result>
Result missingCase(mlir::Operation *op) {
  llvm::reportFatalInternalError("no case for " + op->getName().getStringRef());
}

} // namespace plait::stablehlo
