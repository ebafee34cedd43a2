// What a session keeps on a GPU, and how a call's tensors get to the memory in
// which its code expects them.

#pragma once

#include "Memory.h"
#include "modules/cuda/Program.h"
#include "modules/cuda/Replays.h"
#include "plait/runtime.h"

namespace plait::runtime::cuda {

class DeviceSession {
public:
  /// Its GPU must be current.
  explicit DeviceSession(std::shared_ptr<const Program> program)
      : device(program->device), program(std::move(program)) {}
  DeviceSession(const DeviceSession &) = delete;
  DeviceSession &operator=(const DeviceSession &) = delete;
  ~DeviceSession() { settle(); }

  struct Call {
    const format::BodyT &body;
    std::span<const int64_t> symbols;
    int64_t scratchBytes;
    /// As generated code takes them, but all where the caller has them.
    std::span<void *const> buffers;
    /// For each argument and then each result, its place among those.
    std::span<const size_t> places;
    std::span<const DLTensor> arguments, results;
    bool mayReplay;
  };
  /// Runs the code on the buffers and the device's scratch. It throws nothing,
  /// and returns whether it succeeded.
  using Code = std::function<bool(void *const *buffers, void *scratch)>;

  /// Returns without waiting only on a borrowed stream, with no result on the
  /// host.
  void run(const Call &call, const Code &code);
  void releaseScratch();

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

  void planMoves(const Call &call);
  void enqueue(const Call &call, const Code &code);
  void settle() noexcept;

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
