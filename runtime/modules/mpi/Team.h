// The ranks of one communicator. They meet before and after all that they do
// together, so that what fails on one of them fails on all.

#pragma once

#include "modules/mpi/Transfers.h"

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <optional>
#include <string>

namespace plait::runtime::mpi {

/// What a rank brings to a meeting.
struct Vote {
  /// Equal on all ranks if they are doing the same.
  uint64_t key = 0;
  /// That in words which follow "rank 3".
  std::function<std::string()> describe = nullptr;
  std::exception_ptr problem = nullptr;
  /// The messages that it has sent, less those that it has received.
  int64_t unreceived = 0;
};

class Team {
public:
  /// Of a communicator's Fortran handle, or of MPI_COMM_WORLD. The first use of
  /// each is collective. A team lives until the process ends.
  static Team &of(std::optional<int> communicator);

  /// Calls from two threads could reach the ranks in different orders.
  class Turn {
  public:
    explicit Turn(Team &team);
    Turn(const Turn &) = delete;
    Turn &operator=(const Turn &) = delete;
    ~Turn() { team.isBusy = false; }

  private:
    Team &team;
  };

  /// Fails on every rank if one has a problem or has ended, or if keys differ.
  void meet(const Vote &vote);
  /// Copies `bytes` from the rank `from` to the rank `to`, or to all if that is
  /// negative. Only right after a meeting, since it cannot be interrupted.
  void hand(std::byte *data, size_t bytes, int from, int to) const;

  int rank = 0, size = 0;
  /// This rank's share of its machine.
  int cores = 1;

private:
  using Clock = std::chrono::steady_clock;
  /// Summed over the ranks.
  struct Ballot {
    uint64_t key = 0, problems = 0, leavers = 0, unreceived = 0;
  };

  explicit Team(Handle parent);
  static void startMPI();
  static void leaveAll(Clock::time_point deadline);
  void cast(const Ballot &own);
  [[noreturn]] void findCause(const Vote &vote) const;

  /// Only for meetings, which no failure leaves half done.
  Handle control = 0;
  Ballot ballot;
  Request counting;
  std::atomic<bool> isBusy = false;

public:
  Transfers transfers;
};

} // namespace plait::runtime::mpi
