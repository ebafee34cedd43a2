// This process's part in a command that mpirun may have started on several.

#pragma once

#include "Array.h"

#include <optional>

namespace plait::tool {

class Job {
public:
  /// Joins the other ranks, if the function or the launcher has any.
  Job(plait_session *session, const plait_function_info &function);

  int rank() const { return number; }
  /// Whether this rank prints and writes for all.
  bool leads() const { return number == 0; }

  /// Does this rank's share of getting ready for a call. If that fails, so does
  /// the call on the other ranks.
  void prepare(llvm::function_ref<void()> work) const;
  /// Whole results on the leader, and none on the others.
  std::vector<Array> gather(std::vector<Array> results) const;
  /// What the leader has passed.
  bool follow(bool decision) const;

private:
  plait_session *session;
  const plait_function_info &function;
  bool hasJoined;
  int32_t number = 0;
};

} // namespace plait::tool
