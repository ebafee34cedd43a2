// From a path on the command line to an executable and a session.

#pragma once

#include "Handles.h"
#include "llvm/Support/MemoryBuffer.h"

#include <memory>
#include <string>
#include <vector>

namespace plait::tool {

/// An executable file or a program, and how to compile the latter.
struct Source {
  std::string path;
  /// By the names of plait_compile_options_set.
  std::vector<std::pair<std::string, std::string>> compileOptions;
  /// The custom calls for which libraries have brought handlers.
  std::vector<std::string> handlers;
};

/// What `run`, `bench` and `verify` share.
struct Invocation {
  Source source;
  std::vector<std::string> inputs;
  bool converts = false;
  /// Zero for the default.
  int threads = 0;
};

/// The path of a word that is PATH or NAME=PATH.
llvm::StringRef pathIn(llvm::StringRef program);

/// As readFile, but it also takes the folder of a SavedModel.
std::unique_ptr<llvm::MemoryBuffer> readProgram(const std::string &path);

/// Fails if `output` is the program, its weights, or no file.
void refuseToOverwrite(llvm::StringRef program, const Source &options,
                       const std::string &output);

void loadHandlers(const std::string &library, Source &source);
CompileOptions optionsOf(const Source &source);

/// In the temporary folder, and without an extension.
std::string defaultReproducerPath();

/// Prints the compiler's warnings.
Compilation explain(const Source &source, const llvm::MemoryBuffer &program);

// An executable that cannot run here is refused only by createSession.
Executable compile(const Source &source, const llvm::MemoryBuffer &program);
/// Each of `programs` is PATH, or NAME=PATH to name its function.
Executable compile(const Source &options, llvm::ArrayRef<std::string> programs);
Executable load(const std::string &path);
Executable loadOrCompile(const Source &source);

/// Zero threads mean the default.
Session createSession(const Executable &executable, int threads);

inline const plait_executable_info &describe(const Executable &executable) {
  return *plait_executable_describe(executable.get());
}

/// The first that `--entry` names, or else the main one.
const plait_function_info &functionOf(const Executable &executable,
                                      const Source &source);

} // namespace plait::tool
