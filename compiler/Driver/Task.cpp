#include "Driver/Task.h"

#include "Driver/ChooseTargets.h"
#include "Driver/CrashGuard.h"
#include "Driver/Engines.h"
#include "Driver/Registration.h"
#include "StableHLO/Import/Import.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Support/Timing.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace plait {
namespace {

constexpr llvm::StringLiteral kAllPasses = "all";

/// Verifies the IR after each pass, in place of the pass manager, for which a
/// pass that breaks the IR and one that refuses the program fail alike.
class BugDetector : public PassInstrumentation {
public:
  explicit BugDetector(CrashGuard &guard) : guard(guard) {}

  void runBeforePass(Pass *pass, Operation *) override {
    if (guard.hasGivenUp())
      signalPassFailure(pass);
  }

  void runAfterPass(Pass *pass, Operation *op) override {
    // A pass without a name only runs nested passes, each verified already.
    if (!pass->getArgument().empty() && failed(verify(op)))
      guard.reportBug(
          llvm::formatv("pass '{0}' left invalid IR", pass->getArgument()));
  }

private:
  CrashGuard &guard;
};

} // namespace

static llvm::Error
checkPassNames(const DebugOptions::ListOption<std::string> &names) {
  for (StringRef name : names)
    if (name != kAllPasses && !PassInfo::lookup(name))
      return llvm::createStringError(llvm::formatv(
          "option '{0}' names '{1}', which is not a pass; plait-opt --help "
          "lists them",
          names.ArgStr, name));
  return llvm::Error::success();
}

Task::Task(const TaskDefinition &definition, const TaskOptions &given)
    : definition(definition) {
  options.copyOptionValuesFrom(given.compile);
  debug.copyOptionValuesFrom(given.debug);
}

llvm::Expected<std::unique_ptr<Task>>
Task::create(const TaskDefinition &definition, const TaskOptions &options) {
  if (llvm::Error error = checkValues(options.compile))
    return error;
  if (llvm::Error error = checkPassNames(options.debug.printIRBefore))
    return error;
  if (llvm::Error error = checkPassNames(options.debug.printIRAfter))
    return error;
  return std::unique_ptr<Task>(new Task(definition, options));
}

Compilation Task::run(ArrayRef<Program> programs) const {
  Compilation result;
  if (programs.empty()) {
    result.add({"error", "there is no program to compile"});
    return result;
  }
  Work work;
  work.options.copyOptionValuesFrom(options);
  CrashGuard guard;
  guard.run([&] { compile(programs, guard, work, result); });

  if (guard.lacksMemory()) {
    result.output = nullptr;
    result.add({"error", "there is not enough memory to compile the program"});
  } else if (std::optional<std::string> bug = guard.getBug()) {
    result.status = Compilation::Status::Bug;
    result.output = nullptr;
    result.add({"error", "this is a bug in Plait: " + *bug});
    if (!debug.crashReproducer.empty())
      result.add({"note", writeReproducer(work)});
  } else if (result.output) {
    result.status = Compilation::Status::Ok;
  }
  return result;
}

void Task::compile(ArrayRef<Program> programs, CrashGuard &guard, Work &work,
                   Compilation &result) const {
  std::unique_ptr<MLIRContext> context = createContext();
  // Threads would print the IR in a different order each time.
  if (!printsIR())
    guard.shareThreadsWith(*context);

  bool explained = false;
  context->getDiagEngine().registerHandler([&](Diagnostic &diagnostic) {
    // Each unit of a program would repeat its warnings.
    if (diagnostic.getSeverity() == DiagnosticSeverity::Warning &&
        StringRef(result.diagnostics).contains(formatDiagnostic(diagnostic)))
      return;
    for (Message &message : messagesOf(diagnostic))
      result.add(std::move(message));
    explained |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
  });

  DefaultTimingManager timers;
  timers.setEnabled(debug.timing);
  TimingScope timing = timers.getRootScope();

  auto runPipeline = [&](ModuleOp module, const CompileOptions &chosen) {
    work.options.copyOptionValuesFrom(chosen);
    auto passes = PassManager::on<ModuleOp>(context.get(),
                                            OpPassManager::Nesting::Implicit);
    passes.enableVerifier(false);
    passes.addInstrumentation(std::make_unique<BugDetector>(guard));
    if (printsIR())
      enableIRPrinting(passes);
    passes.enableTiming(timing);
    definition.buildPipeline(passes, chosen);
    return success(succeeded(passes.run(module)) && !guard.hasGivenUp());
  };
  result.output = build(programs, *context, work, timing, runPipeline);
  if (!result.output && !explained)
    guard.reportBug("compiling failed without an error");
}

std::unique_ptr<llvm::WritableMemoryBuffer>
Task::build(ArrayRef<Program> programs, MLIRContext &context, Work &work,
            TimingScope &timing, Units::Compile runPipeline) const {
  std::vector<OwningOpRef<ModuleOp>> modules;
  for (const Program &program : programs) {
    work.program = program.bytes;
    TimingScope importing = timing.nest("Import");
    if (!modules.emplace_back(
            stablehlo::importProgram(program.bytes, &context)))
      return nullptr;
  }
  CompileOptions chosen;
  chosen.copyOptionValuesFrom(options);
  if (failed(chooseTargets(
          llvm::map_to_vector(modules, [](auto &owned) { return *owned; }),
          chosen)))
    return nullptr;

  Units units(chosen, programs.size());
  for (auto [program, module] : llvm::zip(programs, modules)) {
    work.program = program.bytes;
    if (failed(units.add(std::move(module), program.function, runPipeline)))
      return nullptr;
  }
  if (failed(units.checkOptions()))
    return nullptr;

  TimingScope writing = timing.nest("Write");
  auto file = definition.write(units.get());
  if (!file || !options.buildEngines || !definition.isExecutable)
    return file;
  return succeeded(addEngines(units.get(), *file))
             ? definition.write(units.get())
             : nullptr;
}

bool Task::printsIR() const {
  return !debug.printIRBefore.empty() || !debug.printIRAfter.empty();
}

void Task::enableIRPrinting(PassManager &passes) const {
  auto isAmong = [](ArrayRef<std::string> names) {
    return [names](Pass *pass, Operation *) {
      return llvm::is_contained(names, kAllPasses) ||
             llvm::is_contained(names, pass->getArgument());
    };
  };
  passes.enableIRPrinting(
      isAmong(debug.printIRBefore), isAmong(debug.printIRAfter),
      /*printModuleScope=*/false, /*printAfterOnlyOnChange=*/false,
      /*printAfterOnlyOnFailure=*/false, llvm::errs(),
      OpPrintingFlags().elideLargeElementsAttrs().elideLargeResourceString());
}

// The program is imported again, so a run without a bug pays nothing for this.
std::string Task::writeReproducer(const Work &work) const {
  const std::string &path = debug.crashReproducer;
  std::string outcome = "the program itself reproduces this";
  CrashGuard().run([&] {
    std::unique_ptr<MLIRContext> context = createContext();
    context->getDiagEngine().registerHandler([](Diagnostic &) {});
    OwningOpRef<ModuleOp> module =
        stablehlo::importProgram(work.program, context.get());
    OpPassManager passes(ModuleOp::getOperationName(),
                         OpPassManager::Nesting::Implicit);
    if (!module)
      return;
    definition.buildPipeline(passes, work.options);
    makeReproducer(passes.getOpAnchorName(), passes.getPasses(), *module, path,
                   /*disableThreads=*/true, /*verifyPasses=*/true);
    outcome = llvm::sys::fs::exists(path)
                  ? "to reproduce it: plait-opt --run-reproducer " + path
                  : "cannot write the reproducer to " + path;
  });
  return outcome;
}

} // namespace plait
