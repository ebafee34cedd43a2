// From the inputs on the command line to a function's arguments.

#pragma once

#include "Array.h"

#include <optional>

namespace plait::tool {

/// One for each argument; empty where the command line gives none.
using Inputs = std::vector<std::optional<Array>>;

/// Arrays that are named after arguments go to those. The others, and
/// literals, go to the remaining arguments in order. Of a sharded argument
/// only the shard of `rank` is read.
Inputs readInputs(llvm::ArrayRef<std::string> words,
                  const plait_function_info &function, bool converts,
                  int rank = 0);

/// Refuses inputs with gaps.
std::vector<Array> requireAll(Inputs inputs,
                              const plait_function_info &function);

/// What to invent for the arguments that are not floats.
enum class Integers : uint8_t {
  /// They serve as an index, a mask, a count and a divisor.
  Ones,
  /// From 0 to 7, so that an element in the wrong place shows.
  Varied,
};

/// Fills the gaps with invented arrays. A symbol's value comes from `sizes`,
/// each "NAME=N", or from the given inputs, or else is its typical one.
std::vector<Array> inventMissing(Inputs inputs,
                                 llvm::ArrayRef<std::string> sizes,
                                 Integers integers, plait_session *session,
                                 const plait_function_info &function);

/// Checks the arguments, and allocates the results that they lead to.
std::vector<Array> allocateResults(llvm::ArrayRef<Array> arguments,
                                   plait_session *session,
                                   const plait_function_info &function);

/// After a call, the results without the room that they did not need.
std::vector<Array> actualResults(llvm::ArrayRef<Array> results,
                                 plait_session *session);

} // namespace plait::tool
