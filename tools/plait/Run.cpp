#include "ArrayFiles.h"
#include "ArrayText.h"
#include "Commands.h"
#include "Failure.h"
#include "Runner.h"
#include "Terminal.h"

using namespace llvm;

namespace plait::tool {

void runCommand(const Invocation &invocation, const std::string &output) {
  refuseToOverwrite(invocation.source.path, invocation.source, output);
  Runner runner(invocation);
  runner.prepare([&](Inputs inputs) {
    return requireAll(std::move(inputs), runner.function);
  });
  {
    Progress progress("running " + invocation.source.path);
    runner.call();
  }
  std::vector<Array> results = runner.takeResults();
  if (!runner.job.leads())
    return;

  std::vector<NamedArray> named;
  for (auto [index, result] : enumerate(results))
    named.push_back({formatv("result{0}", index), std::move(result)});
  if (!output.empty())
    return writeNpz(output, named);
  for (const auto &[name, array] : named) {
    outs() << name << ": " << formatType(array.dtype(), array.shape()) << " ="
           << (array.shape().size() > 1 ? "\n" : " ");
    printArray(outs(), array);
    outs() << "\n";
  }
}

} // namespace plait::tool
