// What `run` and `bench` share: one function, and the arrays of its calls.

#pragma once

#include "Inputs.h"
#include "Job.h"
#include "Program.h"

namespace plait::tool {

class Runner {
public:
  /// Loads or compiles the program, and joins the other ranks.
  explicit Runner(const Invocation &invocation);

  /// Reads the inputs, has `complete` make the arguments of them, and allocates
  /// the results.
  void prepare(llvm::function_ref<std::vector<Array>(Inputs)> complete);
  void call() const;
  /// The last call's whole results on the leader, and none on the other ranks.
  /// It frees the arguments.
  std::vector<Array> takeResults();

  const Executable executable;
  const Session session;
  const plait_function_info &function;
  const Job job;
  std::vector<Array> arguments;

private:
  const Invocation &invocation;
  std::vector<Array> results;
  std::vector<DLTensor> argumentViews, resultViews;
};

} // namespace plait::tool
