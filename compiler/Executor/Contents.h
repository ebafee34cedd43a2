// Gathers compiled units into the header and the segments of one file.

#pragma once

#include "Executor/Unit.h"
#include "format/Header_generated.h"

#include <functional>

namespace plait::executor {

struct Contents {
  /// All but the segments' offsets and checksums.
  format::HeaderT header;
  /// For each segment that takes room in the file, writes all of its bytes.
  std::vector<std::function<void(llvm::MutableArrayRef<char>)>> fillers;
};

/// Emits an error if the units do not go together.
mlir::FailureOr<Contents> gather(llvm::ArrayRef<Unit> units);

} // namespace plait::executor
