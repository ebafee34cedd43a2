#include "Session.h"

#include "Cores.h"
#include "Processor.h"
#include "Tensors.h"
#include "ThreadPool.h"
#include "modules/Modules.h"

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

static Subnormals subnormalsOf(const Executable &executable) {
  return executable.header().flushes_subnormals ? Subnormals::Flushed
                                                : Subnormals::Kept;
}

/// Exclusive use of a session. Sharing one by mistake is an error, not a race.
class Session::Turn {
public:
  explicit Turn(Session &session) : session(session) {
    if (session.inUse.exchange(true, std::memory_order_acquire))
      refuse("the session is already in a call; give each thread a session of "
             "its own");
  }
  Turn(const Turn &) = delete;
  Turn &operator=(const Turn &) = delete;
  ~Turn() { session.inUse.store(false, std::memory_order_release); }

private:
  Session &session;
};

/// What generated code calls back into.
class Session::Call : public ModuleContext {
public:
  Call(const Session &session, const plait_call_limits *limits,
       EntryChecks *entry = nullptr, const format::BodyT *body = nullptr,
       mpi::Transfers *transfers = nullptr)
      : ModuleContext{{session.executable->segments(), runTasks,
                       session.profiler ? traceKernel : nullptr,
                       session.observer ? observeKernel : nullptr,
                       limits || transfers ? checkLimits : nullptr,
                       bindComputedSize, findSpecialized, nullptr, nullptr,
                       copyOnDevice},
                      session.executable.get(),
                      body},
        session(session), limits(limits), entry(entry) {
    this->transfers = transfers;
  }
  Call(const Call &) = delete;
  Call &operator=(const Call &) = delete;
  ~Call() {
    if (pool)
      pool->leave();
  }

private:
  static int32_t checkLimits(CallContext *context) {
    return statusOf(context, [&call = *static_cast<Call *>(context)] {
      if (call.transfers)
        call.transfers->attend();
      if (!call.limits)
        return;
      const plait_call_limits &limits = *call.limits;
      const char *name = call.session.executable->info().name;
      if ((limits.cancel && __atomic_load_n(limits.cancel, __ATOMIC_RELAXED)) ||
          (limits.should_stop && limits.should_stop(limits.user_data)))
        fail(PLAIT_CANCELLED, "the call of ", name, " was cancelled");
      if (limits.deadline_ns != 0)
        if (int64_t time = now(); time > limits.deadline_ns)
          fail(PLAIT_DEADLINE_EXCEEDED, "the call of ", name, " was stopped ",
               time - limits.deadline_ns, " ns after its deadline");
    });
  }

  static int32_t bindComputedSize(CallContext *context, int64_t symbol,
                                  int64_t value) {
    return statusOf(context, [&] {
      static_cast<Call *>(context)->entry->bindComputed(symbol, value);
    });
  }

  static int32_t copyOnDevice(CallContext *context, void *target,
                              int64_t toDevice, const void *source,
                              int64_t fromDevice, int64_t bytes) {
    return statusOf(context, [&] {
      if (cuda::DeviceSession *device = static_cast<Call *>(context)->device)
        device->copy(target, toDevice, source, fromDevice, bytes);
      else if (bytes > 0)
        std::memmove(target, source, bytes);
    });
  }

  static format::NativeFunction
  findSpecialized(CallContext *context, int64_t cluster,
                  format::NativeFunction general) {
    auto &call = *static_cast<Call *>(context);
    // Only the general code has the kernels that the header lists.
    if (call.trace || call.observe)
      return general;
    call.specialized = call.executable->specializations()->find(
        call.body->first_cluster + cluster, call.entry->entrySymbols());
    return call.specialized ? call.specialized->codeAt(
                                  call.specialized->findBody(0, nullptr).offset)
                            : general;
  }

  static void runTasks(CallContext *context, format::TaskFunction run,
                       void *closure, int64_t count, int64_t grain) {
    auto &call = *static_cast<Call *>(context);
    // A kernel has no way to fail, so those after a stop do nothing.
    if (call.poll && checkLimits(context) != 0)
      return;
    grain = std::max<int64_t>(grain, 1);
    if (call.transfers && call.transfers->isUnderWay())
      call.spreadAndAttend(run, closure, count, grain);
    else
      call.spread(run, closure, count, grain);
  }

  void spread(format::TaskFunction run, void *closure, int64_t count,
              int64_t grain) {
    if (count / 2 >= grain && enterPool())
      pool->parallelFor(session.threadCount, run, closure, count, grain,
                        subnormalsOf(*session.executable));
    else if (count > 0)
      run(closure, 0, count);
  }

  /// MPI moves data only while it is called, and only this thread may do that.
  void spreadAndAttend(format::TaskFunction run, void *closure, int64_t count,
                       int64_t grain) {
    constexpr int64_t kPieces = 8;
    auto runPieces = [&, caller = std::this_thread::get_id(),
                      piece = std::max(grain, count / kPieces)](int64_t begin,
                                                                int64_t end) {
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

  /// Put off until there is parallel work, so that small calls on many threads
  /// share no cache line.
  bool enterPool() {
    if (!pool) {
      pool = ThreadPool::shared();
      if (pool)
        pool->enter();
    }
    return pool != nullptr;
  }

  static void traceKernel(CallContext *context, int64_t kernel) {
    auto &call = *static_cast<Call *>(context);
    if (call.device)
      statusOf(context, [&] { call.device->queue.wait(); });
    int64_t time = now();
    const Session &session = call.session;
    if (call.kernel < session.executable->info().kernel_count)
      session.profiler(session.profilerData, call.kernel, call.kernelStart,
                       time);
    call.kernel = kernel < 0 ? SIZE_MAX : call.body->first_kernel + kernel;
    call.kernelStart = time;
  }

  static void observeKernel(CallContext *context, int64_t kernel,
                            void *const *buffers) {
    auto &call = *static_cast<Call *>(context);
    if (call.device)
      statusOf(context, [&] { call.device->queue.wait(); });
    if (kernel >= 0)
      call.observed = call.body->first_kernel + kernel;
    call.session.observer(call.session.observerData, call.observed, kernel < 0,
                          buffers);
  }

  const Session &session;
  const plait_call_limits *limits;
  EntryChecks *entry;
  /// Keeps the code that runs from being evicted.
  std::shared_ptr<const Executable> specialized;
  ThreadPool *pool = nullptr;
  /// Out of range between kernels.
  size_t kernel = SIZE_MAX;
  int64_t kernelStart = 0;
  size_t observed = 0;
};

/// The engines' contexts must outlive the work that they have started.
Session::~Session() { device.reset(); }

Session::Session(std::shared_ptr<const Executable> shared)
    : executable(std::move(shared)), state(*executable), ranks(*executable),
      threadCount(defaultThreads()) {
  executable->requireRunnable();
  const auto &functions = executable->header().functions;
  checks.reserve(functions.size());
  for (const auto &function : functions) {
    std::vector<void *> buffers;
    for (const DLTensor *weight : executable->boundArguments(checks.size()))
      buffers.push_back(weight ? weight->data : nullptr);
    for (uint32_t number : function->states)
      buffers.push_back(state.bytesOf(number).data());
    buffers.resize(buffers.size() + function->results.size());
    checks.emplace_back(*function, executable->info().name, std::move(buffers),
                        state.bytes());

    std::vector<size_t> &alike = namesakes.emplace_back();
    for (size_t other = 0; other < functions.size(); ++other)
      if (functions[other]->name == function->name)
        alike.push_back(other);
    if (alike.size() == 1)
      alike.clear();
  }
  if (executable->usesDevice())
    moveTo(0);
}

void Session::moveTo(int gpu) {
  std::shared_ptr<const cuda::Program> program = executable->programOn(gpu);
  for (size_t number = 0; device && number < executable->info().state_count;
       ++number)
    device->bringHome(number);
  cuda::OnDevice current(gpu);
  device.reset(new cuda::DeviceSession(std::move(program), state));
}

void Session::setStream(int gpu, void *stream) {
  Turn turn(*this);
  if (!device)
    refuse(executable->info().name, " runs on the CPU, so it takes no stream");
  if (gpu != device->device)
    moveTo(gpu);
  cuda::OnDevice current(gpu);
  device->queue.borrow(stream);
}

size_t Session::choose(const plait_function_info *function,
                       std::span<const DLTensor> arguments) {
  size_t index = executable->indexOf(function);
  if (namesakes[index].empty())
    return index;
  // The quick test spares most calls an exception, which would allocate.
  std::exception_ptr refusal;
  for (size_t candidate : namesakes[index])
    if (checks[candidate].mayFit(arguments))
      try {
        checks[candidate].bindArguments(arguments);
        return candidate;
      } catch (const Error &) {
        refusal = std::current_exception();
      }
  if (refusal)
    std::rethrow_exception(refusal);
  const plait_executable_info &info = executable->info();
  refuse(info.name, " has no ", function->name, " for (",
         join(arguments, [](const DLTensor &x) { return describeType(x); }),
         "); it has ", join(namesakes[index], [&](size_t other) {
           return info.functions[other]->signature;
         }));
}

void Session::setThreads(int count) {
  Turn turn(*this);
  if (count < 0 || count > kMaxThreads)
    refuse("the thread count is ", count, "; it must be in 1..", kMaxThreads,
           ", or 0 for the default");
  threadCount = count == 0 ? defaultThreads(ranks.cores()) : count;
  mayShareCores = count == 0;
}

void Session::shareCores() {
  if (ranks.cores() && std::exchange(mayShareCores, false))
    threadCount = defaultThreads(ranks.cores());
}

void Session::withRanks(const std::function<void(Ranks &)> &action) {
  Turn turn(*this);
  action(ranks);
  shareCores();
}

int Session::joinRanks(const plait_function_info *function) {
  int rank = 0;
  withRanks(
      [&](Ranks &all) { rank = all.join(executable->indexOf(function)); });
  return rank;
}

void Session::setProfiler(plait_profiler callback, void *userData) {
  Turn turn(*this);
  profiler = callback;
  profilerData = userData;
}

void Session::setObserver(plait_observer callback, void *userData) {
  Turn turn(*this);
  observer = callback;
  observerData = userData;
}

void Session::describeArguments(const plait_function_info *function,
                                std::span<const int64_t> symbols,
                                std::span<DLTensor> arguments) {
  Turn turn(*this);
  finished = nullptr;
  EntryChecks &entry = checks[executable->indexOf(function)];
  entry.bindSymbols(symbols);
  entry.describeArguments(arguments);
}

void Session::describeResults(const plait_function_info *function,
                              std::span<const DLTensor> arguments,
                              std::span<DLTensor> results) {
  Turn turn(*this);
  finished = nullptr;
  EntryChecks &entry = checks[choose(function, arguments)];
  entry.bindArguments(arguments);
  entry.describeResults(results);
}

void Session::describeActualResults(std::span<DLTensor> results) {
  Turn turn(*this);
  if (!finished)
    refuse("actual shapes are known only right after a call that succeeded");
  finished->describeActualResults(results);
}

DLTensor Session::viewState(size_t number) {
  std::optional<Turn> turn;
  if (device && number < executable->info().state_count) {
    turn.emplace(*this);
    device->bringHome(number);
  }
  return state.view(number);
}

void Session::resetState() {
  Turn turn(*this);
  state.reset();
  for (size_t number = 0; device && number < executable->info().state_count;
       ++number)
    device->forgetState(number);
}

void Session::freeScratch() {
  if (device)
    device->unpin();
  scratch = {};
}

void Session::releaseScratch() {
  Turn turn(*this);
  freeScratch();
  if (device)
    device->releaseScratch();
  networkScratch = {};
  runners.clear();
}

void Session::reserveScratch(int64_t bytes, int64_t bound) {
  auto held = static_cast<int64_t>(scratch.size);
  if (bytes <= held)
    return;
  freeScratch();
  // Doubling spares slowly growing calls a new arena each, and pages that are
  // never touched cost nothing.
  scratch = allocatePages(std::max(bytes, std::min(2 * held, bound)),
                          concat("the scratch of ", executable->info().name));
}

void Session::reserve(int64_t scratchBytes) {
  Turn turn(*this);
  if (scratchBytes < 0 || scratchBytes == PLAIT_UNBOUNDED)
    refuse(
        "cannot reserve ",
        scratchBytes == PLAIT_UNBOUNDED ? "unbounded" : concat(scratchBytes),
        " bytes of scratch; give a number from 0 on, or compile with bounds");
  reserveScratch(scratchBytes, scratchBytes);
  std::fill_n(scratch.data(), scratch.size, std::byte{0});
  std::span<const volatile std::byte> file = executable->bytes();
  for (size_t offset = 0; offset < file.size(); offset += format::kPageSize)
      [[maybe_unused]]
    std::byte touched = file[offset];
  FloatingPointMode mode(subnormalsOf(*executable));
  Call context(*this, nullptr);
  context.parallelFor(
      &context, [](void *, int64_t, int64_t) {}, nullptr, threadCount, 1);
}

void Session::call(const plait_function_info *function,
                   std::span<const DLTensor> arguments,
                   std::span<const DLTensor> results,
                   const plait_call_limits *limits) {
  Turn turn(*this);
  finished = nullptr;
  size_t index = executable->indexOf(function);
  const plait_mesh_info *mesh = function->mesh;
  if (!mesh || mesh->needs_mpi == 0)
    return run(check(function, arguments, results), limits, nullptr);

  std::optional<Checked> checked;
  auto checkHere = [&] {
    shareCores();
    checked.emplace(check(function, arguments, results));
    return Ranks::Call{checked->function, &checked->body,
                       checks[checked->function].entrySymbols()};
  };
  auto runHere = [&](mpi::Transfers &transfers) {
    run(*checked, limits, &transfers);
  };
  try {
    ranks.call(index, std::ref(checkHere), std::ref(runHere));
  } catch (...) {
    finished = nullptr;
    throw;
  }
}

Session::Checked Session::check(const plait_function_info *function,
                                std::span<const DLTensor> arguments,
                                std::span<const DLTensor> results) {
  size_t index = choose(function, arguments);
  EntryChecks &entry = checks[index];
  entry.bindArguments(arguments);
  const format::BodyT &body = executable->findBody(index, entry.symbols());
  std::span<void *const> buffers =
      entry.bindBuffers(arguments, results,
                        device ? std::optional(device->device) : std::nullopt);
  reserveScratch(entry.valueOf(body.scratch),
                 executable->info().functions[index]->max_scratch_bytes);
  return {index, body, arguments, results, buffers};
}

void Session::run(const Checked &call, const plait_call_limits *limits,
                  mpi::Transfers *transfers) {
  const auto &[index, body, arguments, results, buffers] = call;
  EntryChecks &entry = checks[index];
  lua::Script *script =
      body.script ? &scripts.try_emplace(&body, *executable, body).first->second
                  : nullptr;

  FloatingPointMode mode(subnormalsOf(*executable));
  Call context(*this, limits, &entry, &body, transfers);
  context.runners = &runners;
  // Callers that always ask `should_stop` should not pay for it in a tiny call.
  int32_t status = limits && (limits->cancel || limits->deadline_ns != 0)
                       ? context.poll(&context)
                       : 0;
  auto run = [&](void *const *addresses, void *deviceScratch) {
    context.deviceScratch = deviceScratch;
    context.failure = nullptr;
    status = script ? script->run(context, {addresses, buffers.size()},
                                  entry.symbols(), scratch.data())
                    : executable->codeAt(body.offset)(
                          &context, addresses, entry.symbols(), scratch.data());
    return status == 0 && !context.failure;
  };
  if (status == 0 && device) {
    // A function without work for the GPU may still get its tensors from there.
    static const format::DeviceWorkT kNoWork;
    const format::DeviceWorkT &work = body.device ? *body.device : kNoWork;
    auto bytes = [&](uint32_t size) {
      return body.device ? entry.valueOf(size) : 0;
    };
    context.device = device.get();
    context.deviceData = device->program->data();
    device->run({work,
                 entry.entrySymbols(),
                 bytes(work.scratch),
                 {scratch.data(), scratch.size},
                 bytes(work.pinned_scratch),
                 buffers,
                 entry.placesOfTensors(),
                 arguments,
                 results,
                 executable->boundArguments(index),
                 executable->header().functions[index]->states,
                 /*mayReplay=*/!profiler && !observer},
                std::ref(run));
  } else if (status == 0) {
    if (body.device) {
      if (size_t bytes = entry.valueOf(body.device->scratch);
          bytes > networkScratch.size)
        networkScratch = allocatePages(bytes, "the scratch of networks");
      context.deviceData = executable->deviceData();
    }
    run(buffers.data(), networkScratch.data());
  }
  if (context.failure)
    std::rethrow_exception(context.failure);
  if (status != 0)
    fail(PLAIT_EXECUTION_FAILED, "function ",
         executable->info().functions[index]->name, " of ",
         executable->info().name, " failed with status ", status);
  finished = &entry;
}

} // namespace plait::runtime
