// The options of a compilation task. Every interface sets them by the same
// names, and they print and parse as one string. plait/compiler.h describes
// each one to users.

#pragma once

#include "Driver/OptionSet.h"
#include "Driver/Targets.h"

namespace plait {

enum class OptLevel { O0, O1, O2 };
enum class Host { Native, Lua };
enum class Input { Any, StableHLO, TensorRT };
enum class Precision { Exact, TF32, F16, BF16 };

/// How options spell each enumerator, in the order of declaration.
llvm::SmallVector<llvm::StringRef> getSpellings(Target);
llvm::SmallVector<llvm::StringRef> getSpellings(OptLevel);
llvm::SmallVector<llvm::StringRef> getSpellings(Host);
llvm::SmallVector<llvm::StringRef> getSpellings(Input);
llvm::SmallVector<llvm::StringRef> getSpellings(Precision);

/// What decides the executable.
struct CompileOptions : OptionSet<CompileOptions> {
  ListOption<std::string> bounds{*this, "bound",
                                 "NAME=MIN..MAX or NAME=MIN..TYPICAL..MAX"};
  ListOption<Target> targets{*this, "target",
                             "Backends, in order of preference; none means the "
                             "program's, or cpu"};
  Option<bool> preferTarget{
      *this, "prefer-target",
      "The first target gets all that it can run, at any cost"};
  Option<bool> deviceArrays{*this, "device-arrays",
                            "Callers keep arguments and results on the GPU"};
  ListOption<std::string> cpus{*this, "cpu",
                               "Processors; none means this machine"};
  Option<Host> host{*this, "host", "What the program between kernels is",
                    Host::Native};
  Option<std::string> entry{
      *this, "entry", "The functions, with commas between; none means main"};
  ListOption<std::string> weights{*this, "weights",
                                  "Safetensors files to bind by name"};
  ListOption<std::string> state{*this, "state",
                                "Arguments that a session keeps"};
  Option<std::string> memoryLimit{*this, "memory-limit",
                                  "The most scratch, such as 256MiB"};
  Option<bool> specialize{*this, "specialize",
                          "Hot sizes get static code at run time"};
  ListOption<std::string> specializeFor{
      *this, "specialize-for", "NAME=N,...: sizes that get static code now"};
  Option<OptLevel> optLevel{
      *this, "opt-level",
      "0: plain loops; 1: compiles quickly; 2: runs quickly", OptLevel::O2};
  ListOption<std::string> customCalls{
      *this, "custom-call", "The custom calls that will have a handler"};
  Option<bool> flushSubnormals{*this, "flush-subnormals",
                               "Subnormal numbers are taken as zero"};
  Option<Precision> tensorrtPrecision{
      *this, "tensorrt-precision",
      "What TensorRT may round the factors of products to", Precision::Exact};
  Option<std::string> tensorrtWorkspace{
      *this, "tensorrt-workspace",
      "The most memory that one of TensorRT's layers may use"};
  Option<bool> buildEngines{
      *this, "build-engines",
      "The file holds TensorRT's engines for this machine's GPU"};
  Option<bool> clampSlices{
      *this, "force-default-slice-in-bounds",
      "The dynamic starts and sizes of tensorrt.slice are clamped"};
  Option<Input> input{*this, "input", "The dialect that programs must be in",
                      Input::Any};
  Option<bool> keepTokens{*this, "keep-tokens",
                          "Tokens stay in the signature, as empty tensors"};
  Option<bool> keepLaunches{
      *this, "keep-launches",
      "Loops inline no kernel, so that profiles show each"};
  Option<bool> keepDeviceIR{
      *this, "keep-device-ir",
      "A device's code carries its LLVM IR, as a comment"};
  Option<std::string> plantFault{
      *this, "plant-fault",
      "A kernel, a kind of kernel, or weights, to make wrong"};
};

/// What a task reports of its work. None of it changes the executable.
struct DebugOptions : OptionSet<DebugOptions> {
  ListOption<std::string> printIRBefore{*this, "print-ir-before",
                                        "Pass names, or all"};
  ListOption<std::string> printIRAfter{*this, "print-ir-after",
                                       "Pass names, or all"};
  Option<bool> timing{*this, "timing", "Time each pass"};
  Option<std::string> crashReproducer{*this, "crash-reproducer",
                                      "The file to write after a bug in Plait"};
};

struct TaskOptions {
  CompileOptions compile;
  DebugOptions debug;

  /// Sets an option of either kind from a user's text; a list grows.
  llvm::Error set(llvm::StringRef name, llvm::StringRef value);
};

/// Reads a number and a unit, such as 256MiB, 1.5GB or 4096. No text is 0.
llvm::Expected<int64_t>
parseBytes(const CompileOptions::Option<std::string> &option);
/// Refuses an option whose text is malformed.
llvm::Error checkValues(const CompileOptions &options);

/// Each name with its values, from items such as `batch=1`, `8`, `length=16`.
using SizeChoices = std::vector<std::pair<std::string, std::vector<int64_t>>>;
llvm::Expected<SizeChoices> parseSizeChoices(llvm::ArrayRef<std::string> items);

} // namespace plait
