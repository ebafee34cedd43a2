// The messages of a call. A rank that fails tells all others, and every wait
// listens for that. MPI cannot withdraw a collective, so one that may be left
// unfinished works on copies, which a failure leaks.

#pragma once

#include "format/Transfer.h"
#include "modules/Modules.h"
#include "modules/mpi/Library.h"
#include "plait/runtime.h"

#include <chrono>
#include <span>
#include <vector>

namespace plait::runtime::mpi {

/// Thrown on a rank that has heard of another's failure.
struct StoppedByAnother : std::exception {};

class Transfers {
public:
  explicit Transfers(Handle team);

  /// Collective, and only right after a meeting.
  void begin(const format::BodyT &body);
  /// Lets transfers advance, and now and then listens for a failure.
  void attend();
  bool isUnderWay() const { return underWay > 0; }
  /// After a meeting at which no rank had failed.
  void end();
  /// Before the meeting, on a rank that has failed.
  void alertOthers() noexcept;
  /// After a meeting that has failed.
  void abandon();

  /// The tensors of a library call, without the scalar that orders it.
  struct Tensors {
    void *const *buffers;
    const int64_t *bytes;
    int64_t count;
  };
  void start(const format::Transfer &transfer, Tensors inputs);
  void finish(const format::Transfer &transfer, Tensors outputs,
              format::CallContext &call);
  void run(const format::Transfer &transfer, Tensors inputs, Tensors outputs,
           format::CallContext &call);

  int rank = 0;
  plait_traffic traffic = {};
  /// The sends so far, less the receives.
  int64_t unreceived = 0;

private:
  /// This rank's among some `Groups`.
  struct Group {
    format::GroupsT table;
    /// Zero if it is in none.
    Handle members = 0;
    int size = 0, position = 0;
  };
  struct Slot {
    enum : uint8_t { Free, Started, Sent } state = Free;
    int64_t number = 0;
    std::vector<std::byte> input, output;
    /// The outputs lie one after another in each of the `rows` of `result`.
    const std::byte *result = nullptr;
    int rows = 0;
    Request sending, receiving;
    /// Of a receive, if there is one.
    int source = -1;
    int64_t expectedBytes = 0;
  };

  const Group &groupFor(const format::GroupsT &table);
  Slot &freeSlot();
  void startCollective(const format::Transfer &transfer, Slot &slot,
                       int64_t bytes, int root);
  void startPair(const format::Transfer &transfer, Slot &slot, int64_t bytes,
                 int source, int target);
  void awaitMembers(const Group &group, int64_t bytes);
  void runWithoutCopies(const format::Transfer &transfer, const Group &group,
                        Tensors inputs, Tensors outputs);
  void countMessage(int64_t bytes) {
    ++traffic.messages;
    traffic.bytes += bytes;
  }
  static void listen(Handle communicator);

  Handle team;
  /// For pairs of ranks. Zero after a failure, as it may hold stale messages.
  Handle everyone = 0;
  std::vector<std::unique_ptr<Group>> groups;
  /// As the running code numbers them.
  std::vector<const Group *> routes;
  std::vector<std::unique_ptr<Slot>> slots, abandoned;
  int underWay = 0;
  std::chrono::steady_clock::time_point listened;
};

} // namespace plait::runtime::mpi
