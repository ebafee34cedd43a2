#include "Driver/Verify/Verifier.h"

#include "Driver/ChooseTargets.h"
#include "Driver/CrashGuard.h"
#include "Driver/Diagnostics.h"
#include "Driver/Registration.h"
#include "Driver/Verify/Signatures.h"
#include "StableHLO/IR/Processes.h"
#include "StableHLO/IR/SourceLines.h"
#include "StableHLO/Import/Import.h"

using namespace mlir;

namespace plait::verify {

Verifier::Verifier(llvm::MemoryBufferRef program, const CompileOptions &options)
    : state(std::make_unique<State>()) {
  Levels &levels = state->levels;
  levels.optimized.copyOptionValuesFrom(options);
  levels.plain.optLevel = OptLevel::O0;
  state->context = createContext();
  state->context->getDiagEngine().registerHandler(
      [this](Diagnostic &diagnostic) {
        report += formatDiagnostic(diagnostic);
      });
  plait_verdict verdict = guarded([&]() -> FailureOr<Finding> {
    if (!options.state.empty() || options.specialize ||
        !options.specializeFor.empty() || options.cpus.size() > 1 ||
        StringRef(options.entry).contains(','))
      return emitError(UnknownLoc::get(state->context.get()),
                       "verify takes one function and one processor, and none "
                       "of the options state, specialize and specialize-for");
    if (llvm::Error error = checkValues(options))
      return emitError(UnknownLoc::get(state->context.get()),
                       llvm::toString(std::move(error)));
    state->program = llvm::MemoryBuffer::getMemBufferCopy(
        program.getBuffer(), program.getBufferIdentifier());
    state->sized =
        stablehlo::importProgram(*state->program, state->context.get());
    if (!state->sized || failed(chooseTargets(*state->sized, levels.optimized)))
      return failure();
    if (inputOf(*state->sized) == Input::TensorRT)
      return emitError(state->sized->getLoc(),
                       "verify compares with the CPU, which takes no program "
                       "in the dialect tensorrt");
    levels.launching.copyOptionValuesFrom(levels.optimized);
    levels.launching.keepLaunches = true;
    if (failed(runStage(*state->sized, Stage::Size, levels.optimized)))
      return failure();
    for (Operation &function : state->sized->getOps())
      if (auto ranks = stablehlo::Distribution::of(&function);
          ranks && ranks->needsMPI)
        return emitError(function.getLoc())
               << "verify runs one process, but the program needs "
               << ranks->ranks() << "; export it for a mesh of one device";
    state->comparison = Comparison::create(*state->sized, levels);
    if (!state->comparison)
      return failure();
    return Finding();
  });
  if (verdict != PLAIT_VERDICT_PASSED)
    broken = verdict;
}

Verifier::~Verifier() {
  // Work that crashed may have left anything half done.
  if (broken == PLAIT_VERDICT_BUG)
    std::ignore = state.release();
}

plait_verdict Verifier::guarded(function_ref<FailureOr<Finding>()> work) {
  if (broken)
    return *broken;
  report.clear();
  MLIRContext *context = state->context.get();
  FailureOr<Finding> finding;
  CrashGuard guard;
  guard.shareThreadsWith(*context);
  guard.run([&] { finding = work(); });
  context->disableMultithreading();
  if (guard.lacksMemory()) {
    report += "error: there is not enough memory to verify the program\n";
    std::ignore = state.release();
    return *(broken = PLAIT_VERDICT_REFUSED);
  }
  if (std::optional<std::string> bug = guard.getBug()) {
    report += "error: this is a bug in Plait: " + *bug + "\n";
    return *(broken = PLAIT_VERDICT_BUG);
  }
  if (failed(finding))
    return PLAIT_VERDICT_REFUSED;
  if (finding->kind == Finding::Kind::Nothing ||
      finding->kind == Finding::Kind::Rounding) {
    if (!finding->description.empty())
      report += finding->description + "\n";
    return PLAIT_VERDICT_PASSED;
  }
  emitError(finding->location ? finding->location : UnknownLoc::get(context),
            finding->description);
  return PLAIT_VERDICT_FOUND;
}

FailureOr<Finding> Verifier::search(Search search, ArrayRef<DLTensor> tensors) {
  state->faultyArguments.reset();
  FailureOr<Arrays> arguments = state->comparison->optimized.adopt(tensors);
  if (failed(arguments))
    return failure();
  FailureOr<Finding> finding = (*state->comparison.*search)(*arguments);
  if (succeeded(finding) && finding->kind == Finding::Kind::Fault)
    state->faultyArguments = std::move(*arguments);
  return finding;
}

plait_verdict Verifier::compare(ArrayRef<DLTensor> arguments) {
  return guarded([&] { return search(&Comparison::compare, arguments); });
}

plait_verdict Verifier::findNaN(ArrayRef<DLTensor> arguments) {
  return guarded([&] { return search(&Comparison::findNaN, arguments); });
}

/// Of each stack of locations only the user's line is kept.
static std::string print(ModuleOp module) {
  auto shorten = [](Location location) -> Location {
    FileLineColRange place = stablehlo::findUserLocation(location);
    return place ? Location(place) : UnknownLoc::get(location.getContext());
  };
  module.walk([&](Operation *op) {
    op->setLoc(shorten(op->getLoc()));
    for (Region &region : op->getRegions())
      for (BlockArgument argument : region.getArguments())
        argument.setLoc(UnknownLoc::get(op->getContext()));
  });
  std::string text;
  llvm::raw_string_ostream os(text);
  module.print(os, OpPrintingFlags().enableDebugInfo());
  return text;
}

const Verifier::Reproducer *Verifier::shrink() {
  if (broken || !state->faultyArguments || hasLocalSizes(*state->sized))
    return nullptr;
  plait_verdict verdict = guarded([&]() -> FailureOr<Finding> {
    Example &shrunk = state->shrunk = verify::shrink(
        {state->sized->clone(), *state->faultyArguments}, state->levels);
    auto comparison = Comparison::create(*shrunk.module, state->levels);
    if (!comparison || failed(comparison->optimized.call(shrunk.arguments)))
      return failure();
    state->reproducer = {print(*shrunk.module),
                         comparison->optimized.viewsOf(shrunk.arguments)};
    Block &body = plan::entryOf(*shrunk.module).front();
    if (Operation *last = body.getTerminator()->getPrevNode())
      emitRemark(last->getLoc())
          << "shrunk to " << body.getOperations().size() - 1 << " of "
          << plan::entryOf(*state->sized).front().getOperations().size() - 1
          << " ops, ending in " << last->getName().getStringRef();
    return Finding();
  });
  return verdict == PLAIT_VERDICT_PASSED ? &state->reproducer : nullptr;
}

} // namespace plait::verify
