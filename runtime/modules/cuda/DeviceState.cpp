#include "modules/cuda/DeviceState.h"

namespace plait::runtime::cuda {

void *DeviceState::takeOver(std::span<std::byte> home) {
  Copy &copy = copies[home.data()];
  if (!copy.memory)
    copy.memory = allocateOnDevice(home.size(), "state");
  if (!copy.isLatest)
    queue.copy(copy.memory.get(), /*toDevice=*/true, home.data(),
               /*fromDevice=*/false, home.size());
  copy.isLatest = true;
  return copy.memory.get();
}

void DeviceState::bringHome(std::span<std::byte> home) {
  auto found = copies.find(home.data());
  if (found == copies.end() || !found->second.isLatest)
    return;
  queue.copy(home.data(), /*toDevice=*/false, found->second.memory.get(),
             /*fromDevice=*/true, home.size());
  found->second.isLatest = false;
}

void DeviceState::forget(std::span<std::byte> home) {
  if (auto found = copies.find(home.data()); found != copies.end())
    found->second.isLatest = false;
}

} // namespace plait::runtime::cuda
