#include "Client.h"

#include <bit>
#include <numeric>
#include <utility>

using namespace plait;

PJRT_Client::PJRT_Client(std::span<const PJRT_NamedValue> settings) {
  for (const PJRT_NamedValue &setting : settings) {
    std::string name(setting.name, setting.name_size);
    if (name == "should_stop")
      limits.should_stop = std::bit_cast<int (*)(void *)>(setting.int64_value);
    else if (setting.type == PJRT_NamedValue_kString &&
             (name == "target" || name == "keep-device-ir"))
      options[name].assign(setting.string_value, setting.value_size);
  }
  const std::string &target =
      options.try_emplace("target", "cpu").first->second;
  if (target == "cpu") {
    devices.emplace_back(std::nullopt);
  } else if (target == "cuda") {
    options["device-arrays"] = "true";
    int32_t count = 0;
    check(plait_device_count(&count));
    for (int gpu = 0; gpu < count; ++gpu)
      devices.emplace_back(gpu);
  } else {
    throw Error(PLAIT_INVALID_ARGUMENT,
                "PLAIT_TARGET is '" + target + "'; it must be cpu or cuda");
  }
  for (PJRT_Device &device : devices) {
    deviceList.push_back(&device);
    memoryList.push_back(&device);
  }
}

PJRT_Device &PJRT_Client::findDevice(int id) {
  if (id < 0 || id >= std::ssize(devices))
    throw Error(PLAIT_INVALID_ARGUMENT,
                "there is no device " + std::to_string(id) + "; the last is " +
                    std::to_string(devices.size() - 1));
  return devices[id];
}

namespace plait::pjrt {

template <typename T>
static void giveAll(const std::vector<T *> &items, T *const *&list,
                    size_t &count) {
  list = items.data();
  count = items.size();
}

void defineClient(PJRT_Api &api) {
  define(api.PJRT_Client_Create, [](auto &args) {
    args.client = new PJRT_Client({args.create_options, args.num_options});
  });
  define(api.PJRT_Client_Destroy, [](auto &args) { delete args.client; });
  define(api.PJRT_Client_PlatformName, [](auto &args) {
    give("plait", args.platform_name, args.platform_name_size);
  });
  define(api.PJRT_Client_PlatformVersion, [](auto &args) {
    give(plait_version(), args.platform_version, args.platform_version_size);
  });
  define(api.PJRT_Client_ProcessIndex,
         [](auto &args) { args.process_index = 0; });
  define(api.PJRT_Client_Devices, [](auto &args) {
    giveAll(args.client->deviceList, args.devices, args.num_devices);
  });
  define(api.PJRT_Client_AddressableDevices, [](auto &args) {
    giveAll(args.client->deviceList, args.addressable_devices,
            args.num_addressable_devices);
  });
  define(api.PJRT_Client_AddressableMemories, [](auto &args) {
    giveAll(args.client->memoryList, args.addressable_memories,
            args.num_addressable_memories);
  });
  define(api.PJRT_Client_LookupDevice,
         [](auto &args) { args.device = &args.client->findDevice(args.id); });
  define(api.PJRT_Client_LookupAddressableDevice, [](auto &args) {
    args.addressable_device = &args.client->findDevice(args.local_hardware_id);
  });
  define(api.PJRT_Client_DefaultDeviceAssignment, [](auto &args) {
    int count = args.num_replicas * args.num_partitions;
    args.client->findDevice(count - 1);
    if (std::cmp_less(args.default_assignment_size, count))
      throw Error(PLAIT_INVALID_ARGUMENT, "an assignment needs room for " +
                                              std::to_string(count) +
                                              " devices");
    std::iota(args.default_assignment, args.default_assignment + count, 0);
  });
}

} // namespace plait::pjrt
