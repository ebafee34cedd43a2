// The whole way from StableHLO to an executable, top to bottom. Before it, the
// program is imported; after it, the file is written. Each
// `plan-run-backends` runs what the backends list for that phase, in
// `addPasses` of Backends/CPU/CPU.cpp and its siblings.

#include "Driver/Pipeline.h"

#include "Backends/CPU/CPU.h"
#include "Backends/TensorRT/TensorRT.h"
#include "Driver/ChooseTargets.h"
#include "Executor/Transforms/Passes.h"
#include "Kernels/Transforms/Passes.h"
#include "Plan/Transforms/Passes.h"
#include "StableHLO/Distribute/Passes.h"
#include "StableHLO/Expand/Passes.h"
#include "StableHLO/Legalize/Passes.h"
#include "StableHLO/Shapes/Passes.h"
#include "StableHLO/Simplify/Passes.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;

namespace plait {

/// One function of today's StableHLO, on tensors, as one rank runs it.
static void legalize(OpPassManager &passes, const CompileOptions &options) {
  passes.addPass(executor::createSelectProcessorPass(
      {.cpus = llvm::to_vector(options.cpus),
       .flushSubnormals = options.flushSubnormals}));
  passes.addPass(stablehlo::createInlinePass({.entry = options.entry}));
  passes.addPass(stablehlo::createConvertMixedOpsPass());
  passes.addPass(stablehlo::createNumberRanksPass());
  passes.addPass(stablehlo::createFlattenTuplesPass({options.keepTokens}));
  passes.addPass(stablehlo::createUpgradeLegacyOpsPass());
  passes.addPass(stablehlo::createReplaceCustomCallsPass(
      {llvm::to_vector(options.customCalls),
       usesTensorRT(options) ? tensorrt::kPluginPrefix.str() : ""}));
  passes.addPass(stablehlo::createVerifyInputPass());
}

/// Every dimension becomes an expression over symbols.
static void inferSizes(OpPassManager &passes, const CompileOptions &options) {
  if (!options.weights.empty() || !options.state.empty())
    passes.addPass(executor::createBindArgumentsPass(
        {llvm::to_vector(options.weights), llvm::to_vector(options.state)}));
  passes.addPass(stablehlo::createShardSignaturePass());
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

/// Whole families of ops are rewritten in terms of the few that backends know.
static void expand(OpPassManager &passes, const CompileOptions &options) {
  passes.addPass(stablehlo::createExpandQuantizedPass());
  passes.addPass(stablehlo::createExpandChloPass());
  if (usesTensorRT(options))
    passes.addPass(tensorrt::createNamePluginsPass());
  passes.addPass(stablehlo::createExpandCustomCallsPass());
  passes.addPass(stablehlo::createExpandCollectivesPass());
  passes.addPass(stablehlo::createScheduleTransfersPass());
  passes.addPass(stablehlo::createOrderEffectsPass());
  passes.addPass(stablehlo::createToKernelFormsPass());
  passes.addPass(stablehlo::createExpandCompoundsPass());
  passes.addPass(stablehlo::createExpandRandomPass());
  passes.addPass(stablehlo::createExpandLinearAlgebraPass());
  passes.addPass(stablehlo::createExpandFftPass());
  passes.addPass(stablehlo::createExpandBitsPass());
  passes.addPass(stablehlo::createExpandComplexPass());
  passes.addPass(stablehlo::createVerifySizesPass());
}

/// Normal forms, algebra and loops.
static void simplify(OpPassManager &passes, const CompileOptions &options) {
  if (options.optLevel != OptLevel::O0 && options.input != Input::TensorRT) {
    passes.addPass(stablehlo::createExpandSmallMatricesPass());
    passes.addPass(stablehlo::createSimplifyPass());
    passes.addPass(stablehlo::createExpandPowersPass());
    passes.addPass(stablehlo::createTransposeInvariantsPass());
    passes.addPass(stablehlo::createApplyRangesPass());
  }
  passes.addPass(stablehlo::createExpandWindowsPass());
  passes.addPass(stablehlo::createExpandBodiesPass());
}

/// Each op gets a backend, and each cluster becomes a function.
static void partition(OpPassManager &passes, const CompileOptions &options) {
  if (usesTensorRT(options) && options.preferTarget)
    passes.addPass(tensorrt::createClaimControlFlowPass());
  passes.addPass(stablehlo::createControlFlowToSCFPass());
  passes.addPass(plan::createPartitionPass(
      {backendsFor(options), options.preferTarget, options.deviceArrays,
       inputKindOf(options.input)}));
  passes.addPass(plan::createCloseClustersPass());
  passes.addPass(plan::createOutlineClustersPass());
  passes.addPass(plan::createLegalizeClustersPass());
}

/// Layouts, prepared weights and fusion turn clusters into calls of kernels.
static void fuse(OpPassManager &passes, const CompileOptions &options) {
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

/// Updates happen in place, and everything else lies in its space's arena.
static void place(OpPassManager &passes, const CompileOptions &options) {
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

/// Each kernel becomes loops over vectors, PTX or a network.
static void generate(OpPassManager &passes, const CompileOptions &options) {
  if (options.specialize)
    passes.addPass(executor::createCarryIRPass());
  passes.addPass(plan::createRunBackendsPass({.phase = plan::Phase::Generate}));
  if (!options.plantFault.empty() &&
      options.plantFault != executor::kFaultInWeights)
    passes.addPass(executor::createPlantFaultPass({options.plantFault}));
}

/// What lies between the kernels becomes the host program.
static void sequence(OpPassManager &passes, const CompileOptions &options) {
  passes.addPass(executor::createFromPlanPass());
  if (options.optLevel != OptLevel::O0 && !options.keepLaunches &&
      options.host == Host::Native)
    passes.addPass(executor::createInlineLoopsPass());
  if (options.specialize) {
    passes.addPass(executor::createAddDispatchPass({llvm::formatv(
        "opt-level={0}", llvm::to_underlying(options.optLevel.getValue()))}));
    passes.addPass(executor::createFuseCompileExecutePass());
  }
}

/// Machine code for all of it.
static void emit(OpPassManager &passes, const CompileOptions &options) {
  if (options.host == Host::Lua)
    passes.addPass(executor::createToLuaPass());
  passes.addPass(executor::createSplitFunctionsPass());
  passes.addPass(executor::createToLLVMPass());
  passes.addPass(executor::createCompilePass(
      {.effort = static_cast<int>(options.optLevel.getValue())}));
}

void addStages(OpPassManager &passes, Stage first, Stage last,
               const CompileOptions &options) {
  constexpr std::array kStages = {legalize,  inferSizes, expand, simplify,
                                  partition, fuse,       place,  generate,
                                  sequence,  emit};
  for (int stage : llvm::seq_inclusive<int>(llvm::to_underlying(first),
                                            llvm::to_underlying(last)))
    kStages[stage](passes, options);
}

void buildPipeline(OpPassManager &passes, const CompileOptions &options) {
  addStages(passes, Stage::Legalize, Stage::Emit, options);
}

void buildLayersPipeline(OpPassManager &passes, const CompileOptions &options) {
  CompileOptions layers;
  layers.copyOptionValuesFrom(options);
  layers.input = Input::TensorRT;
  layers.targets = *findTarget(tensorrt::kEntry.name);
  buildPipeline(passes, layers);
}

} // namespace plait
