#include "Driver/ChooseTargets.h"

#include "Backends/TensorRT/TensorRT.h"
#include "StableHLO/IR/EntryAttributes.h"
#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace plait {

Input inputOf(ModuleOp program) {
  auto stopAtLayer = [](Operation *op) {
    return WalkResult(failure(tensorrt::isLayer(op)));
  };
  return program.walk(stopAtLayer).wasInterrupted() ? Input::TensorRT
                                                    : Input::StableHLO;
}

plan::InputKind inputKindOf(Input input) {
  return input == Input::TensorRT ? plan::InputKind::TensorRT
                                  : plan::InputKind::StableHLO;
}

static plan::BackendOptions backendOptionsOf(const CompileOptions &options) {
  Precision precision = options.tensorrtPrecision;
  return {options.optLevel == OptLevel::O0, options.keepDeviceIR,
          getSpellings(precision)[llvm::to_underlying(precision)],
          llvm::cantFail(parseBytes(options.tensorrtWorkspace))};
}

bool usesTensorRT(const CompileOptions &options) {
  return llvm::find(options.targets, *findTarget(tensorrt::kEntry.name)) <
         llvm::find(options.targets, Target::CPU);
}

std::string backendsFor(const CompileOptions &options) {
  SmallVector<std::string> backends = {"#host.backend"};
  plan::BackendOptions shared = backendOptionsOf(options);
  for (Target target : options.targets) {
    if (target == Target::CPU)
      break;
    backends.push_back(backendOf(target).spell(shared));
  }
  backends.push_back(backendOf(Target::CPU).spell(shared));
  return "[" + llvm::join(backends, ", ") + "]";
}

static SmallVector<Target> targetsNamedBy(ModuleOp program) {
  SmallVector<Target> targets;
  if (auto names = program->getAttrOfType<ArrayAttr>(stablehlo::kTargets))
    for (Attribute name : names)
      if (auto text = dyn_cast<StringAttr>(name))
        if (std::optional<Target> target = findTarget(text))
          targets.push_back(*target);
  return targets;
}

static SmallVector<Target> defaultTargetsOf(ArrayRef<ModuleOp> programs) {
  SmallVector<Target> targets;
  for (ModuleOp program : programs) {
    SmallVector<Target> named = targetsNamedBy(program);
    if (targets.empty())
      targets = named;
    else if (!named.empty() && named != targets)
      emitWarning(program.getLoc())
          << "this program's plan.backends is ignored, since a file has one "
             "list of targets and an earlier program names another";
  }
  if (!targets.empty())
    return targets;
  return {
      llvm::is_contained(llvm::map_range(programs, inputOf), Input::TensorRT)
          ? *findTarget(tensorrt::kEntry.name)
          : Target::CPU};
}

/// Drops the targets that cannot take the program.
static LogicalResult narrowTargets(ModuleOp program, CompileOptions &options) {
  Input input = inputOf(program);
  if (options.input != Input::Any && options.input != input)
    return emitError(program.getLoc())
           << "the program is written in the dialect " << spellingOf(input)
           << ", but this task takes " << spellingOf(options.input.getValue());

  auto accepts = [&](Target target) {
    std::string backend = backendOf(target).spell(backendOptionsOf(options));
    return cast<plan::Backend>(parseAttribute(backend, program.getContext()))
        .accepts(inputKindOf(input));
  };
  SmallVector<Target> taken = llvm::filter_to_vector(options.targets, accepts);
  for (Target target : options.targets)
    if (!llvm::is_contained(taken, target))
      (taken.empty() ? emitError(program.getLoc())
                     : emitWarning(program.getLoc()))
          << "the target " << backendOf(target).name
          << " takes no program in the dialect " << spellingOf(input)
          << (taken.empty() ? "; use --target tensorrt"
                            : ", so the file has no code for it");
  options.targets = taken;
  return failure(taken.empty());
}

LogicalResult chooseTargets(ArrayRef<ModuleOp> programs,
                            CompileOptions &options) {
  if (options.targets.empty())
    options.targets = defaultTargetsOf(programs);
  return success(llvm::all_of(programs, [&](ModuleOp program) {
    return succeeded(narrowTargets(program, options));
  }));
}

} // namespace plait
