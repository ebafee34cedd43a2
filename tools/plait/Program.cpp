#include "Program.h"

#include "Failure.h"
#include "Files.h"
#include "Job.h"
#include "Terminal.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace plait::tool {

static bool hasExecutableMagic(const MemoryBuffer &file) {
  return file.getBuffer().starts_with("\x89PLAIT");
}

std::string defaultReproducerPath() {
  SmallString<128> path;
  sys::path::system_temp_directory(/*ErasedOnReboot=*/true, path);
  sys::path::append(path,
                    "plait-reproducer-" + Twine(sys::Process::getProcessId()));
  return std::string(path);
}

void refuseToOverwrite(StringRef program, const Source &options,
                       const std::string &output) {
  if (output == "-")
    fail(WrongUsage, "-o needs the name of a file; it cannot be '-'");
  if (sys::fs::equivalent(program, output))
    fail(WrongUsage, "-o {0} would overwrite the program itself", output);
  for (const auto &[option, value] : options.compileOptions)
    if (option == "weights" && sys::fs::equivalent(value, output))
      fail(WrongUsage, "-o {0} would overwrite the weights", output);
}

void loadHandlers(const std::string &library, Source &source) {
  const plait_handler_entry *entry = nullptr;
  check(plait_load_handlers(library.c_str(), &entry));
  for (; entry->name; ++entry)
    source.handlers.emplace_back(entry->name);
}

CompileOptions optionsOf(const Source &source) {
  CompileOptions options(plait_compile_options_create());
  plait_compile_options_set(options.get(), "crash-reproducer",
                            (defaultReproducerPath() + ".mlir").c_str());
  for (const auto &[option, value] : source.compileOptions)
    plait_compile_options_set(options.get(), option.c_str(), value.c_str());
  for (const std::string &name : source.handlers)
    plait_compile_options_set(options.get(), "custom-call", name.c_str());
  return options;
}

static plait_program describe(const MemoryBuffer &program) {
  // A buffer's name ends in a zero.
  const char *name = program.getBufferIdentifier().begin();
  if (hasExecutableMagic(program))
    fail(Refused,
         "{0} is already compiled; this needs its program, which "
         "save_program= writes in Python",
         name);
  return {program.getBufferStart(), program.getBufferSize(), name, nullptr};
}

static Compilation runCompiler(
    const Source &source, StringRef name,
    function_ref<plait_compilation *(plait_compiler *, plait_compile_options *)>
        run) {
  Handle<plait_compiler, plait_compiler_destroy> compiler(
      plait_compiler_create());
  Compilation compilation;
  {
    Progress progress("compiling " + name.str());
    compilation.reset(run(compiler.get(), optionsOf(source).get()));
  }
  const char *diagnostics = plait_compilation_diagnostics(compilation.get());
  plait_compile_status status = plait_compilation_status(compilation.get());
  if (status != PLAIT_COMPILE_OK)
    throw Failure{static_cast<ExitStatus>(status), diagnostics};
  errs() << diagnostics;
  return compilation;
}

Compilation explain(const Source &source, const MemoryBuffer &file) {
  plait_program program = describe(file);
  return runCompiler(source, program.name, [&](auto *compiler, auto *options) {
    return plait_explain(compiler, options, program.data, program.size,
                         program.name);
  });
}

static Executable compileAll(const Source &source,
                             ArrayRef<plait_program> programs) {
  const char *name = programs.front().name;
  plait_compilation *owner =
      runCompiler(source, name, [&](auto *compiler, auto *options) {
        Handle<plait_task, plait_task_destroy> task(
            plait_task_create(compiler, options));
        return plait_task_compile_several(task.get(), programs.data(),
                                          programs.size());
      }).release();
  auto release = [](void *done) {
    plait_compilation_destroy(static_cast<plait_compilation *>(done));
  };
  plait_executable *executable = nullptr;
  check(plait_executable_load_borrowed(
      plait_compilation_data(owner), plait_compilation_size(owner), release,
      owner, name, PLAIT_LOAD_ALLOW_UNSUPPORTED, &executable));
  return Executable(executable);
}

Executable compile(const Source &source, const MemoryBuffer &program) {
  return compileAll(source, describe(program));
}

StringRef pathIn(StringRef program) {
  auto [name, path] = program.split('=');
  return sys::fs::exists(program) || path.empty() || name.contains('/')
             ? program
             : path;
}

Executable compile(const Source &options, ArrayRef<std::string> words) {
  std::vector<std::unique_ptr<MemoryBuffer>> files;
  std::vector<std::string> names(words.size());
  std::vector<plait_program> programs;
  for (auto [word, name] : zip(words, names)) {
    StringRef path = pathIn(word);
    name = StringRef(word).drop_back(path.size()).rtrim('=');
    programs.push_back(describe(*files.emplace_back(readProgram(path.str()))));
    programs.back().function = name.c_str();
  }
  return compileAll(options, programs);
}

static Executable load(const std::string &path, const MemoryBuffer &file) {
  plait_executable *executable = nullptr;
  if (path != "-" && sys::fs::is_regular_file(path))
    check(plait_executable_load(path.c_str(), PLAIT_LOAD_ALLOW_UNSUPPORTED,
                                &executable));
  else
    check(
        plait_executable_load_copy(file.getBufferStart(), file.getBufferSize(),
                                   file.getBufferIdentifier().str().c_str(),
                                   PLAIT_LOAD_ALLOW_UNSUPPORTED, &executable));
  return Executable(executable);
}

/// A SavedModel is a folder. The compiler explains what to do with its graph.
std::unique_ptr<MemoryBuffer> readProgram(const std::string &path) {
  SmallString<128> graph(path);
  sys::path::append(graph, "saved_model.pb");
  return readFile(sys::fs::exists(graph) ? std::string(graph) : path);
}

Executable load(const std::string &path) { return load(path, *readFile(path)); }

Executable loadOrCompile(const Source &source) {
  std::unique_ptr<MemoryBuffer> file = readProgram(source.path);
  // The name tells an executable whose first bytes are damaged.
  if (!hasExecutableMagic(*file) && !source.path.ends_with(".plait"))
    return compile(source, *file);
  std::vector<const char *> weights;
  for (const auto &[option, value] : source.compileOptions) {
    if (option == "weights")
      weights.push_back(value.c_str());
    else if (option != "entry")
      fail(WrongUsage, "--{0} is a compile option, but {1} is already compiled",
           option, file->getBufferIdentifier());
  }
  Executable executable = load(source.path, *file);
  if (weights.empty())
    return executable;
  plait_weights *opened = nullptr;
  check(plait_weights_open(weights.data(), weights.size(), &opened));
  Weights owner(opened);
  int rank = 0;
  if (const plait_function_info &function = functionOf(executable, source);
      function.mesh && function.mesh->needs_mpi)
    rank = Job(createSession(executable, 1).get(), function).rank();
  plait_executable *bound = nullptr;
  check(plait_executable_bind_shards(executable.get(), opened, rank, &bound));
  return Executable(bound);
}

const plait_function_info &functionOf(const Executable &executable,
                                      const Source &source) {
  std::string name;
  for (const auto &[option, value] : source.compileOptions)
    if (option == "entry")
      name = StringRef(value).split(',').first.trim();
  const plait_function_info *function = nullptr;
  check(plait_executable_find_function(
      executable.get(), name.empty() ? nullptr : name.c_str(), &function));
  return *function;
}

Session createSession(const Executable &executable, int threads) {
  plait_session *created = nullptr;
  check(plait_session_create(executable.get(), &created));
  Session session(created);
  if (const char *fallback = describe(executable).fallback)
    errs() << "warning: " << fallback << "\n";
  check(plait_session_set_threads(created, threads));
  return session;
}

} // namespace plait::tool
