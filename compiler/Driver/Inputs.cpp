#include "Driver/Inputs.h"

#include "Backends/TensorRT/TensorRT.h"
#include "Driver/Pipeline.h"
#include "StableHLO/Import/Import.h"
#include "mlir/AsmParser/AsmParser.h"

using namespace mlir;

namespace plait {

static SmallVector<Target> defaultTargetsOf(ModuleOp program, Input kind) {
  SmallVector<Target> targets;
  if (auto names = program->getAttrOfType<ArrayAttr>(stablehlo::kTargets))
    for (Attribute name : names)
      if (auto text = dyn_cast<StringAttr>(name))
        if (std::optional<Target> target = findTarget(text))
          targets.push_back(*target);
  if (targets.empty())
    targets.push_back(kind == Input::TensorRT
                          ? *findTarget(tensorrt::kEntry.name)
                          : Target::CPU);
  return targets;
}

LogicalResult adaptTo(ModuleOp program, CompileOptions &options) {
  bool hasLayers = program
                       .walk([](Operation *op) {
                         return WalkResult(failure(tensorrt::isLayer(op)));
                       })
                       .wasInterrupted();
  Input kind = hasLayers ? Input::TensorRT : Input::StableHLO;
  auto spell = [](Input input) {
    return getSpellings(input)[llvm::to_underlying(input)];
  };
  if (options.input != Input::Any && options.input != kind)
    return emitError(program.getLoc())
           << "the program is written in the dialect " << spell(kind)
           << ", but this task takes " << spell(options.input);
  options.input = kind;

  SmallVector<Target> wanted(options.targets.begin(), options.targets.end());
  if (wanted.empty())
    wanted = defaultTargetsOf(program, kind);
  auto accepts = [&](Target target) {
    std::string backend = backendOf(target).spell(backendOptionsOf(options));
    return cast<plan::Backend>(parseAttribute(backend, program.getContext()))
        .accepts(inputKindOf(options));
  };
  SmallVector<Target> taken = llvm::filter_to_vector(wanted, accepts);
  for (Target target : wanted)
    if (!llvm::is_contained(taken, target))
      (taken.empty() ? emitError(program.getLoc())
                     : emitWarning(program.getLoc()))
          << "the target " << backendOf(target).name
          << " takes no program in the dialect " << spell(kind)
          << (taken.empty() ? "; use --target tensorrt"
                            : ", so the file has no code for it");
  options.targets = taken;
  return failure(taken.empty());
}

} // namespace plait
