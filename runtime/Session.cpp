#include "Session.h"

#include "Cores.h"
#include "Tensors.h"

#include <algorithm>
#include <utility>

namespace plait::runtime {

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

Session::Session(std::shared_ptr<const Executable> shared)
    : executable(std::move(shared)), state(*executable), ranks(*executable),
      settings{defaultThreads()} {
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

/// The engines' contexts must outlive the work that they have started.
Session::~Session() { device.reset(); }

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
  settings.threads = count == 0 ? defaultThreads(ranks.cores()) : count;
  mayShareCores = count == 0;
}

void Session::shareCores() {
  if (ranks.cores() && std::exchange(mayShareCores, false))
    settings.threads = defaultThreads(ranks.cores());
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
  settings.profiler = callback;
  settings.profilerData = userData;
}

void Session::setObserver(plait_observer callback, void *userData) {
  Turn turn(*this);
  settings.observer = callback;
  settings.observerData = userData;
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

/// Has the system map each page now.
static void touchPages(std::span<const volatile std::byte> bytes) {
  for (size_t offset = 0; offset < bytes.size(); offset += format::kPageSize) {
    [[maybe_unused]] std::byte touched = bytes[offset];
  }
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
  touchPages(executable->bytes());
  // A loop with a task for each thread starts them all.
  FloatingPointMode mode(executable->subnormals());
  RunContext context(*executable, settings);
  context.parallelFor(
      &context, [](void *, int64_t, int64_t) {}, nullptr, settings.threads, 1);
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
  if (call.body.script)
    scripts.try_emplace(&call.body, *executable, call.body);
  FloatingPointMode mode(executable->subnormals());
  EntryChecks &entry = checks[call.function];
  RunContext context(*executable, settings, limits, &entry, &call.body,
                     transfers);
  context.runners = &runners;
  // Callers that always ask `should_stop` should not pay for it in a tiny call.
  int32_t status = limits && (limits->cancel || limits->deadline_ns != 0)
                       ? context.poll(&context)
                       : 0;
  if (status == 0)
    status = device ? runOnDevice(call, context) : runOnHost(call, context);
  if (context.failure)
    std::rethrow_exception(context.failure);
  if (status != 0)
    fail(PLAIT_EXECUTION_FAILED, "function ",
         executable->info().functions[call.function]->name, " of ",
         executable->info().name, " failed with status ", status);
  finished = &entry;
}

int32_t Session::runOnHost(const Checked &call, RunContext &context) {
  if (const auto &work = call.body.device) {
    if (size_t bytes = checks[call.function].valueOf(work->scratch);
        bytes > networkScratch.size)
      networkScratch = allocatePages(bytes, "the scratch of networks");
    context.deviceData = executable->deviceData();
  }
  return runCode(call, context, call.buffers.data(), networkScratch.data());
}

int32_t Session::runOnDevice(const Checked &call, RunContext &context) {
  const EntryChecks &entry = checks[call.function];
  // A function without work for the GPU may still get its tensors from there.
  static const format::DeviceWorkT kNoWork;
  const format::DeviceWorkT &work =
      call.body.device ? *call.body.device : kNoWork;
  auto bytes = [&](uint32_t size) {
    return call.body.device ? entry.valueOf(size) : 0;
  };
  int32_t status = 0;
  auto code = [&](void *const *buffers, void *deviceScratch) {
    status = runCode(call, context, buffers, deviceScratch);
    return status == 0 && !context.failure;
  };
  context.device = device.get();
  context.deviceData = device->program->data();
  device->run({.work = work,
               .symbols = entry.entrySymbols(),
               .scratchBytes = bytes(work.scratch),
               .hostScratch = {scratch.data(), scratch.size},
               .pinnedBytes = bytes(work.pinned_scratch),
               .buffers = call.buffers,
               .places = entry.placesOfTensors(),
               .arguments = call.arguments,
               .results = call.results,
               .weights = executable->boundArguments(call.function),
               .states = executable->header().functions[call.function]->states,
               .mayReplay = !settings.profiler && !settings.observer},
              std::ref(code));
  return status;
}

int32_t Session::runCode(const Checked &call, RunContext &context,
                         void *const *buffers, void *deviceScratch) {
  context.deviceScratch = deviceScratch;
  // The device runs the code again if it could not be recorded as a graph.
  context.failure = nullptr;
  const int64_t *symbols = checks[call.function].symbols();
  if (call.body.script)
    return scripts.at(&call.body)
        .run(context, {buffers, call.buffers.size()}, symbols, scratch.data());
  return executable->codeAt(call.body.offset)(&context, buffers, symbols,
                                              scratch.data());
}

} // namespace plait::runtime
