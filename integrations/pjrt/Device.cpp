#include "Device.h"

#include "Assignment.h"

PJRT_Device::PJRT_Device(std::optional<int> gpu)
    : PJRT_Memory{nullptr}, gpu(gpu),
      name("PlaitDevice(id=" + std::to_string(id()) + ")"),
      debugName("plait:" + std::to_string(id())),
      assignment(plait::pjrt::assignmentTo(id())) {}

namespace plait::pjrt {

static PJRT_Device &describedBy(const auto &args) {
  return *static_cast<PJRT_Device *>(args.device_description);
}

static void defineDevice(PJRT_Api &api) {
  define(api.PJRT_Device_GetDescription,
         [](auto &args) { args.device_description = args.device; });
  define(api.PJRT_Device_IsAddressable,
         [](auto &args) { args.is_addressable = true; });
  define(api.PJRT_Device_LocalHardwareId,
         [](auto &args) { args.local_hardware_id = args.device->id(); });
  define(api.PJRT_Device_AddressableMemories, [](auto &args) {
    giveOne(args.device->memory, args.memories, args.num_memories);
  });
  define(api.PJRT_Device_DefaultMemory,
         [](auto &args) { args.memory = args.device; });
  define(api.PJRT_Device_GetAttributes, [](auto &args) {
    args.attributes = nullptr;
    args.num_attributes = 0;
    args.device_attributes = nullptr;
    args.attributes_deleter = [](PJRT_Device_Attributes *) {};
  });

  define(api.PJRT_DeviceDescription_Id,
         [](auto &args) { args.id = describedBy(args).id(); });
  define(api.PJRT_DeviceDescription_ProcessIndex,
         [](auto &args) { args.process_index = 0; });
  define(api.PJRT_DeviceDescription_Attributes, [](auto &args) {
    args.attributes = nullptr;
    args.num_attributes = 0;
  });
  define(api.PJRT_DeviceDescription_Kind, [](auto &args) {
    give(describedBy(args).gpu ? "plait cuda" : "plait", args.device_kind,
         args.device_kind_size);
  });
  define(api.PJRT_DeviceDescription_DebugString, [](auto &args) {
    give(describedBy(args).debugName, args.debug_string,
         args.debug_string_size);
  });
  define(api.PJRT_DeviceDescription_ToString, [](auto &args) {
    give(describedBy(args).name, args.to_string, args.to_string_size);
  });
}

static void defineMemory(PJRT_Api &api) {
  define(api.PJRT_Memory_Id,
         [](auto &args) { args.id = deviceOf(args.memory).id(); });
  define(api.PJRT_Memory_Kind_Id, [](auto &args) { args.kind_id = 0; });
  define(api.PJRT_Memory_Kind,
         [](auto &args) { give(kMemoryKind, args.kind, args.kind_size); });
  define(api.PJRT_Memory_DebugString, [](auto &args) {
    give(kMemoryKind, args.debug_string, args.debug_string_size);
  });
  define(api.PJRT_Memory_ToString, [](auto &args) {
    give(kMemoryKind, args.to_string, args.to_string_size);
  });
  define(api.PJRT_Memory_AddressableByDevices, [](auto &args) {
    giveOne(deviceOf(args.memory).self, args.devices, args.num_devices);
  });
}

void defineDevices(PJRT_Api &api) {
  defineDevice(api);
  defineMemory(api);
}

} // namespace plait::pjrt
