#include "Device.h"

using namespace std::string_literals;

PJRT_Device::PJRT_Device(std::optional<int> gpu)
    : PJRT_Memory{nullptr}, gpu(gpu),
      name("PlaitDevice(id=" + std::to_string(id()) + ")"),
      debugName("plait:" + std::to_string(id())),
      assignment("\x08\x01\x10\x01\x1a\x03\x0a\x01"s +
                 static_cast<char>(id())) {}

namespace plait::pjrt {

static uint64_t takeVarint(std::string_view &bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80)
      break;
  }
  return value;
}

/// A protocol buffer's messages or packed lists of one number, end to end.
static std::string fieldOf(std::string_view message, uint64_t number) {
  enum { Varint = 0, Fixed64 = 1, Sized = 2 };
  std::string found;
  while (!message.empty()) {
    uint64_t tag = takeVarint(message), kind = tag % 8;
    uint64_t size = kind == Varint || kind == Sized ? takeVarint(message)
                    : kind == Fixed64               ? 8
                                                    : 4;
    std::string_view contents = message.substr(0, kind == Varint ? 0 : size);
    message.remove_prefix(contents.size());
    if (tag / 8 == number)
      found += contents;
  }
  return found;
}

int assignedDevice(std::string_view options) {
  constexpr int kBuildOptions = 3, kAssignment = 9, kComputations = 3,
                kReplicas = 1;
  std::string list(options);
  for (int number : {kBuildOptions, kAssignment, kComputations, kReplicas})
    list = fieldOf(list, number);
  std::string_view ids = list;
  auto id = static_cast<int>(takeVarint(ids));
  if (!ids.empty())
    throw Error(
        PLAIT_UNSUPPORTED,
        "the program is for several devices, but Plait runs each on one");
  return id;
}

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
