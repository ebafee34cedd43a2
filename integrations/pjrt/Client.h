// A client's devices are the CPU alone, or else the GPUs.

#pragma once

#include "Cache.h"
#include "Device.h"

#include <deque>
#include <map>

struct PJRT_Client {
  explicit PJRT_Client(std::span<const PJRT_NamedValue> settings);

  PJRT_Device &findDevice(int id);

  plait::Compiler compiler;
  /// For each program.
  std::map<std::string, std::string> options = {
      {"keep-tokens", "true"}, {"custom-call", "plait.callback"}};
  plait::pjrt::Cache cache;
  /// Lets Ctrl-C stop a call.
  plait_call_limits limits = {};

  std::deque<PJRT_Device> devices;
  // As PJRT asks for them.
  std::vector<PJRT_Device *> deviceList;
  std::vector<PJRT_Memory *> memoryList;
};
