#include "RunContext.h"

#include "EntryChecks.h"
#include "Executable.h"
#include "ThreadPool.h"
#include "modules/cuda/DeviceSession.h"
#include "modules/mpi/Transfers.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

namespace plait::runtime {

/// On CLOCK_MONOTONIC, in nanoseconds.
static int64_t now() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

RunContext::RunContext(const Executable &executable,
                       const CallSettings &settings,
                       const plait_call_limits *limits, EntryChecks *entry,
                       const format::BodyT *body, mpi::Transfers *transfers)
    : ModuleContext{{.segments = executable.segments(),
                     .parallelFor = runTasks,
                     .trace = settings.profiler ? traceKernel : nullptr,
                     .observe = settings.observer ? observeKernel : nullptr,
                     .poll = limits || transfers ? checkLimits : nullptr,
                     .bindSize = bindComputedSize,
                     .findCode = findSpecialized,
                     .deviceScratch = nullptr,
                     .deviceData = nullptr,
                     .copy = copyOnDevice},
                    &executable,
                    body},
      settings(settings), limits(limits), entry(entry) {
  this->transfers = transfers;
}

RunContext::~RunContext() {
  if (pool)
    pool->leave();
}

int32_t RunContext::checkLimits(CallContext *context) {
  return statusOf(context, [&call = *static_cast<RunContext *>(context)] {
    if (call.transfers)
      call.transfers->attend();
    if (!call.limits)
      return;
    const plait_call_limits &limits = *call.limits;
    const char *name = call.executable->info().name;
    if ((limits.cancel && __atomic_load_n(limits.cancel, __ATOMIC_RELAXED)) ||
        (limits.should_stop && limits.should_stop(limits.user_data)))
      fail(PLAIT_CANCELLED, "the call of ", name, " was cancelled");
    if (limits.deadline_ns != 0)
      if (int64_t time = now(); time > limits.deadline_ns)
        fail(PLAIT_DEADLINE_EXCEEDED, "the call of ", name, " was stopped ",
             time - limits.deadline_ns, " ns after its deadline");
  });
}

int32_t RunContext::bindComputedSize(CallContext *context, int64_t symbol,
                                     int64_t value) {
  return statusOf(context, [&] {
    static_cast<RunContext *>(context)->entry->bindComputed(symbol, value);
  });
}

int32_t RunContext::copyOnDevice(CallContext *context, void *target,
                                 int64_t toDevice, const void *source,
                                 int64_t fromDevice, int64_t bytes) {
  return statusOf(context, [&] {
    if (cuda::DeviceSession *device =
            static_cast<RunContext *>(context)->device)
      device->copy(target, toDevice, source, fromDevice, bytes);
    else if (bytes > 0)
      std::memmove(target, source, bytes);
  });
}

format::NativeFunction
RunContext::findSpecialized(CallContext *context, int64_t cluster,
                            format::NativeFunction general) {
  auto &call = *static_cast<RunContext *>(context);
  // Only the general code has the kernels that the header lists.
  if (call.trace || call.observe)
    return general;
  call.specialized = call.executable->specializations()->find(
      call.body->first_cluster + cluster, call.entry->entrySymbols());
  return call.specialized ? call.specialized->codeAt(
                                call.specialized->findBody(0, nullptr).offset)
                          : general;
}

//===-- Threads -----------------------------------------------------------===//

void RunContext::runTasks(CallContext *context, format::TaskFunction run,
                          void *closure, int64_t count, int64_t grain) {
  auto &call = *static_cast<RunContext *>(context);
  // A kernel has no way to fail, so those after a stop do nothing.
  if (call.poll && checkLimits(context) != 0)
    return;
  grain = std::max<int64_t>(grain, 1);
  if (call.transfers && call.transfers->isUnderWay())
    call.spreadAndAttend(run, closure, count, grain);
  else
    call.spread(run, closure, count, grain);
}

/// Put off until there is parallel work, so that small calls on many threads
/// share no cache line.
bool RunContext::enterPool() {
  if (!pool) {
    pool = ThreadPool::shared();
    if (pool)
      pool->enter();
  }
  return pool != nullptr;
}

void RunContext::spread(format::TaskFunction run, void *closure, int64_t count,
                        int64_t grain) {
  if (count / 2 >= grain && enterPool())
    pool->parallelFor(settings.threads, run, closure, count, grain,
                      executable->subnormals());
  else if (count > 0)
    run(closure, 0, count);
}

/// MPI moves data only while it is called, and only this thread may do that.
void RunContext::spreadAndAttend(format::TaskFunction run, void *closure,
                                 int64_t count, int64_t grain) {
  constexpr int64_t kPieces = 8;
  std::thread::id caller = std::this_thread::get_id();
  int64_t piece = std::max(grain, count / kPieces);
  auto runPieces = [&, caller, piece](int64_t begin, int64_t end) {
    if (std::this_thread::get_id() != caller)
      return run(closure, begin, end);
    for (; begin < end; begin += piece) {
      run(closure, begin, std::min(begin + piece, end));
      statusOf(this, [&] { transfers->attend(); });
    }
  };
  spread(
      [](void *pieces, int64_t begin, int64_t end) {
        (*static_cast<decltype(runPieces) *>(pieces))(begin, end);
      },
      &runPieces, count, grain);
}

//===-- Watching kernels --------------------------------------------------===//

void RunContext::awaitDevice() {
  if (device)
    statusOf(this, [&] { device->queue.wait(); });
}

void RunContext::traceKernel(CallContext *context, int64_t kernel) {
  auto &call = *static_cast<RunContext *>(context);
  call.awaitDevice();
  int64_t time = now();
  if (call.traced < call.executable->info().kernel_count)
    call.settings.profiler(call.settings.profilerData, call.traced,
                           call.tracedSince, time);
  call.traced = kernel < 0 ? SIZE_MAX : call.body->first_kernel + kernel;
  call.tracedSince = time;
}

void RunContext::observeKernel(CallContext *context, int64_t kernel,
                               void *const *buffers) {
  auto &call = *static_cast<RunContext *>(context);
  call.awaitDevice();
  if (kernel >= 0)
    call.observed = call.body->first_kernel + kernel;
  call.settings.observer(call.settings.observerData, call.observed, kernel < 0,
                         buffers);
}

} // namespace plait::runtime
