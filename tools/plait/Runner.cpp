#include "Runner.h"

#include "Failure.h"

using namespace llvm;

namespace plait::tool {

Runner::Runner(const Invocation &invocation)
    : executable(loadOrCompile(invocation.source)),
      session(createSession(executable, invocation.threads)),
      function(functionOf(executable, invocation.source)),
      job(session.get(), function), invocation(invocation) {}

void Runner::prepare(function_ref<std::vector<Array>(Inputs)> complete) {
  job.prepare([&] {
    arguments = complete(readInputs(invocation.inputs, function,
                                    invocation.converts, job.rank()));
    argumentViews = viewsOf(arguments);
    Blanks blanks({function.results, function.result_count});
    check(plait_session_result_shapes(
        session.get(), &function, argumentViews.data(), argumentViews.size(),
        blanks.tensors.data(), blanks.tensors.size()));
    for (size_t index = 0; index < function.result_count; ++index)
      results.push_back(blanks.allocate(index));
    resultViews = viewsOf(results);
  });
}

void Runner::call() const {
  check(plait_session_call(session.get(), &function, argumentViews.data(),
                           argumentViews.size(), resultViews.data(),
                           resultViews.size()));
}

std::vector<Array> Runner::takeResults() {
  if (function.decides_shapes) {
    // Copies leave out the room that the call did not need.
    Blanks actual({function.results, function.result_count});
    check(plait_session_actual_shapes(session.get(), actual.tensors.data(),
                                      actual.tensors.size()));
    for (auto [result, tensor] : zip_equal(results, actual.tensors)) {
      tensor.data = result.bytes().data();
      result = Array(tensor);
    }
  }
  arguments.clear();
  return job.gather(std::move(results));
}

} // namespace plait::tool
