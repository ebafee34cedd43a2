// Arguments for `bench` and `verify` that the command line does not give.

#pragma once

#include "Inputs.h"

namespace plait::tool {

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

} // namespace plait::tool
