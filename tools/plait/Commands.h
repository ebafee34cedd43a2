// The subcommands. Each throws a Failure if it does not succeed.

#pragma once

#include "Program.h"

namespace plait::tool {

struct BenchOptions {
  /// Each is "NAME=N".
  std::vector<std::string> sizes;
  double seconds = 1;
  size_t kernelsShown = 20;
  std::string tracePath;
};

struct VerifyOptions {
  /// Each is "NAME=N".
  std::vector<std::string> sizes;
  bool findsNaN = false;
  /// The path of the reproducer's files, without their extensions.
  std::string reproducer = defaultReproducerPath();
};

void compileCommand(const Source &options,
                    const std::vector<std::string> &programs,
                    const std::string &output);
/// Prints the results if `output` is empty.
void runCommand(const Invocation &invocation, const std::string &output);
void benchCommand(const Invocation &invocation, const BenchOptions &options);
void verifyCommand(const Invocation &invocation, const VerifyOptions &options);
/// Also writes a page, unless `htmlPath` is empty.
void explainCommand(const Source &source, bool asJSON,
                    const std::string &htmlPath);
enum class Listing : uint8_t { Text, JSON, Lua };
void inspectCommand(const std::string &path, Listing listing);

/// Such as "weights 86 MiB, scratch at most 151 MiB, 23 kernels for x86-64-v4".
std::string summarize(const plait_executable_info &info);

} // namespace plait::tool
