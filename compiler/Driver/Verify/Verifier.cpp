#include "Driver/Verify/Verifier.h"

#include "Driver/ChooseTargets.h"
#include "Driver/CrashGuard.h"
#include "Driver/Diagnostics.h"
#include "Driver/Registration.h"
#include "Driver/Verify/SizeValues.h"
#include "Plan/IR/Plan.h"
#include "StableHLO/IR/Processes.h"
#include "StableHLO/IR/SourceLines.h"
#include "StableHLO/Import/Import.h"

using namespace mlir;

namespace plait::verify {

static llvm::Error checkOptions(const CompileOptions &options) {
  if (!options.state.empty() || options.specialize ||
      !options.specializeFor.empty() || options.cpus.size() > 1 ||
      StringRef(options.entry).contains(','))
    return llvm::createStringError(
        "verify takes one function and one processor, and none of the options "
        "state, specialize and specialize-for");
  return checkValues(options);
}

LogicalResult Verifier::load(llvm::MemoryBufferRef program) {
  Levels &levels = state->levels;
  state->program = llvm::MemoryBuffer::getMemBufferCopy(
      program.getBuffer(), program.getBufferIdentifier());
  state->sized =
      stablehlo::importProgram(*state->program, state->context.get());
  ModuleOp module = *state->sized;
  if (!module || failed(chooseTargets(module, levels.optimized)))
    return failure();
  if (inputOf(module) == Input::TensorRT)
    return emitError(module.getLoc(),
                     "verify compares with the CPU, which takes no program in "
                     "the dialect tensorrt");
  levels.launching.copyOptionValuesFrom(levels.optimized);
  levels.launching.keepLaunches = true;
  if (failed(runStages(module, Stage::Legalize, Stage::Size, levels.optimized)))
    return failure();
  for (Operation &function : module.getOps())
    if (auto ranks = stablehlo::Distribution::of(&function);
        ranks && ranks->needsMPI)
      return emitError(function.getLoc())
             << "verify runs one process, but the program needs "
             << ranks->ranks() << "; export it for a mesh of one device";
  state->comparison = Comparison::create(module, levels);
  return success(state->comparison != nullptr);
}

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
    if (llvm::Error error = checkOptions(options))
      return emitError(UnknownLoc::get(state->context.get()),
                       llvm::toString(std::move(error)));
    if (failed(load(program)))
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

FailureOr<Arrays> Verifier::startSearch(ArrayRef<DLTensor> tensors) {
  state->faultyArguments.reset();
  return state->comparison->optimized.adopt(tensors);
}

plait_verdict Verifier::compare(ArrayRef<DLTensor> arguments) {
  return guarded([&]() -> FailureOr<Finding> {
    FailureOr<Arrays> copies = startSearch(arguments);
    if (failed(copies))
      return failure();
    FailureOr<Finding> finding = state->comparison->compare(*copies);
    if (succeeded(finding) && finding->kind == Finding::Kind::Fault)
      state->faultyArguments = std::move(*copies);
    return finding;
  });
}

plait_verdict Verifier::findNaN(ArrayRef<DLTensor> arguments) {
  return guarded([&]() -> FailureOr<Finding> {
    FailureOr<Arrays> copies = startSearch(arguments);
    if (failed(copies))
      return failure();
    if (!state->nanFinder)
      state->nanFinder.emplace(state->comparison->getExpanded(),
                               state->levels.plain);
    return state->nanFinder->find(*copies);
  });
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
