// The `plait` command: its command line, and its ways to end.

#include "ArrayText.h"
#include "Commands.h"
#include "Failure.h"

#include <CLI/CLI.hpp>
#include <unistd.h>

#include <csignal>

using namespace plait::tool;

/// The compiler checks the values, so that every interface accepts the same.
static void addCompileOptions(CLI::App &command, Source &source) {
  auto add = [&](const std::string &name, const char *valueName,
                 const char *help, const std::string &shortName = "") {
    return command.add_option(shortName + "--" + name)
        ->description(help)
        ->type_name(valueName)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->each([&source, name](const std::string &value) {
          source.compileOptions.emplace_back(name, value);
        })
        ->group("Compile options");
  };
  auto addSwitch = [&](const std::string &name, const char *help) {
    auto set = [&source, name] {
      source.compileOptions.emplace_back(name, "true");
    };
    return command.add_flag_callback("--" + name, set, help)
        ->group("Compile options");
  };
  add("bound", "NAME=MIN..MAX",
      "The range of a size or of a product; also MIN..TYPICAL..MAX");
  add("target", "NAME,...",
      "tensorrt, cuda or cpu, in order of preference (default: cpu)");
  addSwitch("prefer-target", "Give the first target all that it can run");
  addSwitch("device-arrays", "Callers keep arguments and results on the GPU");
  add("cpu", "NAME,...", "Processors to generate code for (default: this one)");
  add("host", "NAME", "native or lua: what runs between the kernels");
  add("entry", "NAME,...", "The functions to compile or run (default: main)");
  add("weights", "FILE", "Safetensors to bind to the arguments of their names");
  add("state", "NAME,...", "Arguments that a session keeps between calls");
  add("memory-limit", "SIZE", "The most scratch memory, such as 256MiB");
  addSwitch("specialize", "Give hot sizes static code at run time");
  add("specialize-for", "NAME=N,...", "Give these sizes static code now");
  add("opt-level", "N", "0: plain loops; 1: compiles quickly; 2: the default",
      "-O,");
  addSwitch("flush-subnormals", "Take subnormal numbers as zero, for speed");
  add("input", "NAME", "stablehlo or tensorrt: the dialect (default: any)");
  add("tensorrt-precision", "NAME", "exact, tf32, f16 or bf16, for products");
  add("tensorrt-workspace", "SIZE", "The most memory for one of its layers");
  addSwitch("build-engines", "Store TensorRT's engines for this machine's GPU");
  addSwitch("force-default-slice-in-bounds", "Clamp each tensorrt.slice");
  add("custom-call", "NAME,...", "Custom calls that will have a handler");
  command
      .add_option("--handlers", "A shared library of handlers for custom calls")
      ->type_name("LIBRARY")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->each(
          [&source](const std::string &path) { loadHandlers(path, source); });

  const char *debugging = "Debugging the compiler";
  add("print-ir-before", "PASS,...", "Print the IR before these passes, or all")
      ->group(debugging);
  add("print-ir-after", "PASS,...", "Print the IR after these passes, or all")
      ->group(debugging);
  add("crash-reproducer", "FILE", "Where to save a reproducer after a crash")
      ->group(debugging);
  add("plant-fault", "KERNEL", "Make a kernel wrong, to test verify")
      ->group(debugging);
  addSwitch("keep-launches", "Inline no kernel, so that bench times each")
      ->group(debugging);
  addSwitch("keep-device-ir", "Keep the kernels' LLVM IR beside their PTX")
      ->group(debugging);
  addSwitch("timing", "Report the time that each pass takes")->group(debugging);
}

static void addInvocationOptions(CLI::App &command, Invocation &invocation,
                                 const std::string &example) {
  command
      .add_option("FILE", invocation.source.path,
                  "An executable, or a program to compile first")
      ->required();
  command
      .add_option("--threads", invocation.threads,
                  "Default: PLAIT_THREADS, or the cores that plait may use")
      ->check(CLI::Range(1, 1024));
  command.add_flag(
      "--convert", invocation.converts,
      "Convert inputs to their arguments' types, such as f64 to f32");
  addCompileOptions(command, invocation.source);
  // As a positional option, CLI11 would split a literal at its commas.
  command.allow_extras();
  command.footer("The inputs follow FILE. Each is a .npy, .npz or .safetensors "
                 "file, or a literal\nsuch as 3 or '[[1,2],[3,4]]'.\n\n"
                 "Example: " +
                 example);
}

static void addSizeOption(CLI::App &command, std::vector<std::string> &sizes,
                          const char *help) {
  command.add_option("--size", sizes, help)
      ->type_name("NAME=N")
      ->delimiter(',')
      ->allow_extra_args(false);
}

static std::vector<std::string> inputsOf(const CLI::App &command) {
  std::vector<std::string> words = command.remaining();
  std::erase(words, "--");
  for (const std::string &word : words)
    if (word.starts_with('-') && word != "-" && !isLiteral(word))
      fail(WrongUsage, "unknown option {0}; see `plait {1} --help`", word,
           command.get_name());
  return words;
}

static void runCommandLine(int argc, char **argv) {
  CLI::App app("Compiles StableHLO programs once, and runs them at any size in "
               "a range.",
               "plait");
  app.set_version_flag("--version", std::string("plait ") + plait_version());
  app.require_subcommand(0, 1);
  Invocation invocation;
  std::vector<std::string> programs;
  std::string output;

  CLI::App &compile =
      *app.add_subcommand("compile", "Compile programs into one file");
  compile
      .add_option("PROGRAM", programs,
                  "StableHLO text, portable VHLO or a serialized jax.export; - "
                  "is standard input; NAME=PROGRAM names its function")
      ->required();
  compile.add_option("-o,--output", output, "The executable to write")
      ->type_name("FILE")
      ->required();
  addCompileOptions(compile, invocation.source);
  compile.footer("Example: plait compile encoder.jaxexport --bound batch=1..32 "
                 "-o encoder.plait");

  CLI::App &run = *app.add_subcommand("run", "Run an executable on inputs");
  addInvocationOptions(run, invocation,
                       "plait run encoder.plait tokens.npy -o out.npz");
  run.add_option("-o,--output", output,
                 "Save the results as result0, result1, ... instead of "
                 "printing them")
      ->type_name("OUT.npz");

  BenchOptions benchOptions;
  CLI::App &bench = *app.add_subcommand(
      "bench", "Time an executable and its kernels; invents missing inputs");
  addInvocationOptions(bench, invocation,
                       "plait bench encoder.plait --size batch=8");
  addSizeOption(bench, benchOptions.sizes,
                "A symbol's value in invented inputs (default: typical)");
  bench
      .add_option("--seconds", benchOptions.seconds,
                  "How long to time calls (default: 1)")
      ->check(CLI::Range(0.0, 86400.0));
  bench.add_option(
      "--top", benchOptions.kernelsShown,
      "How many of the slowest kernels and lines to list (default: 20)");
  bench
      .add_option("--trace", benchOptions.tracePath,
                  "Write one call's kernels as a trace for Perfetto")
      ->type_name("FILE");

  VerifyOptions verifyOptions;
  CLI::App &verify = *app.add_subcommand(
      "verify", "Compare a program's code with unoptimized code");
  addInvocationOptions(verify, invocation,
                       "plait verify encoder.jaxexport --bound batch=1..32");
  verify.get_option("FILE")->description("A program, as for compile");
  addSizeOption(
      verify, verifyOptions.sizes,
      "A symbol's value (default: its smallest, typical and largest)");
  verify.add_flag("--find-nan", verifyOptions.findsNaN,
                  "Name the first op that gives a NaN, instead of comparing");
  verify
      .add_option(
          "--reproducer", verifyOptions.reproducer,
          "Save it as NAME.mlir and NAME.npz (default: a temporary name)")
      ->type_name("NAME");

  bool asJSON = false;
  CLI::App &explain = *app.add_subcommand(
      "explain", "Show what becomes of each source line of a program");
  explain
      .add_option("PROGRAM", invocation.source.path,
                  "A program, as for compile")
      ->required();
  explain.add_flag("--json", asJSON, "Print JSON");
  explain
      .add_option(
          "--html", output,
          "Write a page with the partitions and the memory, instead of text")
      ->type_name("FILE");
  addCompileOptions(explain, invocation.source);
  explain.footer("Example: plait explain solver.jaxexport --bound n=1..4096");

  CLI::App &inspect = *app.add_subcommand("inspect", "Describe an executable");
  inspect.add_option("FILE", invocation.source.path, "An executable")
      ->required();
  bool asLua = false;
  CLI::Option *json = inspect.add_flag("--json", asJSON, "Print JSON");
  inspect.add_flag("--lua", asLua, "Print the host program of --host lua")
      ->excludes(json);
  inspect.footer("Example: plait inspect encoder.plait --json");
  app.footer("Example:\n  plait compile encoder.jaxexport --bound batch=1..32 "
             "-o encoder.plait\n  plait run encoder.plait tokens.npy -o "
             "embeddings.npz");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &helpOrVersion) {
    app.exit(helpOrVersion);
    return;
  } catch (const CLI::ParseError &error) {
    fail(WrongUsage, "{0}; see `plait --help`", error.what());
  }

  if (compile) {
    compileCommand(invocation.source, programs, output);
  } else if (run) {
    invocation.inputs = inputsOf(run);
    runCommand(invocation, output);
  } else if (bench) {
    invocation.inputs = inputsOf(bench);
    benchCommand(invocation, benchOptions);
  } else if (verify) {
    invocation.inputs = inputsOf(verify);
    verifyCommand(invocation, verifyOptions);
  } else if (explain) {
    explainCommand(invocation.source, asJSON, output);
  } else if (inspect) {
    inspectCommand(invocation.source.path, asLua    ? Listing::Lua
                                           : asJSON ? Listing::JSON
                                                    : Listing::Text);
  } else {
    fail(WrongUsage,
         "expected a command: compile, run, bench, verify, explain or inspect");
  }
}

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
