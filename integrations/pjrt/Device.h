// A device has one memory: the host's, or a GPU's.

#pragma once

#include "Api.h"

#include <optional>

struct PJRT_DeviceDescription {};

struct PJRT_Device : PJRT_DeviceDescription, PJRT_Memory {
  explicit PJRT_Device(std::optional<int> gpu);
  PJRT_Device(const PJRT_Device &) = delete;
  PJRT_Device &operator=(const PJRT_Device &) = delete;

  int id() const { return gpu.value_or(0); }

  /// Empty for the CPU.
  const std::optional<int> gpu;
  // As PJRT asks for them.
  PJRT_Device *const self = this;
  PJRT_Memory *const memory = this;
  const std::string name, debugName;
  /// A protocol buffer: one replica of one computation, on this device.
  const std::string assignment;
};

namespace plait::pjrt {

inline constexpr std::string_view kMemoryKind = "device";

inline PJRT_Device &deviceOf(PJRT_Memory *memory) {
  return *static_cast<PJRT_Device *>(memory);
}

} // namespace plait::pjrt
