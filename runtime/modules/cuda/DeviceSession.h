// What a session keeps on a GPU, and how a call's tensors get to the memory in
// which its code expects them.

#pragma once

#include "State.h"
#include "modules/cuda/DeviceState.h"
#include "modules/cuda/Program.h"
#include "modules/cuda/Replays.h"
#include "plait/runtime.h"

namespace plait::runtime::cuda {

class DeviceSession {
public:
  /// Its GPU must be current.
  DeviceSession(std::shared_ptr<const Program> program, const State &state)
      : device(program->device), program(std::move(program)), state(state) {}
  DeviceSession(const DeviceSession &) = delete;
  DeviceSession &operator=(const DeviceSession &) = delete;
  ~DeviceSession() { settle(); }

  struct Call {
    /// It also tells bodies apart.
    const format::DeviceWorkT &work;
    std::span<const int64_t> symbols;
    int64_t scratchBytes;
    /// Downloads go to its first `pinnedBytes`.
    std::span<std::byte> hostScratch;
    int64_t pinnedBytes;
    /// As generated code takes them, but all where the caller has them.
    std::span<void *const> buffers;
    /// For each argument and then each result, its place among those.
    std::span<const size_t> places;
    std::span<const DLTensor> arguments, results;
    /// For each argument of the code, its weight or null. The state follows.
    std::span<const DLTensor *const> weights;
    std::span<const uint32_t> states;
    bool mayReplay;
  };
  /// Runs the code on the buffers and the device's scratch. It throws nothing,
  /// and returns whether it succeeded.
  using HostCode = std::function<bool(void *const *buffers, void *scratch)>;

  /// Returns without waiting only on a borrowed stream, with no result on the
  /// host.
  void run(const Call &call, const HostCode &code);
  /// For the code.
  void copy(void *target, bool toDevice, const void *source, bool fromDevice,
            size_t bytes);
  void releaseScratch();
  /// Must come before the host's scratch is freed.
  void unpin();

  /// Afterwards the host has the latest value of this tensor of state.
  void bringHome(size_t number);
  /// Makes the host's value the latest.
  void forgetState(size_t number) {
    copiesOfState.forget(state.bytesOf(number));
  }

  int device;
  std::shared_ptr<const Program> program;
  Queue queue;

private:
  /// A tensor of the caller's that the code gets a copy of.
  struct Move {
    size_t place;
    void *original;
    size_t bytes, offset;
    bool isOnDevice, copyIsOnDevice, isResult;
  };

  void pin(const Call &call);
  void placeWeightsAndState(const Call &call);
  void reserve(size_t onHost, size_t onDevice);
  void planMoves(const Call &call);
  void enqueue(const Call &call, const HostCode &code);
  /// Waits for the queue, and ignores its errors.
  void settle() noexcept;

  const State &state;
  DeviceState copiesOfState{queue};
  Owned<cuMemHostUnregister> pinned;
  size_t pinnedBytes = 0;
  DeviceMemory arena;
  size_t arenaBytes = 0;
  Memory hostCopies;
  Replays replays;
  // Kept, so that a warm call allocates nothing.
  std::vector<void *> buffers;
  std::vector<Move> moves;
  std::vector<intptr_t> key;
};

} // namespace plait::runtime::cuda
