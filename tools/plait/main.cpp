// The ways in which the `plait` command ends.

#include "CommandLine.h"
#include "Failure.h"

#include <unistd.h>

#include <csignal>
#include <string_view>
#include <tuple>

using namespace plait::tool;

/// The compiler recovers from its own crashes. This catches the rest.
static void exitInsteadOfCrashing() {
  static char spareStack[1 << 16];
  stack_t stack = {spareStack, 0, sizeof(spareStack)};
  sigaltstack(&stack, nullptr);

  struct sigaction action = {};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int) {
    constexpr std::string_view message =
        "error: Plait crashed, which is a bug; please report it with the "
        "program and this command line\n";
    std::ignore = write(STDERR_FILENO, message.data(), message.size());
    _exit(Bug);
  };
  for (int crash : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP})
    sigaction(crash, &action, nullptr);
  // These become errors of the write that causes them.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

/// A reader such as `head` may leave early, which is no failure.
static void finishOutput() {
  llvm::outs().flush();
  std::error_code error = llvm::outs().error();
  llvm::outs().clear_error();
  if (error && error != std::errc::broken_pipe)
    fail(Refused, "cannot write the output: {0}", error.message());
}

int main(int argc, char **argv) {
  exitInsteadOfCrashing();
  try {
    runCommandLine(argc, argv);
    finishOutput();
    return Success;
  } catch (const Failure &failure) {
    llvm::errs() << failure.report;
    return failure.status;
  } catch (const std::bad_alloc &) {
    llvm::errs() << "error: out of memory\n";
    return Refused;
  }
}
