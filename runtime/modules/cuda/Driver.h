// The part of CUDA's driver that Plait uses. Handles and device addresses are
// all `void *`. tests/cuda checks the declarations against NVIDIA's headers.

#pragma once

#include "modules/SharedLibrary.h"

#include <cstddef>
#include <shared_mutex>
#include <string>

namespace plait::runtime::cuda {

// NOLINTBEGIN(readability-identifier-naming)
enum : Code {
  CUDA_ERROR_OUT_OF_MEMORY = 2,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
  CU_STREAM_NON_BLOCKING = 1,
  CU_STREAM_CAPTURE_MODE_THREAD_LOCAL = 1,
};

const char *describeDriverError(Code status);
inline constinit SharedLibrary driver("the NVIDIA driver", "libcuda.so.1",
                                      "PLAIT_CUDA", CUDA_ERROR_OUT_OF_MEMORY,
                                      describeDriverError);

PLAIT_IMPORT(driver, cuInit, Code(unsigned));
PLAIT_IMPORT(driver, cuDriverGetVersion, Code(int *));
PLAIT_IMPORT(driver, cuGetErrorString, Code(Code, const char **));
PLAIT_IMPORT(driver, cuDeviceGetCount, Code(int *));
PLAIT_IMPORT(driver, cuDeviceGet, Code(int *, int));
PLAIT_IMPORT(driver, cuDeviceGetName, Code(char *, int, int));
PLAIT_IMPORT(driver, cuDeviceGetAttribute, Code(int *, Code, int));
PLAIT_IMPORT(driver, cuDevicePrimaryCtxRetain, Code(void **, int));
PLAIT_IMPORT(driver, cuCtxPushCurrent_v2, Code(void *));
PLAIT_IMPORT(driver, cuCtxPopCurrent_v2, Code(void **));
PLAIT_IMPORT(driver, cuCtxSynchronize, Code());

PLAIT_IMPORT(driver, cuModuleLoadData, Code(void **, const void *));
PLAIT_IMPORT(driver, cuModuleGetFunction, Code(void **, void *, const char *));
PLAIT_IMPORT(driver, cuModuleUnload, Code(void *));
PLAIT_IMPORT(driver, cuLaunchKernel,
             Code(void *, unsigned, unsigned, unsigned, unsigned, unsigned,
                  unsigned, unsigned, void *, void **, void **));

PLAIT_IMPORT(driver, cuMemAlloc_v2, Code(void **, size_t));
PLAIT_IMPORT(driver, cuMemFree_v2, Code(void *));
PLAIT_IMPORT(driver, cuMemAllocHost_v2, Code(void **, size_t));
PLAIT_IMPORT(driver, cuMemFreeHost, Code(void *));
PLAIT_IMPORT(driver, cuMemHostRegister_v2, Code(void *, size_t, unsigned));
PLAIT_IMPORT(driver, cuMemHostUnregister, Code(void *));
PLAIT_IMPORT(driver, cuMemcpyHtoDAsync_v2,
             Code(void *, const void *, size_t, void *));
PLAIT_IMPORT(driver, cuMemcpyDtoHAsync_v2,
             Code(void *, const void *, size_t, void *));
PLAIT_IMPORT(driver, cuMemcpyDtoDAsync_v2,
             Code(void *, const void *, size_t, void *));
PLAIT_IMPORT(driver, cuMemsetD8Async,
             Code(void *, unsigned char, size_t, void *));
PLAIT_IMPORT(driver, cuMemsetD32Async, Code(void *, unsigned, size_t, void *));

PLAIT_IMPORT(driver, cuStreamCreate, Code(void **, unsigned));
PLAIT_IMPORT(driver, cuStreamSynchronize, Code(void *));
PLAIT_IMPORT(driver, cuStreamDestroy_v2, Code(void *));

PLAIT_IMPORT(driver, cuStreamBeginCapture_v2, Code(void *, Code));
PLAIT_IMPORT(driver, cuStreamEndCapture, Code(void *, void **));
PLAIT_IMPORT(driver, cuGraphInstantiateWithFlags,
             Code(void **, void *, unsigned long long));
PLAIT_IMPORT(driver, cuGraphLaunch, Code(void *, void *));
PLAIT_IMPORT(driver, cuGraphDestroy, Code(void *));
PLAIT_IMPORT(driver, cuGraphExecDestroy, Code(void *));
// NOLINTEND(readability-identifier-naming)

/// Starts the driver, or fails with a phrase that follows "which".
void openDriver();
/// Fails in the same way. CUDA 12.1 is 12010.
void requireDriver(int oldest);

/// Such as "NVIDIA H100 80GB HBM3".
std::string describeGPU(int ordinal);

/// Waiting for a whole GPU fails while a graph is being recorded on it, and
/// spoils the graph. So whatever may wait shares this lock, and a graph is
/// recorded only by a call that finds it free.
inline std::shared_mutex recordings;

/// Makes a GPU's primary context, which other libraries share, this thread's
/// for a while.
class OnDevice {
public:
  /// Refuses a GPU that is missing or too old.
  explicit OnDevice(int device);
  OnDevice(const OnDevice &) = delete;
  OnDevice &operator=(const OnDevice &) = delete;
  ~OnDevice();
};

/// Destroys an object whose members need their GPU to be current.
template <typename T>
struct DeleteOnDevice {
  void operator()(T *object) const noexcept {
    try {
      OnDevice current(object->device);
      delete object;
    } catch (...) { // NOLINT(bugprone-empty-catch): the driver has shut down.
    }
  }
};

/// A library that opens may yet be unable to start, which a load must find out.
template <auto &start, auto &stop>
void tryLibrary() {
  [[maybe_unused]] static const bool starts = [] {
    OnDevice current(0);
    std::shared_lock waits(recordings);
    return create<stop>(start) != nullptr;
  }();
}

/// What kernels and libraries assume of a buffer.
inline constexpr size_t kDeviceAlignment = 16;

using DeviceMemory = Owned<cuMemFree_v2>;
/// An error names the `purpose`.
DeviceMemory allocateOnDevice(size_t bytes, const char *purpose);

} // namespace plait::runtime::cuda
