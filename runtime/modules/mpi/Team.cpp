#include "modules/mpi/Team.h"

#include "Cores.h"
#include "Error.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>

namespace plait::runtime::mpi {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<Team *> teams;
  /// Of the attribute by which a communicator knows its team.
  std::optional<int> key;
  /// The process that must end MPI, if Plait has started it.
  int starter = 0;
};

/// Never destroyed, since MPI may end after static objects have.
Registry &registry() {
  static auto *const instance = new Registry;
  return *instance;
}

bool holds(auto &question) {
  int answer = 0;
  question(&answer);
  return answer != 0;
}

int createKey(DeleteAttribute *onDelete) {
  auto neverCopy = [](Handle, int, void *, void *, void *, int *copies) {
    return *copies = 0;
  };
  int key = 0;
  MPI_Comm_create_keyval(neverCopy, onDelete, &key, nullptr);
  return key;
}

/// Zero for what is no communicator, or is the null one.
Handle lookUp(int communicator) {
  if (!constants().hasIntHandles) {
    constexpr int kOpenMPINull = 2;
    return communicator == kOpenMPINull ? 0
                                        : MPI_Comm_f2c.unchecked(communicator);
  }
  // MPICH's handle holds the kind of its object. The null one has no other bit.
  constexpr uint32_t kKindBits = 0x3c000000, kCommunicator = 0x04000000;
  auto bits = static_cast<uint32_t>(communicator);
  return (bits & kKindBits) == kCommunicator && bits != kCommunicator ? bits
                                                                      : 0;
}

Handle fromFortran(int communicator) {
  Handle handle = lookUp(communicator);
  int joinsTwoGroups = 0;
  if (handle != 0)
    MPI_Comm_test_inter(handle, &joinsTwoGroups);
  if (handle == 0 || joinsTwoGroups != 0)
    refuse("the communicator ", communicator,
           " is not the Fortran handle of an intracommunicator; pass what "
           "MPI_Comm_c2f gives");
  return handle;
}

int shareCores(Handle team) {
  Handle machine = 0;
  MPI_Comm_split_type(team, constants().sharesMemory, 0, constants().noInfo,
                      &machine);
  int neighbours = 0;
  MPI_Comm_size(machine, &neighbours);
  CoreSet own = allowedCores();
  std::vector<CoreSet> all(neighbours);
  MPI_Allgather(&own, sizeof(own), constants().byte, all.data(), sizeof(own),
                constants().byte, machine);
  MPI_Comm_free(&machine);
  return shareOfCores(own, all, controlGroupCores("/"));
}

/// What each rank tells the others once something is wrong.
struct Report {
  uint64_t key;
  /// PLAIT_OK if it has no problem of its own, and then `text` describes its
  /// key.
  plait_status status;
  char text[2036];
};

Report reportOf(const Vote &vote) {
  Report report = {vote.key, PLAIT_OK, {}};
  std::string text;
  try {
    if (vote.problem)
      std::rethrow_exception(vote.problem);
    text = vote.describe ? vote.describe() : "";
  } catch (const StoppedByAnother &) { // NOLINT(bugprone-empty-catch)
  } catch (const Error &error) {
    report.status = error.status;
    text = error.what();
  } catch (const std::bad_alloc &) {
    report.status = PLAIT_OUT_OF_MEMORY;
    text = "out of memory";
  } catch (const std::exception &error) {
    report.status = PLAIT_INTERNAL_ERROR;
    text = error.what();
  }
  text.copy(report.text, sizeof(report.text) - 1);
  return report;
}

} // namespace

/// To end with an error and without MPI_Finalize has the launcher end the job,
/// whatever the other ranks are waiting for.
void Team::startMPI() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, kOneThreadAtATime, &provided);
  registry().starter = getpid();
  auto end = [](int status, void *) {
    /// For the others to report an error that they share.
    constexpr std::chrono::seconds kGrace{1};
    if (getpid() != registry().starter || holds(MPI_Finalized))
      return;
    if (status != 0)
      leaveAll(Clock::now() + kGrace);
    else if (std::ranges::none_of(registry().teams, [](Team *team) {
               return team->isBusy.load();
             }))
      MPI_Finalize.unchecked();
  };
  on_exit(end, nullptr);
}

/// Answers each meeting with "I have ended", until all ranks say so.
void Team::leaveAll(Clock::time_point deadline) try {
  std::vector<Team *> staying = std::exchange(registry().teams, {});
  std::erase_if(staying,
                [](Team *team) { return team->isBusy.exchange(true); });
  constexpr Ballot kLeaving = {.leavers = 1};
  for (Team *team : staying)
    team->cast(kLeaving);
  while (!staying.empty() && Clock::now() < deadline) {
    std::erase_if(staying, [&](Team *team) {
      if (!team->counting.isDone())
        return false;
      bool isEmpty = std::cmp_equal(team->ballot.leavers, team->size);
      if (!isEmpty)
        team->cast(kLeaving);
      return isEmpty;
    });
    usleep(100);
  }
} catch (const std::exception &error) {
  warn("cannot tell the other ranks that this one ends: ", error.what());
}

Team &Team::of(std::optional<int> communicator) {
  try {
    constants();
  } catch (const Error &error) {
    fail(error.status, "several processes need the module mpi, which ",
         error.what());
  }
  std::scoped_lock lock(registry().mutex);
  if (holds(MPI_Finalized))
    refuse("MPI has already ended");
  if (!holds(MPI_Initialized)) {
    if (communicator)
      refuse("got a communicator, but MPI has not been started; if it has, set "
             "PLAIT_MPI to the path of its library");
    startMPI();
  }
  if (!registry().key) {
    registry().key = createKey([](Handle, int, void *, void *) { return 0; });
    // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
    int atEnd = createKey([](Handle, int, void *, void *) {
      leaveAll(Clock::time_point::max());
      return 0;
    });
    MPI_Comm_set_attr(constants().self, atEnd, nullptr);
  }

  Handle parent = communicator ? fromFortran(*communicator) : constants().world;
  Team *team = nullptr;
  int exists = 0;
  MPI_Comm_get_attr(parent, *registry().key, static_cast<void *>(&team),
                    &exists);
  if (exists == 0) {
    team = registry().teams.emplace_back(new Team(parent));
    MPI_Comm_set_attr(parent, *registry().key, team);
  }
  return *team;
}

static Handle duplicate(Handle parent) {
  Handle copy = 0;
  MPI_Comm_dup(parent, &copy);
  MPI_Comm_set_errhandler(copy, constants().returnErrors);
  return copy;
}

Team::Team(Handle parent) : control(duplicate(parent)), transfers(control) {
  MPI_Comm_rank(control, &rank);
  MPI_Comm_size(control, &size);
  cores = shareCores(control);
}

Team::Turn::Turn(Team &team) : team(team) {
  if (team.isBusy.exchange(true))
    refuse(holds(MPI_Finalized)
               ? "MPI has already ended"
               : "another call is using the communicator; calls that run at "
                 "the same time each need their own");
}

void Team::cast(const Ballot &own) {
  ballot = own;
  MPI_Iallreduce(constants().inPlace, &ballot, sizeof(ballot) / sizeof(int64_t),
                 constants().i64, constants().sum, control, counting.start());
}

void Team::meet(const Vote &vote) {
  cast({.key = vote.key,
        .problems = vote.problem != nullptr,
        .unreceived = static_cast<uint64_t>(vote.unreceived)});
  counting.wait();
  if (ballot.leavers > 0) {
    if (vote.problem)
      std::rethrow_exception(vote.problem);
    fail(PLAIT_EXECUTION_FAILED, ballot.leavers, " of the ", size,
         " ranks ended without making this call");
  }
  if (ballot.problems > 0 || ballot.key != vote.key * size)
    findCause(vote);
  if (ballot.unreceived != 0)
    fail(PLAIT_EXECUTION_FAILED, "the program sent ",
         counted(ballot.unreceived, "message"), " that no rank received");
}

void Team::findCause(const Vote &vote) const {
  Report own = reportOf(vote);
  std::vector<Report> all(size);
  MPI_Allgather(&own, sizeof(own), constants().byte, all.data(), sizeof(own),
                constants().byte, control);
  auto hasProblem = [](const Report &report) {
    return report.status != PLAIT_OK;
  };
  if (auto cause = hasProblem(own) ? all.begin() + rank
                                   : std::ranges::find_if(all, hasProblem);
      cause != all.end()) {
    bool isShared = std::ranges::all_of(all, [&](const Report &report) {
      return std::strcmp(report.text, cause->text) == 0;
    });
    fail(cause->status,
         isShared ? "" : concat("rank ", cause - all.begin(), ": "),
         cause->text);
  }
  auto other = std::ranges::find_if(
      all, [&](const Report &report) { return report.key != all[0].key; });
  if (other == all.end())
    fail(PLAIT_INTERNAL_ERROR, "a rank was stopped, but none has failed");
  refuse("the ranks disagree: rank 0 ", all[0].text, ", but rank ",
         other - all.begin(), " ", other->text);
}

void Team::hand(std::byte *data, size_t bytes, int from, int to) const {
  constexpr size_t kMaxPiece = size_t{1} << 30;
  for (size_t done = 0; done < bytes && from != to; done += kMaxPiece) {
    int piece = static_cast<int>(std::min(bytes - done, kMaxPiece));
    Status status = {};
    if (to < 0)
      MPI_Bcast(data + done, piece, constants().byte, from, control);
    else if (rank == from)
      MPI_Send(data + done, piece, constants().byte, to, 0, control);
    else if (rank == to)
      MPI_Recv(data + done, piece, constants().byte, from, 0, control, &status);
  }
}

} // namespace plait::runtime::mpi
