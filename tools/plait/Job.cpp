#include "Job.h"

#include "Failure.h"
#include "plait/plait.hpp"
#include "llvm/ADT/STLExtras.h"

#include <cstdlib>

using namespace llvm;

namespace plait::tool {

/// By the variables of Open MPI's launcher, and of MPICH's and Slurm's.
static bool isOneOfSeveral() {
  return any_of(
      ArrayRef({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}),
      [](const char *variable) {
        const char *count = std::getenv(variable);
        return count && StringRef(count) != "1";
      });
}

Job::Job(plait_session *session, const plait_function_info &function)
    : session(session), function(function),
      hasJoined(function.mesh &&
                (function.mesh->needs_mpi || isOneOfSeveral())) {
  if (hasJoined)
    check(plait_session_join(session, &function, &number));
}

void Job::prepare(function_ref<void()> work) const {
  try {
    work();
  } catch (const Failure &failure) {
    StringRef reason = StringRef(failure.report).rtrim();
    reason.consume_front("error: ");
    if (hasJoined)
      plait_error_destroy(plait_session_decline(session, reason.str().c_str()));
    throw;
  }
  // Such a call does not meet the other ranks itself.
  if (int32_t rank = 0; hasJoined && !function.mesh->needs_mpi)
    check(plait_session_join(session, &function, &rank));
}

std::vector<Array> Job::gather(std::vector<Array> results) const {
  for (auto [result, info] :
       zip_equal(results, ArrayRef(function.results, function.result_count))) {
    const plait_sharding_info *sharding = info->sharding;
    if (!sharding)
      continue;
    Shape shape = result.shape();
    shape.insert(shape.begin(), sharding->is_stacked, 1);
    for (auto [dimension, size] : enumerate(shape))
      size *= leads() ? sharding->parts[dimension] : 0;
    Array whole(result.dtype(), shape);
    DLTensor from = result.view(), to = whole.view();
    check(plait_session_gather(session, sharding, &from, 0, &to));
    result = std::move(whole);
  }
  if (!leads())
    results.clear();
  return results;
}

bool Job::follow(bool decision) const {
  DLTensor flag = plait::view(&decision);
  if (hasJoined)
    check(
        plait_session_gather(session, nullptr, &flag, PLAIT_EVERY_RANK, &flag));
  return decision;
}

} // namespace plait::tool
