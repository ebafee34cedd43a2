// From the inputs on the command line to a function's arguments.

#pragma once

#include "Array.h"

#include <optional>

namespace plait::tool {

/// One for each argument; empty where the command line gives none.
using Inputs = std::vector<std::optional<Array>>;

inline bool isGiven(const std::optional<Array> &input) {
  return input.has_value();
}

/// Arrays that are named after arguments go to those. The others, and
/// literals, go to the remaining arguments in order. Of a sharded argument
/// only the shard of `rank` is read.
Inputs readInputs(llvm::ArrayRef<std::string> words,
                  const plait_function_info &function, bool converts,
                  int rank = 0);

/// Refuses inputs with gaps.
std::vector<Array> requireAll(Inputs inputs,
                              const plait_function_info &function);

} // namespace plait::tool
