// A compiled program on its device. A call runs on the caller's thread, to its
// end, and any number of threads may call at once.

#pragma once

#include "Buffer.h"

namespace plait::pjrt {

int64_t argumentBytes(const plait_function_info &function);
int64_t resultBytes(const plait_function_info &function);

class Program : public std::enable_shared_from_this<Program> {
public:
  Program(Executable compiled, std::string key, PJRT_Device &device,
          const plait_call_limits &limits);
  ~Program();

  /// Deletes the inputs that are donated, but for `keptInputs`.
  void run(std::span<PJRT_Buffer *const> inputs, PJRT_Buffer **outputs,
           std::span<const int64_t> keptInputs);

  const Executable executable;
  const plait_function_info &function;
  const std::string key;
  PJRT_Device &device;
  // As PJRT asks for them.
  std::vector<PJRT_Buffer_Type> resultTypes;
  std::vector<int64_t> resultSizes;
  std::vector<size_t> resultRanks, memoryKindSizes;
  std::vector<const char *> memoryKinds;

private:
  struct Caller;

  std::unique_ptr<Caller> takeCaller();
  int64_t idleBytes() const;
  void limitIdleScratch();

  const plait_call_limits limits;
  std::mutex mutex;
  std::vector<std::unique_ptr<Caller>> idle;
};

} // namespace plait::pjrt
