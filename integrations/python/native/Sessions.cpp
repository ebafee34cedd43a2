#include "Sessions.h"

#include "Interrupt.h"
#include "Ranks.h"

#include <algorithm>
#include <span>

namespace plait::python {
namespace {

template <typename Action>
struct AtExit {
  ~AtExit() { action(); }
  Action action;
};

/// Going back to its own stream makes the session wait. The arguments may then
/// be freed, and the results used on any stream.
plait_error *runOn(Stream stream, plait_session *session, auto run) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has streams as numbers.
  void *handle = reinterpret_cast<void *>(stream.handle);
  if (plait_error *error =
          plait_session_set_stream(session, stream.gpu, handle))
    return error;
  plait_error *first = run(),
              *second = plait_session_set_stream(session, stream.gpu, nullptr);
  plait_error_destroy(first ? second : nullptr);
  return first ? first : second;
}

bool isCollective(const plait_function_info *function) {
  return function->mesh && function->mesh->needs_mpi != 0;
}

bool hasOneSession(const plait_executable_info &info) {
  return info.state_count > 0 ||
         std::ranges::any_of(std::span(info.functions, info.function_count),
                             isCollective);
}

} // namespace

Caller::Frame::Frame(const plait_function_info &function)
    : function(function), owners(function.argument_count),
      arguments(function.argument_count), results(function.result_count) {
  shapes.reserve(arguments.size() + results.size());
  for (size_t index = 0; index < arguments.size(); ++index)
    shapes.emplace_back(function.arguments[index]->rank);
  for (size_t index = 0; index < results.size(); ++index)
    results[index].shape =
        shapes.emplace_back(function.results[index]->rank).data();
}

Caller::Caller(const plait_executable *executable, int threads)
    : handle(nullptr, plait_session_destroy) {
  plait_session *created = nullptr;
  check(plait_session_create(executable, &created));
  handle.reset(created);
  check(plait_session_set_threads(created, threads));
  const plait_executable_info &info = *plait_executable_describe(executable);
  frames.reserve(info.function_count);
  for (const auto *function : std::span(info.functions, info.function_count))
    frames.emplace_back(*function);
}

nb::object Caller::prepare(Frame &frame, const nb::tuple &objects,
                           std::optional<Stream> stream) const {
  auto &[function, owners, arguments, results, shapes] = frame;
  for (size_t index = 0; index < arguments.size(); ++index)
    arguments[index] = viewArgument(objects[index], function, index,
                                    shapes[index].data(), owners[index]);
  check(plait_session_result_shapes(session(), &function, arguments.data(),
                                    arguments.size(), results.data(),
                                    results.size()));

  nb::object arrays = nb::steal(PyTuple_New(std::ssize(results)));
  if (!arrays)
    throw nb::python_error();
  for (Py_ssize_t index = 0; index < std::ssize(results); ++index)
    PyTuple_SetItem(arrays.ptr(), index,
                    (stream ? allocateResultOn(stream->gpu, results[index])
                            : allocateResult(results[index]))
                        .release()
                        .ptr());
  return arrays;
}

nb::object Caller::call(size_t number, const nb::tuple &objects,
                        std::optional<Stream> stream) {
  auto &[function, owners, arguments, results, shapes] = frames[number];
  AtExit forgetArguments{[&] {
    for (ArgumentOwner &owner : owners)
      owner = {};
  }};
  nb::object arrays;
  try {
    arrays = prepare(frames[number], objects, stream);
  } catch (const nb::python_error &error) {
    if (isCollective(&function))
      decline(session(), error.value());
    throw;
  }
  auto run = [&] {
    constexpr plait_call_limits kLimits = {0, nullptr, shouldStop, nullptr};
    return plait_session_call_limited(session(), &function, arguments.data(),
                                      arguments.size(), results.data(),
                                      results.size(), &kLimits);
  };
  checkWithoutGIL(
      [&] { return stream ? runOn(*stream, session(), run) : run(); });
  if (!function.decides_shapes)
    return arrays;

  check(plait_session_actual_shapes(session(), results.data(), results.size()));
  nb::list actual;
  for (size_t index = 0; index < results.size(); ++index)
    actual.append((stream ? narrowResult : borrowArray)(
        results[index], nb::object(arrays[index])));
  return nb::tuple(actual);
}

Sessions::Sessions(const plait_executable *executable, int threads, size_t most)
    : executable(executable), threads(threads),
      most(hasOneSession(*plait_executable_describe(executable)) ? 1 : most) {
  // So that a wrong thread count is refused now, and not at the first call.
  idle.push_back(&take());
}

void Sessions::awaitIdle() {
  if (std::ranges::all_of(callers, [](const auto &caller) {
        return caller->user == std::this_thread::get_id();
      }))
    raise(PLAIT_INVALID_ARGUMENT,
          "a call was made from inside another, but the executable may have "
          "no more than " +
              std::to_string(most) + " at once");
  ++waiting;
  AtExit stopWaiting{[&] { --waiting; }};
  while (idle.empty()) {
    // Taken while the GIL is held, so that no notice falls in between.
    std::unique_lock lock(mutex);
    {
      nb::gil_scoped_release release;
      returned.wait_for(lock, std::chrono::milliseconds(50));
      lock.unlock();
    }
    if (PyErr_CheckSignals() != 0)
      throw nb::python_error();
  }
}

/// In the child of a fork, their calls never end.
void Sessions::forgetOtherThreads() {
  auto isLost = [](const std::unique_ptr<Caller> &caller) {
    return caller->user != std::thread::id() &&
           caller->user != std::this_thread::get_id();
  };
  if (plait_executable_describe(executable)->state_count > 0 &&
      isLost(callers.front()))
    raise(PLAIT_INVALID_ARGUMENT,
          "the process was forked while another thread changed the state; use "
          "with_new_state()");
  std::erase_if(callers, isLost);
  waiting = 0;
  process = getpid();
}

Caller &Sessions::take() {
  if (most > 0 && process != getpid())
    forgetOtherThreads();
  if (idle.empty() && (most == 0 || callers.size() < most)) {
    // Giving a caller back must not fail.
    idle.reserve(callers.size() + 1);
    return *callers.emplace_back(std::make_unique<Caller>(executable, threads));
  }
  if (idle.empty())
    awaitIdle();
  Caller &caller = *idle.back();
  idle.pop_back();
  return caller;
}

template <typename Action>
auto Sessions::withCaller(Action action) {
  Caller &caller = take();
  caller.user = std::this_thread::get_id();
  AtExit giveBack{[&] {
    caller.user = {};
    idle.push_back(&caller);
    if (waiting > 0) {
      std::scoped_lock lock(mutex);
      returned.notify_one();
    }
  }};
  return action(caller);
}

nb::object Sessions::call(size_t function, const nb::tuple &objects,
                          std::optional<Stream> stream) {
  return withCaller(
      [&](Caller &caller) { return caller.call(function, objects, stream); });
}

void Sessions::resetState() {
  withCaller([](Caller &caller) {
    check(plait_session_reset_state(caller.session()));
  });
}

int64_t Sessions::scratchBytes() const {
  int64_t bytes = 0;
  for (const Caller *caller : idle)
    bytes += plait_session_scratch_bytes(caller->session());
  return bytes;
}

void Sessions::releaseIdleScratch() const {
  for (const Caller *caller : idle)
    check(plait_session_release_scratch(caller->session()));
}

} // namespace plait::python
