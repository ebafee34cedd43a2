// Arrays: dense, row-major and immutable.

#pragma once

#include "Device.h"

#include <mutex>

struct PJRT_Buffer {
  /// Its memory is not initialized.
  PJRT_Buffer(PJRT_Device &device, DLDataType dtype,
              std::span<const int64_t> shape);
  PJRT_Buffer(PJRT_Device &device, DLDataType dtype,
              std::span<const int64_t> shape, std::shared_ptr<void> memory);

  DLTensor view(const void *data) const {
    DLTensor tensor = plait::view(data, dtype, shape);
    if (device.gpu)
      tensor.device = {kDLCUDA, device.id()};
    return tensor;
  }
  size_t bytes() const;
  /// Keeps the memory, even if another thread deletes the buffer. Throws if one
  /// has.
  std::shared_ptr<void> hold();
  void markDeleted();

  PJRT_Device &device;
  const DLDataType dtype;
  const std::vector<int64_t> shape;

  std::mutex mutex;
  /// Null once the buffer is deleted.
  std::shared_ptr<void> memory;
  /// One for each NumPy array that shows the memory.
  std::vector<std::shared_ptr<void>> externalReferences;
};

namespace plait::pjrt {

PJRT_Buffer_Type typeOf(DLDataType dtype);

} // namespace plait::pjrt
