// The sessions that serve an executable's calls, from any number of threads.

#pragma once

#include "Arrays.h"

#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace plait::python {

/// Where a call runs, and its results stay.
struct Stream {
  int gpu;
  uintptr_t handle;
};

/// All that one call needs. It is reused, so a call allocates only its results.
class Caller {
public:
  Caller(const plait_executable *executable, int threads);

  nb::object call(size_t function, const nb::tuple &objects,
                  std::optional<Stream> stream);
  plait_session *session() const { return handle.get(); }

  /// The thread that has it, if any.
  std::thread::id user;

private:
  struct Frame {
    explicit Frame(const plait_function_info &function);

    const plait_function_info &function;
    std::vector<ArgumentOwner> owners;
    std::vector<DLTensor> arguments, results;
    /// Those of the arguments, and then those of the results.
    std::vector<std::vector<int64_t>> shapes;
  };

  /// Views the arguments, and gives the results' arrays.
  nb::object prepare(Frame &frame, const nb::tuple &objects,
                     std::optional<Stream> stream) const;

  std::unique_ptr<plait_session, decltype(&plait_session_destroy)> handle;
  std::vector<Frame> frames;
};

/// The GIL guards it.
class Sessions {
public:
  /// With state or other ranks there is only ever one. Else `most` is the
  /// limit, unless zero.
  Sessions(const plait_executable *executable, int threads, size_t most);

  /// Waits for a session if all that may exist are busy.
  nb::object call(size_t function, const nb::tuple &objects,
                  std::optional<Stream> stream);
  /// Holds the state, if there is any.
  plait_session *first() const { return callers.front()->session(); }
  void resetState();
  int64_t scratchBytes() const;
  void releaseIdleScratch() const;

private:
  template <typename Action>
  auto withCaller(Action action);
  Caller &take();
  void forgetOtherThreads();
  void awaitIdle();

  const plait_executable *executable;
  int threads;
  size_t most;
  int process = getpid();
  std::vector<std::unique_ptr<Caller>> callers;
  std::vector<Caller *> idle;
  /// For the threads that wait, without the GIL.
  size_t waiting = 0;
  std::mutex mutex;
  std::condition_variable returned;
};

} // namespace plait::python
