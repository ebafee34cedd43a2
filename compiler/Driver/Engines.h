#pragma once

#include "Executor/Unit.h"
#include "llvm/Support/MemoryBuffer.h"

namespace plait {

/// Has the runtime build an engine for each network of `file`, for this
/// machine's first GPU, and adds those to the `units` that it was written from.
mlir::LogicalResult addEngines(llvm::ArrayRef<executor::Unit> units,
                               llvm::MemoryBufferRef file);

} // namespace plait
