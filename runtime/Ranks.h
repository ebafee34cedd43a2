// What a session does together with its like in other processes.

#pragma once

#include "Executable.h"
#include "modules/mpi/Team.h"

namespace plait::runtime {

class Ranks {
public:
  explicit Ranks(const Executable &executable) : executable(executable) {}

  void setCommunicator(int communicator) {
    team = &mpi::Team::of(communicator);
  }
  /// This rank's share of its machine, once that is known.
  std::optional<int> cores() const {
    return team ? std::optional(team->cores) : std::nullopt;
  }

  int join(size_t function);
  void decline(const std::string &reason);
  void gather(const plait_sharding_info *sharding, const DLTensor &shard,
              int root, const DLTensor *whole);

  /// A call that has passed this rank's checks.
  struct Call {
    size_t function = 0;
    const format::BodyT *body = nullptr;
    std::span<const int64_t> symbols = {};
  };
  /// Runs only if `check` passes on all ranks, and they make the same call.
  void call(size_t function, const std::function<Call()> &check,
            const std::function<void(mpi::Transfers &)> &run);

  /// Of the latest call.
  plait_traffic traffic = {};

private:
  mpi::Team &getTeam();
  void checkCount(size_t function) const;
  /// Without a body it only joins.
  void agreeOn(const Call &call, std::exception_ptr problem);

  const Executable &executable;
  mpi::Team *team = nullptr;
  /// Tells files apart, once it is needed.
  uint64_t checksum = 0;
};

} // namespace plait::runtime
