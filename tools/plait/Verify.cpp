#include "ArrayFiles.h"
#include "Commands.h"
#include "Failure.h"
#include "Invent.h"
#include "Terminal.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace plait::tool {

/// Each is "NAME=N".
using Sizes = std::vector<std::string>;

/// The smallest, the typical and the largest, where they differ.
static std::vector<Sizes> sizesToTry(const plait_function_info &function,
                                     const Sizes &fixed) {
  std::vector<Sizes> all(3, fixed);
  for (const auto *symbol : ArrayRef(function.symbols, function.symbol_count)) {
    if (any_of(fixed, [&](StringRef request) {
          return request.rsplit('=').first.trim() == symbol->name;
        }))
      continue;
    // Odd, so that it leaves a remainder in each loop over vectors.
    int64_t largest =
        symbol->max >= INT32_MAX ? 2 * symbol->typical + 1 : symbol->max;
    int64_t smallest = symbol->min <= INT32_MIN ? -largest : symbol->min;
    for (auto [sizes, size] :
         zip_equal(all, std::array{smallest, symbol->typical, largest}))
      sizes.push_back(formatv("{0}={1}", symbol->name, size));
  }
  all.erase(unique(all), all.end());
  return all;
}

/// Returns notes for the user.
static std::string saveReproducer(plait_verifier *verifier,
                                  const Source &source,
                                  const std::string &stem) {
  const DLTensor *tensors = nullptr;
  size_t count = 0;
  const char *program = nullptr;
  {
    Progress progress("shrinking " + source.path);
    program = plait_verifier_shrink(verifier, &tensors, &count);
  }
  std::string notes = plait_verifier_report(verifier);
  if (!program)
    return notes;

  std::vector<NamedArray> inputs;
  for (auto [number, tensor] : enumerate(ArrayRef(tensors, count)))
    inputs.push_back({formatv("arg{0}", number), Array(tensor)});
  Error error = writeToOutput(stem + ".mlir", [&](raw_ostream &os) {
    os << program;
    return Error::success();
  });
  if (error)
    return notes + "note: cannot write " + toString(std::move(error)) + "\n";
  notes += "note: to reproduce it: plait verify " + stem + ".mlir";
  if (!inputs.empty()) {
    writeNpz(stem + ".npz", inputs);
    notes += " " + stem + ".npz";
  }
  // The reproducer has one function, and declares its own bounds.
  for (const auto &[name, value] : source.compileOptions)
    if (!is_contained<StringRef>({"bound", "entry", "timing", "weights"}, name))
      notes += " --" + name + (value == "true" ? "" : " " + value);
  return notes + "\n";
}

static void refuseToOverwrite(const Invocation &invocation,
                              const std::string &stem) {
  std::vector<std::string> given = invocation.inputs;
  given.push_back(invocation.source.path);
  for (const std::string &path : given)
    if (sys::fs::equivalent(path, stem + ".mlir") ||
        sys::fs::equivalent(path, stem + ".npz"))
      fail(WrongUsage, "--reproducer {0} would overwrite {1}", stem, path);
}

void verifyCommand(const Invocation &invocation, const VerifyOptions &options) {
  const Source &source = invocation.source;
  refuseToOverwrite(invocation, options.reproducer);
  // The verifier's sessions are its own, and take the default.
  if (invocation.threads)
    setenv("PLAIT_THREADS", itostr(invocation.threads).c_str(), 1);
  std::unique_ptr<MemoryBuffer> program = readProgram(source.path);
  Executable executable = compile(source, *program);
  Session session = createSession(executable, invocation.threads);
  const plait_function_info &function = functionOf(executable, source);
  Handle<plait_verifier, plait_verifier_destroy> verifier(plait_verifier_create(
      optionsOf(source).get(), program->getBufferStart(),
      program->getBufferSize(), program->getBufferIdentifier().str().c_str()));

  std::vector<Sizes> allSizes = invocation.inputs.empty()
                                    ? sizesToTry(function, options.sizes)
                                    : std::vector(1, options.sizes);
  std::string lines;
  size_t refused = 0;
  for (const Sizes &sizes : allSizes) {
    std::string label = sizes.empty() ? function.name : join(sizes, ", ");
    std::vector<Array> arguments;
    try {
      arguments = inventMissing(
          readInputs(invocation.inputs, function, invocation.converts), sizes,
          Integers::Varied, session.get(), function);
    } catch (const Failure &failure) {
      // The program's constraints may rule out a corner of its bounds.
      if (++refused == allSizes.size())
        throw;
      lines += label +
               ": skipped:" + StringRef(failure.report).split(':').second.str();
      continue;
    }

    plait_verdict verdict = PLAIT_VERDICT_PASSED;
    {
      Progress progress("verifying " + label);
      verdict =
          (options.findsNaN ? plait_verifier_find_nan : plait_verifier_compare)(
              verifier.get(), viewsOf(arguments).data(), arguments.size());
    }
    std::string report = plait_verifier_report(verifier.get());
    if (verdict == PLAIT_VERDICT_PASSED) {
      lines += label + ": " + report;
      continue;
    }
    // Shrinking takes a while, so this is not held back for it.
    errs() << report;
    if (!sizes.empty())
      errs() << "note: at " << label << "\n";
    bool isFault = verdict == PLAIT_VERDICT_FOUND && !options.findsNaN;
    throw Failure{
        verdict == PLAIT_VERDICT_BUG ? Bug : Refused,
        isFault ? saveReproducer(verifier.get(), source, options.reproducer)
                : ""};
  }
  outs() << lines;
}

} // namespace plait::tool
