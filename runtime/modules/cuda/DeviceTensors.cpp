#include "modules/cuda/DeviceTensors.h"

#include "Error.h"
#include "Tensors.h"
#include "modules/Modules.h"
#include "modules/cuda/Driver.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>

namespace plait::runtime::cuda {

namespace {

/// One GPU's memory for tensors. The driver takes longer to allocate than many
/// calls take to run, and a result at its old address lets a graph be replayed.
class Pool {
public:
  void *take(size_t bytes) {
    auto fit = std::ranges::find(spares, bytes, &Spare::bytes);
    DeviceMemory memory;
    if (fit == spares.end()) {
      memory = allocateOnDevice(bytes, "a tensor");
    } else {
      memory = std::move(fit->memory);
      spareBytes -= bytes;
      spares.erase(fit);
    }
    sizes[memory.get()] = bytes;
    return memory.release();
  }

  void giveBack(void *data) {
    constexpr size_t kMostBytes = size_t{256} << 20, kMostSpares = 256;
    auto taken = sizes.extract(data);
    if (taken.empty())
      return;
    spares.emplace_front(DeviceMemory(data), taken.mapped());
    for (spareBytes += taken.mapped();
         spareBytes > kMostBytes || spares.size() > kMostSpares;
         spares.pop_back())
      spareBytes -= spares.back().bytes;
  }

private:
  struct Spare {
    DeviceMemory memory;
    size_t bytes;
  };
  /// The latest first.
  std::deque<Spare> spares;
  size_t spareBytes = 0;
  std::map<void *, size_t> sizes;
};

std::mutex poolsMutex;

/// They are never destroyed, as the driver may shut down first.
Pool &poolOf(int device) {
  static auto &pools = *new std::map<int, Pool>;
  return pools[device];
}

void requireModule() {
  if (std::optional<std::string> problem = openModule("cuda"))
    fail(PLAIT_UNSUPPORTED, "a GPU needs the module cuda, which ", *problem);
}

size_t checkedBytes(const DLTensor &tensor) {
  requireModule();
  int64_t bytes = denseBytes(tensor);
  if (bytes < 0 || (bytes > 0 && !isDense(tensor)))
    refuse("a tensor on a GPU must be dense, and of a size that 64 bits hold; "
           "this is ",
           describeType(tensor));
  return bytes;
}

/// Gives `copy` the tensor's address and bytes, and waits for it.
void transfer(const DLTensor &tensor, auto copy) {
  if (tensor.device.device_type != kDLCUDA)
    refuse("the tensor is on a device of DLPack type ",
           tensor.device.device_type, ", not on a GPU (type ", kDLCUDA, ")");
  if (size_t bytes = checkedBytes(tensor)) {
    OnDevice current(tensor.device.device_id);
    copy(static_cast<std::byte *>(tensor.data) + tensor.byte_offset, bytes);
    cuStreamSynchronize(nullptr);
  }
}

} // namespace

int countDevices() {
  requireModule();
  int count = 0;
  cuDeviceGetCount(&count);
  return count;
}

void allocateTensor(int device, DLTensor &tensor) {
  size_t bytes = checkedBytes(tensor);
  OnDevice current(device);
  std::scoped_lock lock(poolsMutex);
  tensor.data = poolOf(device).take(bytes);
  tensor.device = {kDLCUDA, device};
  tensor.byte_offset = 0;
}

void freeTensor(int device, void *data) {
  OnDevice current(device);
  {
    // Another library's stream may still be reading it.
    std::shared_lock waits(recordings);
    cuCtxSynchronize();
  }
  std::scoped_lock lock(poolsMutex);
  poolOf(device).giveBack(data);
}

void readTensor(const DLTensor &tensor, void *target) {
  transfer(tensor, [&](void *data, size_t bytes) {
    cuMemcpyDtoHAsync_v2(target, data, bytes, nullptr);
  });
}

void writeTensor(const DLTensor &tensor, const void *source) {
  transfer(tensor, [&](void *data, size_t bytes) {
    cuMemcpyHtoDAsync_v2(data, source, bytes, nullptr);
  });
}

} // namespace plait::runtime::cuda
