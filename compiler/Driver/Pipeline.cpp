// The whole way from StableHLO to an executable, top to bottom. Before it, the
// program is imported; after it, the file is written.

#include "Driver/Pipeline.h"

#include "Backends/CPU/CPU.h"
#include "Backends/TensorRT/TensorRT.h"
#include "Executor/Transforms/Passes.h"
#include "Kernels/Fusion/Passes.h"
#include "Plan/Transforms/Passes.h"
#include "StableHLO/Distribute/Passes.h"
#include "StableHLO/Expand/Passes.h"
#include "StableHLO/Legalize/Passes.h"
#include "StableHLO/Shapes/Passes.h"
#include "StableHLO/Simplify/Passes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace plait {

plan::InputKind inputKindOf(Input input) {
  return input == Input::TensorRT ? plan::InputKind::TensorRT
                                  : plan::InputKind::StableHLO;
}

plan::BackendOptions backendOptionsOf(const CompileOptions &options) {
  Precision precision = options.tensorrtPrecision;
  return {options.optLevel == OptLevel::O0, options.keepDeviceIR,
          getSpellings(precision)[llvm::to_underlying(precision)],
          llvm::cantFail(parseBytes(options.tensorrtWorkspace))};
}

/// Whether it comes before the CPU, after which no target gets anything.
static bool usesTensorRT(const CompileOptions &options) {
  return llvm::find(options.targets, *findTarget(tensorrt::kEntry.name)) <
         llvm::find(options.targets, Target::CPU);
}

/// The backends as an array of attributes, in order of preference. The CPU
/// takes whatever is left, so none after it would get anything.
static std::string backendsFor(const CompileOptions &options) {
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

static void addSizing(OpPassManager &passes, const CompileOptions &options) {
  passes.addPass(executor::createSelectProcessorPass(
      {.cpus = llvm::to_vector(options.cpus),
       .flushSubnormals = options.flushSubnormals}));

  // One function of today's StableHLO, on tensors, as one rank runs it.
  passes.addPass(stablehlo::createInlinePass({.entry = options.entry}));
  passes.addPass(stablehlo::createConvertMixedOpsPass());
  passes.addPass(stablehlo::createNumberRanksPass());
  passes.addPass(stablehlo::createFlattenTuplesPass({options.keepTokens}));
  passes.addPass(stablehlo::createUpgradeLegacyOpsPass());
  passes.addPass(stablehlo::createReplaceCustomCallsPass(
      {llvm::to_vector(options.customCalls),
       usesTensorRT(options) ? tensorrt::kPluginPrefix.str() : ""}));
  passes.addPass(stablehlo::createVerifyInputPass());
  if (!options.weights.empty() || !options.state.empty())
    passes.addPass(executor::createBindArgumentsPass(
        {llvm::to_vector(options.weights), llvm::to_vector(options.state)}));
  passes.addPass(stablehlo::createShardSignaturePass());

  // Every dimension becomes an expression over symbols.
  if (options.input == Input::TensorRT)
    passes.addPass(tensorrt::createInferSizesPass(
        {llvm::to_vector(options.bounds), options.clampSlices}));
  else
    passes.addPass(stablehlo::createInferSizesPass(
        {.bounds = llvm::to_vector(options.bounds)}));
  passes.addPass(stablehlo::createPropagateShardsPass());
  if (!options.specializeFor.empty())
    passes.addPass(stablehlo::createFixSizesPass(
        {llvm::to_vector(options.specializeFor)}));
}

static void addExpansion(OpPassManager &passes, const CompileOptions &options) {
  // Whole families of ops are rewritten in terms of the few that backends know.
  passes.addPass(stablehlo::createExpandQuantizedPass());
  passes.addPass(stablehlo::createExpandChloPass());
  if (usesTensorRT(options))
    passes.addPass(tensorrt::createNamePluginsPass());
  passes.addPass(stablehlo::createExpandCustomCallsPass());
  passes.addPass(stablehlo::createExpandCollectivesPass());
  passes.addPass(stablehlo::createScheduleTransfersPass());
  passes.addPass(stablehlo::createOrderEffectsPass());
  passes.addPass(stablehlo::createExpandCompoundsPass());
  passes.addPass(stablehlo::createExpandRandomPass());
  passes.addPass(stablehlo::createExpandLinearAlgebraPass());
  passes.addPass(stablehlo::createExpandFftPass());
  passes.addPass(stablehlo::createExpandBitsPass());
  passes.addPass(stablehlo::createExpandComplexPass());
  passes.addPass(stablehlo::createVerifySizesPass());
}

static void addFusion(OpPassManager &passes, const CompileOptions &options) {
  // Normal forms, algebra and loops.
  if (options.optLevel != OptLevel::O0 && options.input != Input::TensorRT) {
    passes.addPass(stablehlo::createExpandSmallMatricesPass());
    passes.addPass(stablehlo::createSimplifyPass());
    passes.addPass(stablehlo::createExpandPowersPass());
    passes.addPass(stablehlo::createTransposeInvariantsPass());
    passes.addPass(stablehlo::createApplyRangesPass());
  }
  passes.addPass(stablehlo::createExpandWindowsPass());
  passes.addPass(stablehlo::createExpandBodiesPass());

  // Each op gets a backend, and each cluster becomes a function.
  if (usesTensorRT(options) && options.preferTarget)
    passes.addPass(tensorrt::createClaimControlFlowPass());
  passes.addPass(stablehlo::createControlFlowToSCFPass());
  passes.addPass(plan::createPartitionPass(
      {backendsFor(options), options.preferTarget, options.deviceArrays,
       inputKindOf(options.input)}));
  passes.addPass(plan::createCloseClustersPass());
  passes.addPass(plan::createOutlineClustersPass());
  passes.addPass(plan::createLegalizeClustersPass());

  // Layouts, prepared weights and fusion turn clusters into calls of kernels.
  passes.addPass(plan::createRunBackendsPass({.phase = plan::Phase::Prepare}));
  passes.addNestedPass<ModuleOp>(cpu::createRunPreparePass());
  passes.addPass(plan::createRunBackendsPass({.phase = plan::Phase::Fuse}));
  if (options.optLevel != OptLevel::O0) {
    passes.addPass(cpu::createHoistPackingPass());
    passes.addPass(cpu::createJoinProductsPass());
    passes.addPass(kernels::createOverwriteStatePass());
    passes.addPass(plan::createPruneCallsPass());
  }
  if (options.optLevel == OptLevel::O2)
    passes.addPass(cpu::createChooseLayoutsPass());
}

static void addPlacement(OpPassManager &passes, const CompileOptions &options) {
  // Updates happen in place, and everything else lies in its space's arena.
  passes.addPass(stablehlo::createDropOrderingPass());
  passes.addPass(plan::createInsertTransfersPass());
  if (options.optLevel != OptLevel::O0)
    passes.addPass(plan::createLocalizeLoopsPass());
  if (!options.memoryLimit.empty())
    passes.addPass(plan::createFitMemoryPass(
        {llvm::cantFail(parseBytes(options.memoryLimit))}));
  passes.addPass(plan::createInsertCopiesPass());
  passes.addPass(plan::createAssignBuffersPass());
  if (options.plantFault == executor::kFaultInWeights)
    passes.addPass(executor::createPlantFaultPass({options.plantFault}));
  passes.addPass(executor::createLayOutDataPass());
}

static void addGeneration(OpPassManager &passes,
                          const CompileOptions &options) {
  if (options.specialize)
    passes.addPass(executor::createCarryIRPass());

  // Each kernel becomes loops over vectors.
  passes.addPass(plan::createRunBackendsPass({.phase = plan::Phase::Generate}));
  if (!options.plantFault.empty() &&
      options.plantFault != executor::kFaultInWeights)
    passes.addPass(executor::createPlantFaultPass({options.plantFault}));

  // The host program, and machine code for all of it.
  passes.addPass(executor::createFromPlanPass());
  if (options.optLevel != OptLevel::O0 && !options.keepLaunches &&
      options.host == Host::Native)
    passes.addPass(executor::createInlineLoopsPass());
  if (options.specialize) {
    passes.addPass(executor::createAddDispatchPass({llvm::formatv(
        "opt-level={0}", llvm::to_underlying(options.optLevel.getValue()))}));
    passes.addPass(executor::createFuseCompileExecutePass());
  }
  if (options.host == Host::Lua)
    passes.addPass(executor::createToLuaPass());
  passes.addPass(executor::createSplitFunctionsPass());
  passes.addPass(executor::createToLLVMPass());
  passes.addPass(executor::createCompilePass(
      {.effort = static_cast<int>(options.optLevel.getValue())}));
}

/// In the order of `Stage`.
constexpr std::array kStages = {addSizing, addExpansion, addFusion,
                                addPlacement, addGeneration};

void addStage(OpPassManager &passes, Stage stage,
              const CompileOptions &options) {
  kStages[llvm::to_underlying(stage)](passes, options);
}

LogicalResult buildPipeline(OpPassManager &passes,
                            const CompileOptions &options) {
  for (const auto *bytes : {&options.memoryLimit, &options.tensorrtWorkspace})
    if (!llvm::expectedToOptional(parseBytes(*bytes)))
      return failure();
  for (auto add : kStages)
    add(passes, options);
  return success();
}

LogicalResult buildLayersPipeline(OpPassManager &passes,
                                  const CompileOptions &options) {
  CompileOptions layers;
  layers.copyOptionValuesFrom(options);
  layers.input = Input::TensorRT;
  layers.targets = *findTarget(tensorrt::kEntry.name);
  return buildPipeline(passes, layers);
}

} // namespace plait
