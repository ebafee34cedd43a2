// Work for a GPU, in order. Its GPU must be current.

#pragma once

#include "modules/cuda/Driver.h"

#include <utility>
#include <vector>

namespace plait::runtime::cuda {

class Queue {
public:
  Queue();
  Queue(const Queue &) = delete;
  Queue &operator=(const Queue &) = delete;
  ~Queue();

  /// The stream that gets the work: the queue's own, or another's.
  void *stream() const { return borrowed ? borrowed : own.get(); }
  /// Whether later work is in order with today's, whichever thread adds it, and
  /// the caller can wait for it.
  bool isCallersStream() const {
    return borrowed && reinterpret_cast<intptr_t>(borrowed) != kPerThread;
  }
  bool isDefaultStream() const {
    return borrowed && reinterpret_cast<intptr_t>(borrowed) <= kPerThread;
  }
  /// Null goes back to its own.
  void borrow(void *other);

  /// The host's memory is free for other uses on return, so a copy to the host
  /// waits, and one from it passes through pinned memory.
  void copy(void *target, bool toDevice, const void *source, bool fromDevice,
            size_t bytes);
  void wait();

  /// Gives the work that `enqueue` adds as a graph, without running it. Null if
  /// it cannot be recorded. The caller owns `recordings`.
  Owned<cuGraphDestroy> record(auto enqueue) {
    // A default stream cannot be recorded.
    void *other = std::exchange(borrowed, nullptr);
    void *graph = nullptr;
    Code status = cuStreamBeginCapture_v2.unchecked(
        stream(), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    if (status == 0) {
      enqueue();
      status = cuStreamEndCapture.unchecked(stream(), &graph);
    }
    borrowed = other;
    return Owned<cuGraphDestroy>(status == 0 ? graph : nullptr);
  }

  /// For libraries, which use it in turn.
  static constexpr size_t kWorkspaceBytes = size_t{32} << 20;
  void *workspace(size_t bytes = kWorkspaceBytes);
  /// Each library's `Plans` for this queue.
  std::shared_ptr<void> products, convolutions;

private:
  /// The handle of each thread's default stream. That of the process is 1.
  static constexpr intptr_t kPerThread = 2;

  void setScalar(std::byte *target, const std::byte *source, size_t bytes);
  void upload(std::byte *target, const std::byte *source, size_t bytes);

  Owned<cuStreamDestroy_v2> own;
  void *borrowed = nullptr;
  Owned<cuMemFreeHost> pinned;
  /// Its size, and how much of it the GPU may not have read yet.
  size_t pinnedBytes = 0, pinnedInUse = 0;
  /// The last is the largest. Graphs may still use the others.
  std::vector<DeviceMemory> workspaces;
  size_t workspaceBytes = 0;
};

} // namespace plait::runtime::cuda
