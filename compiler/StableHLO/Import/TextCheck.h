#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace plait::stablehlo {

struct TextProblem {
  size_t offset;
  std::string message;
};

/// Finds what would make MLIR's parser recurse or allocate without limit. It
/// sees only tokens, and leaves wrong syntax to that parser.
std::optional<TextProblem> checkText(llvm::StringRef text);

} // namespace plait::stablehlo
