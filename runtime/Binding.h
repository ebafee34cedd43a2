// Takes the arguments that are weights out of a function's signature.

#pragma once

#include "Shards.h"
#include "Weights.h"
#include "format/File.h"

#include <deque>
#include <optional>

namespace plait::runtime {

/// One rank's shards of whole weights. Without a rank the weights are shards.
struct ShardsOfWeights {
  std::optional<int> rank;
  std::deque<CutShard> all = {};
};

/// Returns the weight of each argument that the function had, or
/// null if callers still pass it. `firstValues` has a place for each of the
/// file's states, and gets the weights of their names.
std::vector<const DLTensor *>
bindWeights(format::FunctionT &function, const format::HeaderT &header,
            const Weights &weights, std::span<const DLTensor *> firstValues,
            ShardsOfWeights &shards);

} // namespace plait::runtime
