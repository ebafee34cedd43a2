// Takes the arguments that are weights out of a function's signature.

#pragma once

#include "Weights.h"
#include "format/File.h"

namespace plait::runtime {

/// Returns the weight of each argument that the function had, or
/// null if callers still pass it. `firstValues` has a place for each of the
/// file's states, and gets the weights of their names.
std::vector<const DLTensor *>
bindWeights(format::FunctionT &function, const format::HeaderT &header,
            const Weights &weights, std::span<const DLTensor *> firstValues);

} // namespace plait::runtime
