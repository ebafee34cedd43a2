// The changing state that calls of an executable need.

#pragma once

#include "EntryChecks.h"
#include "Ranks.h"
#include "RunContext.h"
#include "State.h"
#include "modules/cuda/DeviceSession.h"
#include "modules/lua/Script.h"

#include <atomic>
#include <memory>

namespace plait::runtime {

class Session {
public:
  explicit Session(std::shared_ptr<const Executable> executable);

  Session(const Session &) = delete;
  Session &operator=(const Session &) = delete;
  ~Session();

  /// Zero means the default.
  void setThreads(int count);
  int threads() const { return settings.threads; }
  void setStream(int gpu, void *stream);
  void setProfiler(plait_profiler callback, void *userData);
  void setObserver(plait_observer callback, void *userData);

  void describeArguments(const plait_function_info *function,
                         std::span<const int64_t> symbols,
                         std::span<DLTensor> arguments);
  void describeResults(const plait_function_info *function,
                       std::span<const DLTensor> arguments,
                       std::span<DLTensor> results);
  void call(const plait_function_info *function,
            std::span<const DLTensor> arguments,
            std::span<const DLTensor> results, const plait_call_limits *limits);
  /// Of the latest call.
  void describeActualResults(std::span<DLTensor> results);
  void reserve(int64_t scratchBytes);
  void releaseScratch();
  int64_t scratchBytes() const { return static_cast<int64_t>(scratch.size); }

  /// Gives `action` the session's `Ranks`.
  void withRanks(const std::function<void(Ranks &)> &action);
  int joinRanks(const plait_function_info *function);
  plait_traffic traffic() const { return ranks.traffic; }

  DLTensor viewState(size_t number);
  void releaseState(size_t number) { state.releaseView(number); }
  void resetState();

private:
  class Turn;

  /// The number of the function, or of its namesake, that takes `arguments`.
  size_t choose(const plait_function_info *function,
                std::span<const DLTensor> arguments);
  /// A call that has passed its checks, and has its scratch memory.
  struct Checked {
    size_t function;
    const format::BodyT &body;
    std::span<const DLTensor> arguments, results;
    std::span<void *const> buffers;
  };
  Checked check(const plait_function_info *function,
                std::span<const DLTensor> arguments,
                std::span<const DLTensor> results);
  void run(const Checked &call, const plait_call_limits *limits,
           mpi::Transfers *transfers);
  /// These return the status of the code.
  int32_t runOnHost(const Checked &call, RunContext &context);
  int32_t runOnDevice(const Checked &call, RunContext &context);
  int32_t runCode(const Checked &call, RunContext &context,
                  void *const *buffers, void *deviceScratch);
  void shareCores();
  void reserveScratch(int64_t bytes, int64_t bound);
  void freeScratch();
  void moveTo(int gpu);

  std::shared_ptr<const Executable> executable;
  State state;
  /// One for each function.
  std::vector<EntryChecks> checks;
  /// For each function, those that have its name, unless it is the only one.
  std::vector<std::vector<size_t>> namesakes;
  /// Those of the latest call, if it succeeded and they still hold its sizes.
  const EntryChecks *finished = nullptr;
  Memory scratch;
  /// Each is read at its first call.
  std::map<const format::BodyT *, lua::Script> scripts;
  /// Null unless the executable uses a GPU.
  std::unique_ptr<cuda::DeviceSession,
                  cuda::DeleteOnDevice<cuda::DeviceSession>>
      device;
  /// What stands for a device's arena if networks run on the CPU.
  Memory networkScratch;
  tensorrt::Runners runners;
  Ranks ranks;
  CallSettings settings;
  /// Whether the thread count is the default, and does not yet allow for other
  /// ranks.
  bool mayShareCores = true;
  std::atomic<bool> inUse = false;
};

} // namespace plait::runtime
