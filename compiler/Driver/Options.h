// The options of a compilation task. Every interface sets them by the same
// names, and they print and parse as one string.

#pragma once

#include "Driver/Targets.h"
#include "mlir/Pass/PassOptions.h"
#include "llvm/Support/Error.h"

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

/// Parses and prints an enum by its spellings. `llvm::cl::values` would not do:
/// a ListOption parses elements with a second parser, which never gets them.
template <typename Enum>
struct EnumParser : llvm::cl::parser<Enum> {
  using llvm::cl::parser<Enum>::parser;

  void initialize() {
    for (auto [index, name] : llvm::enumerate(getSpellings(Enum())))
      this->addLiteralOption(name, static_cast<Enum>(index), "");
  }
  static void print(llvm::raw_ostream &os, Enum value) {
    os << getSpellings(value)[static_cast<size_t>(value)];
  }
};

/// What decides the executable.
struct CompileOptions : mlir::PassPipelineOptions<CompileOptions> {
  ListOption<std::string> bounds{
      *this, "bound",
      llvm::cl::desc("NAME=MIN..MAX or NAME=MIN..TYPICAL..MAX")};
  ListOption<Target, EnumParser<Target>> targets{
      *this, "target",
      llvm::cl::desc("Backends, in order of preference; none means the "
                     "program's, or cpu")};
  Option<Input, EnumParser<Input>> input{
      *this, "input", llvm::cl::desc("The dialect that programs must be in"),
      llvm::cl::init(Input::Any)};
  Option<bool> preferTarget{
      *this, "prefer-target",
      llvm::cl::desc("The first target gets all that it can run, at any cost")};
  Option<bool> deviceArrays{
      *this, "device-arrays",
      llvm::cl::desc("Callers keep arguments and results on the GPU")};
  ListOption<std::string> cpus{
      *this, "cpu", llvm::cl::desc("Processors; none means this machine")};
  Option<Host, EnumParser<Host>> host{
      *this, "host", llvm::cl::desc("What the program between kernels is"),
      llvm::cl::init(Host::Native)};
  Option<std::string> entry{
      *this, "entry",
      llvm::cl::desc("The functions, with commas between; none means main")};
  ListOption<std::string> weights{
      *this, "weights", llvm::cl::desc("Safetensors files to bind by name")};
  ListOption<std::string> state{
      *this, "state", llvm::cl::desc("Arguments that a session keeps")};
  Option<std::string> memoryLimit{
      *this, "memory-limit",
      llvm::cl::desc("The most scratch, such as 256MiB")};
  Option<bool> specialize{
      *this, "specialize",
      llvm::cl::desc("Hot sizes get static code at run time")};
  ListOption<std::string> specializeFor{
      *this, "specialize-for",
      llvm::cl::desc("NAME=N,...: sizes that get static code now")};
  Option<OptLevel, EnumParser<OptLevel>> optLevel{
      *this, "opt-level",
      llvm::cl::desc("0: plain loops; 1: compiles quickly; 2: runs quickly"),
      llvm::cl::init(OptLevel::O2)};
  ListOption<std::string> customCalls{
      *this, "custom-call",
      llvm::cl::desc("The custom calls that will have a handler")};
  Option<bool> flushSubnormals{
      *this, "flush-subnormals",
      llvm::cl::desc("Subnormal numbers are taken as zero")};
  Option<Precision, EnumParser<Precision>> tensorrtPrecision{
      *this, "tensorrt-precision",
      llvm::cl::desc("What TensorRT may round the factors of products to"),
      llvm::cl::init(Precision::Exact)};
  Option<std::string> tensorrtWorkspace{
      *this, "tensorrt-workspace",
      llvm::cl::desc("The most memory that one of TensorRT's layers may use")};
  Option<bool> buildEngines{
      *this, "build-engines",
      llvm::cl::desc(
          "The file holds TensorRT's engines for this machine's GPU")};
  Option<bool> clampSlices{
      *this, "force-default-slice-in-bounds",
      llvm::cl::desc(
          "The dynamic starts and sizes of tensorrt.slice are clamped")};
  Option<bool> keepTokens{
      *this, "keep-tokens",
      llvm::cl::desc("Tokens stay in the signature, as empty tensors")};
  Option<bool> keepLaunches{
      *this, "keep-launches",
      llvm::cl::desc("Loops inline no kernel, so that profiles show each")};
  Option<bool> keepDeviceIR{
      *this, "keep-device-ir",
      llvm::cl::desc("A device's code carries its LLVM IR, as a comment")};
  Option<std::string> plantFault{
      *this, "plant-fault",
      llvm::cl::desc("A kernel, a kind of kernel, or weights, to make wrong")};
};

/// What a task reports of its work. None of it changes the executable.
struct DebugOptions : mlir::PassPipelineOptions<DebugOptions> {
  ListOption<std::string> printIRBefore{*this, "print-ir-before",
                                        llvm::cl::desc("Pass names, or all")};
  ListOption<std::string> printIRAfter{*this, "print-ir-after",
                                       llvm::cl::desc("Pass names, or all")};
  Option<bool> timing{*this, "timing", llvm::cl::desc("Time each pass"),
                      llvm::cl::init(false)};
  Option<std::string> crashReproducer{
      *this, "crash-reproducer",
      llvm::cl::desc("The file to write after a bug in Plait")};
};

struct TaskOptions {
  CompileOptions compile;
  DebugOptions debug;

  /// Sets an option of either kind from a user's text; a list grows. Unlike
  /// `parseFromString`, this takes the value literally and prints nothing.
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

/// The text that `parseFromString` and plait-opt read back.
std::string toString(const mlir::detail::PassOptions &options);

} // namespace plait
