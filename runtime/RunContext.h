// What generated code calls back into while it runs: threads, limits, computed
// sizes, copies, specialized code, the profiler and the observer.

#pragma once

#include "modules/Modules.h"
#include "plait/runtime.h"

#include <memory>

namespace plait::runtime {

class EntryChecks;
class ThreadPool;

/// What a session's user has chosen for its calls.
struct CallSettings {
  int threads;
  plait_profiler profiler = nullptr;
  void *profilerData = nullptr;
  plait_observer observer = nullptr;
  void *observerData = nullptr;
};

/// The context of one call.
class RunContext : public ModuleContext {
public:
  /// `limits` and `transfers` may be null. Without `entry` and `body` it can
  /// only run parallel loops.
  RunContext(const Executable &executable, const CallSettings &settings,
             const plait_call_limits *limits = nullptr,
             EntryChecks *entry = nullptr, const format::BodyT *body = nullptr,
             mpi::Transfers *transfers = nullptr);
  RunContext(const RunContext &) = delete;
  RunContext &operator=(const RunContext &) = delete;
  ~RunContext();

private:
  // The functions of `format::CallContext`.
  static void runTasks(CallContext *context, format::TaskFunction run,
                       void *closure, int64_t count, int64_t grain);
  static void traceKernel(CallContext *context, int64_t kernel);
  static void observeKernel(CallContext *context, int64_t kernel,
                            void *const *buffers);
  static int32_t checkLimits(CallContext *context);
  static int32_t bindComputedSize(CallContext *context, int64_t symbol,
                                  int64_t value);
  static format::NativeFunction findSpecialized(CallContext *context,
                                                int64_t cluster,
                                                format::NativeFunction general);
  static int32_t copyOnDevice(CallContext *context, void *target,
                              int64_t toDevice, const void *source,
                              int64_t fromDevice, int64_t bytes);

  bool enterPool();
  void spread(format::TaskFunction run, void *closure, int64_t count,
              int64_t grain);
  void spreadAndAttend(format::TaskFunction run, void *closure, int64_t count,
                       int64_t grain);
  void awaitDevice();

  const CallSettings &settings;
  const plait_call_limits *limits;
  EntryChecks *entry;
  /// Keeps the code that runs from being evicted.
  std::shared_ptr<const Executable> specialized;
  ThreadPool *pool = nullptr;
  /// The kernel that is being timed. Out of range between kernels.
  size_t traced = SIZE_MAX;
  int64_t tracedSince = 0;
  size_t observed = 0;
};

} // namespace plait::runtime
