#include "ArrayFiles.h"
#include "ArrayText.h"
#include "Commands.h"
#include "Failure.h"
#include "Runner.h"
#include "Terminal.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace plait::tool {

static void refuseToOverwrite(StringRef program, const Source &options,
                              const std::string &output) {
  if (output == "-")
    fail(WrongUsage, "-o needs the name of a file; it cannot be '-'");
  if (sys::fs::equivalent(program, output))
    fail(WrongUsage, "-o {0} would overwrite the program itself", output);
  for (const auto &[option, value] : options.compileOptions)
    if (option == "weights" && sys::fs::equivalent(value, output))
      fail(WrongUsage, "-o {0} would overwrite the weights", output);
}

void compileCommand(const Source &options,
                    const std::vector<std::string> &programs,
                    const std::string &output) {
  for (const std::string &program : programs)
    refuseToOverwrite(pathIn(program), options, output);
  Clock::time_point start = Clock::now();
  Executable executable = compile(options, programs);
  check(plait_executable_save(executable.get(), output.c_str()));
  Seconds elapsed = Clock::now() - start;
  const plait_executable_info &info = describe(executable);
  for (const auto *function : ArrayRef(info.functions, info.function_count))
    outs() << output << "  " << function->signature << "\n";
  outs() << summarize(info)
         << formatv(", compiled in {0:f1} s\n", elapsed.count());
}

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
