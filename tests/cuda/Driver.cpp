// Devices and contexts, and the turns, errors and counts of all calls.

#include "StandIn.h"

#include "modules/cuda/Driver.h"

#include <array>
#include <cstdlib>
#include <map>
#include <mutex>

namespace plait::stand_in {
namespace {

std::mutex turn;
auto &counts = *new std::map<std::string, int64_t>;
thread_local std::string lastWords;
/// A context is its device's number, plus one.
thread_local std::array<intptr_t, 16> contexts;
thread_local size_t depth = 0;
bool isStarted = false;

} // namespace

int answer(const std::function<void()> &call) {
  std::scoped_lock lock(turn);
  try {
    call();
    return 0;
  } catch (const Failure &failure) {
    lastWords = failure.words;
    return failure.status;
  }
}

int64_t setting(const char *name, int64_t usual) {
  const char *text =
      std::getenv((std::string("PLAIT_STAND_IN_") + name).c_str());
  return text ? std::stoll(text) : usual;
}

int currentDevice() {
  require(depth > 0, "no context is current");
  return static_cast<int>(contexts[depth - 1] - 1);
}

void count(const char *what, int64_t amount) { counts[what] += amount; }

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int64_t standInCount(const char *what) {
  std::scoped_lock lock(turn);
  return counts[what];
}

int cuGetErrorString(int, const char **words) {
  *words = lastWords.c_str();
  return 0;
}
const char *cublasLtGetStatusString(int) { return lastWords.c_str(); }
const char *cudnnGetErrorString(int) { return lastWords.c_str(); }

int cuDriverGetVersion(int *version) {
  *version = static_cast<int>(setting("VERSION", 13'000));
  return 0;
}

int cuInit(unsigned flags) {
  return answer([&] {
    require(flags == 0, "cuInit takes no flags");
    if (setting("DEVICES", 2) == 0)
      throw Failure{kNoDevice, "no CUDA-capable device is detected"};
    isStarted = true;
  });
}

int cuDeviceGetCount(int *count) {
  *count = static_cast<int>(setting("DEVICES", 2));
  return 0;
}

int cuDeviceGet(int *device, int ordinal) {
  return answer([&] {
    require(isStarted, "cuInit must come first");
    if (ordinal < 0 || ordinal >= setting("DEVICES", 2))
      throw Failure{kInvalidDevice, "invalid device ordinal"};
    *device = ordinal;
  });
}

int cuDeviceGetName(char *name, int room, int) {
  std::snprintf(name, room, "Stand-in for sm_%d",
                static_cast<int>(setting("ARCHITECTURE", 90)));
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int) {
  using namespace runtime::cuda;
  return answer([&] {
    auto architecture = static_cast<int>(setting("ARCHITECTURE", 90));
    bool isMajor = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
    require(isMajor ||
                attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
            "unknown attribute");
    *value = isMajor ? architecture / 10 : architecture % 10;
  });
}

int cuDevicePrimaryCtxRetain(intptr_t *context, int device) {
  *context = device + 1;
  return 0;
}

int cuCtxPushCurrent_v2(intptr_t context) {
  return answer([&] {
    require(context != 0 && depth < contexts.size(),
            "cannot push this context");
    contexts[depth++] = context;
  });
}

int cuCtxPopCurrent_v2(intptr_t *context) {
  return answer([&] {
    *context = currentDevice() + 1;
    --depth;
  });
}
}
// NOLINTEND(readability-identifier-naming)

} // namespace plait::stand_in
