// A call that only launches work is recorded as a CUDA graph when it comes a
// second time with the same sizes and addresses. One launch then replays it.

#pragma once

#include "modules/cuda/Queue.h"

#include <array>
#include <functional>
#include <span>
#include <vector>

namespace plait::runtime::cuda {

class Replays {
public:
  /// Unless PLAIT_CUDA_GRAPHS is 0.
  static bool areOn();

  /// `key` holds all that the work depends on. `enqueue` throws nothing, and
  /// returns whether it succeeded; after a recording that fails it runs again.
  void run(std::span<const intptr_t> key, Queue &queue,
           const std::function<bool()> &enqueue);

private:
  struct Entry {
    std::vector<intptr_t> key;
    Owned<cuGraphExecDestroy> graph;
    uint64_t lastUse = 0;
    bool wasRecorded = false;
  };

  std::array<Entry, 16> entries;
  uint64_t clock = 0;
};

} // namespace plait::runtime::cuda
