#include "Commands.h"
#include "Failure.h"
#include "Terminal.h"

using namespace llvm;

namespace plait::tool {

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

} // namespace plait::tool
