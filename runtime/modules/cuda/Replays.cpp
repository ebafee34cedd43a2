#include "modules/cuda/Replays.h"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <string_view>

namespace plait::runtime::cuda {

bool Replays::areOn() {
  static const char *const setting = std::getenv("PLAIT_CUDA_GRAPHS");
  static const bool isOff = setting && std::string_view(setting) == "0";
  return !isOff;
}

void Replays::run(std::span<const intptr_t> key, Queue &queue,
                  const std::function<bool()> &enqueue) {
  auto *entry = std::ranges::find_if(entries, [&](const Entry &candidate) {
    return std::ranges::equal(candidate.key, key);
  });
  if (entry == entries.end()) {
    // Libraries allocate on their first use, which cannot be recorded.
    if (!enqueue())
      return;
    entry = std::ranges::min_element(entries, {}, &Entry::lastUse);
    entry->key.assign(key.begin(), key.end());
    entry->graph.reset();
    entry->wasRecorded = false;
    entry->lastUse = ++clock;
    return;
  }
  entry->lastUse = ++clock;
  if (!entry->wasRecorded && recordings.try_lock()) {
    std::scoped_lock lock(std::adopt_lock, recordings);
    entry->wasRecorded = true;
    bool isWhole = true;
    Owned<cuGraphDestroy> graph = queue.record([&] { isWhole = enqueue(); });
    if (void *ready = nullptr;
        isWhole && graph &&
        cuGraphInstantiateWithFlags.unchecked(&ready, graph.get(), 0) == 0)
      entry->graph.reset(ready);
  }
  if (entry->graph)
    cuGraphLaunch(entry->graph.get(), queue.stream());
  else
    enqueue();
}

} // namespace plait::runtime::cuda
