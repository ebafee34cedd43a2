#pragma once

#include "Executor/Unit.h"
#include "llvm/Support/MemoryBuffer.h"

namespace plait::executor {

/// The bytes of a .plait file, page-aligned, from units that have passed
/// `executor-compile`, each with the data of those before it. Null after a
/// diagnostic.
std::unique_ptr<llvm::WritableMemoryBuffer>
writeExecutable(llvm::ArrayRef<Unit> units);

} // namespace plait::executor
