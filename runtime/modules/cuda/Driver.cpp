#include "modules/cuda/Driver.h"

#include "Error.h"
#include "format/Devices.h"

#include <array>
#include <map>
#include <mutex>

namespace plait::runtime::cuda {

const char *describeDriverError(Code status) {
  const char *words = nullptr;
  cuGetErrorString.unchecked(status, &words);
  return words;
}

void requireDriver(int oldest) {
  auto show = [](int version) {
    return concat(version / 1000, ".", version % 1000 / 10);
  };
  int version = 0;
  cuDriverGetVersion(&version);
  if (version < oldest)
    fail(PLAIT_UNSUPPORTED, "found a driver for CUDA ", show(version),
         ", but needs one for ", show(oldest), " or later");
}

void openDriver() {
  // The first to read PTX 8.1.
  requireDriver(12'010);
  if (Code status = cuInit.unchecked(0)) {
    const char *words = describeDriverError(status);
    fail(PLAIT_UNSUPPORTED, "cannot start the NVIDIA driver: ",
         words ? words : concat("status ", status));
  }
}

std::string describeGPU(int ordinal) {
  int device = 0;
  std::array<char, 256> name = {};
  cuDeviceGet(&device, ordinal);
  cuDeviceGetName(name.data(), name.size() - 1, device);
  return name.data();
}

static void *retainContext(int ordinal) {
  int device = 0, major = 0, minor = 0;
  if (cuDeviceGet.unchecked(&device, ordinal) != 0)
    fail(PLAIT_UNSUPPORTED, "there is no GPU number ", ordinal);
  cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                       device);
  cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                       device);
  if (major * 10 + minor < format::kOldestGPU)
    fail(PLAIT_UNSUPPORTED, "GPU ", ordinal, " has the architecture sm_", major,
         minor, ", but Plait needs sm_", format::kOldestGPU, " or later");
  void *context = nullptr;
  cuDevicePrimaryCtxRetain(&context, device);
  return context;
}

/// A context takes a second to make, so it stays until the process ends.
static void *contextOf(int device) {
  static std::mutex mutex;
  static auto &contexts = *new std::map<int, void *>;
  std::scoped_lock lock(mutex);
  if (!contexts.contains(device))
    contexts.emplace(device, retainContext(device));
  return contexts[device];
}

OnDevice::OnDevice(int device) { cuCtxPushCurrent_v2(contextOf(device)); }

// NOLINTNEXTLINE(bugprone-exception-escape): any driver has this function.
OnDevice::~OnDevice() {
  void *context = nullptr;
  cuCtxPopCurrent_v2.unchecked(&context);
}

DeviceMemory allocateOnDevice(size_t bytes, const char *purpose) {
  void *memory = nullptr;
  Code status = bytes == 0 ? 0 : cuMemAlloc_v2.unchecked(&memory, bytes);
  if (status == CUDA_ERROR_OUT_OF_MEMORY)
    fail(PLAIT_OUT_OF_MEMORY, "the GPU has no room for ", bytes, " bytes of ",
         purpose);
  if (status != 0)
    driver.failIn("cuMemAlloc", status);
  return DeviceMemory(memory);
}

} // namespace plait::runtime::cuda
