// A session's state stays on the GPU for as long as calls want it there. A
// tensor is known by its home, its bytes on the host. The GPU must be current.

#pragma once

#include "modules/cuda/Queue.h"

#include <map>
#include <span>

namespace plait::runtime::cuda {

class DeviceState {
public:
  explicit DeviceState(Queue &queue) : queue(queue) {}

  /// The tensor's address on the GPU, where its latest value now is.
  void *takeOver(std::span<std::byte> home);
  /// Its latest value is then on the host.
  void bringHome(std::span<std::byte> home);
  /// Makes the host's value the latest.
  void forget(std::span<std::byte> home);

private:
  struct Copy {
    DeviceMemory memory;
    bool isLatest = false;
  };
  Queue &queue;
  std::map<std::byte *, Copy> copies;
};

} // namespace plait::runtime::cuda
