#include "Assignment.h"

#include "plait/plait.hpp"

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
  // The numbers of the fields on the way to the ids.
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

std::string assignmentTo(int device) {
  std::string counts = "\x08\x01"  // replica_count = 1
                       "\x10\x01"; // computation_count = 1
  std::string ids = "\x1a\x03"     // computation_devices, 3 bytes
                    "\x0a\x01";    // replica_device_ids, 1 byte
  return counts + ids + static_cast<char>(device);
}

} // namespace plait::pjrt
