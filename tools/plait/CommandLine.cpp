#include "CommandLine.h"

#include "ArrayText.h"
#include "Commands.h"
#include "Failure.h"

#include <CLI/CLI.hpp>

namespace plait::tool {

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

namespace {
/// Where the options of whichever subcommand it is are stored.
struct Settings {
  Invocation invocation;
  std::vector<std::string> programs;
  std::string output;
  BenchOptions bench;
  VerifyOptions verify;
  bool asJSON = false, asLua = false;
};
} // namespace

static void addCompile(CLI::App &app, Settings &settings) {
  CLI::App &compile =
      *app.add_subcommand("compile", "Compile programs into one file");
  compile
      .add_option("PROGRAM", settings.programs,
                  "StableHLO text, portable VHLO or a serialized jax.export; - "
                  "is standard input; NAME=PROGRAM names its function")
      ->required();
  compile.add_option("-o,--output", settings.output, "The executable to write")
      ->type_name("FILE")
      ->required();
  addCompileOptions(compile, settings.invocation.source);
  compile.footer("Example: plait compile encoder.jaxexport --bound batch=1..32 "
                 "-o encoder.plait");
  compile.callback([&] {
    compileCommand(settings.invocation.source, settings.programs,
                   settings.output);
  });
}

static void addRun(CLI::App &app, Settings &settings) {
  CLI::App &run = *app.add_subcommand("run", "Run an executable on inputs");
  addInvocationOptions(run, settings.invocation,
                       "plait run encoder.plait tokens.npy -o out.npz");
  run.add_option("-o,--output", settings.output,
                 "Save the results as result0, result1, ... instead of "
                 "printing them")
      ->type_name("OUT.npz");
  run.callback([&] {
    settings.invocation.inputs = inputsOf(run);
    runCommand(settings.invocation, settings.output);
  });
}

static void addBench(CLI::App &app, Settings &settings) {
  CLI::App &bench = *app.add_subcommand(
      "bench", "Time an executable and its kernels; invents missing inputs");
  addInvocationOptions(bench, settings.invocation,
                       "plait bench encoder.plait --size batch=8");
  addSizeOption(bench, settings.bench.sizes,
                "A symbol's value in invented inputs (default: typical)");
  bench
      .add_option("--seconds", settings.bench.seconds,
                  "How long to time calls (default: 1)")
      ->check(CLI::Range(0.0, 86400.0));
  bench.add_option(
      "--top", settings.bench.kernelsShown,
      "How many of the slowest kernels and lines to list (default: 20)");
  bench
      .add_option("--trace", settings.bench.tracePath,
                  "Write one call's kernels as a trace for Perfetto")
      ->type_name("FILE");
  bench.callback([&] {
    settings.invocation.inputs = inputsOf(bench);
    benchCommand(settings.invocation, settings.bench);
  });
}

static void addVerify(CLI::App &app, Settings &settings) {
  CLI::App &verify = *app.add_subcommand(
      "verify", "Compare a program's code with unoptimized code");
  addInvocationOptions(verify, settings.invocation,
                       "plait verify encoder.jaxexport --bound batch=1..32");
  verify.get_option("FILE")->description("A program, as for compile");
  addSizeOption(
      verify, settings.verify.sizes,
      "A symbol's value (default: its smallest, typical and largest)");
  verify.add_flag("--find-nan", settings.verify.findsNaN,
                  "Name the first op that gives a NaN, instead of comparing");
  verify
      .add_option(
          "--reproducer", settings.verify.reproducer,
          "Save it as NAME.mlir and NAME.npz (default: a temporary name)")
      ->type_name("NAME");
  verify.callback([&] {
    settings.invocation.inputs = inputsOf(verify);
    verifyCommand(settings.invocation, settings.verify);
  });
}

static void addExplain(CLI::App &app, Settings &settings) {
  CLI::App &explain = *app.add_subcommand(
      "explain", "Show what becomes of each source line of a program");
  explain
      .add_option("PROGRAM", settings.invocation.source.path,
                  "A program, as for compile")
      ->required();
  explain.add_flag("--json", settings.asJSON, "Print JSON");
  explain
      .add_option(
          "--html", settings.output,
          "Write a page with the partitions and the memory, instead of text")
      ->type_name("FILE");
  addCompileOptions(explain, settings.invocation.source);
  explain.footer("Example: plait explain solver.jaxexport --bound n=1..4096");
  explain.callback([&] {
    explainCommand(settings.invocation.source, settings.asJSON,
                   settings.output);
  });
}

static void addInspect(CLI::App &app, Settings &settings) {
  CLI::App &inspect = *app.add_subcommand("inspect", "Describe an executable");
  inspect.add_option("FILE", settings.invocation.source.path, "An executable")
      ->required();
  CLI::Option *json = inspect.add_flag("--json", settings.asJSON, "Print JSON");
  inspect
      .add_flag("--lua", settings.asLua, "Print the host program of --host lua")
      ->excludes(json);
  inspect.footer("Example: plait inspect encoder.plait --json");
  inspect.callback([&] {
    inspectCommand(settings.invocation.source.path,
                   settings.asLua    ? Listing::Lua
                   : settings.asJSON ? Listing::JSON
                                     : Listing::Text);
  });
}

void runCommandLine(int argc, char **argv) {
  CLI::App app("Compiles StableHLO programs once, and runs them at any size in "
               "a range.",
               "plait");
  app.set_version_flag("--version", std::string("plait ") + plait_version());
  app.require_subcommand(0, 1);
  app.footer("Example:\n  plait compile encoder.jaxexport --bound batch=1..32 "
             "-o encoder.plait\n  plait run encoder.plait tokens.npy -o "
             "embeddings.npz");
  Settings settings;
  for (auto add :
       {addCompile, addRun, addBench, addVerify, addExplain, addInspect})
    add(app, settings);

  try {
    // Once all words are accepted, this calls the subcommand.
    app.parse(argc, argv);
  } catch (const CLI::Success &helpOrVersion) {
    app.exit(helpOrVersion);
    return;
  } catch (const CLI::ParseError &error) {
    fail(WrongUsage, "{0}; see `plait --help`", error.what());
  }
  if (app.get_subcommands().empty())
    fail(WrongUsage,
         "expected a command: compile, run, bench, verify, explain or inspect");
}

} // namespace plait::tool
