#pragma once

#include "Sizes/SizesDialect.h"

namespace plait {

/// Puts values in place of symbols, in every type and size attribute under
/// `module`. The symbols stay declared, each with a range of its one value.
void substituteSizes(mlir::ModuleOp module,
                     const llvm::StringMap<int64_t> &values);

} // namespace plait
