#include "Executor/Native/CodeGeneration.h"

#include "Executor/Native/Masks.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;

namespace plait::executor {

/// Kernels arrive vectorized, with invariants hoisted, so a few passes do.
constexpr StringLiteral kOptimizations =
    "function(lower-expect,simplifycfg,sroa,early-cse,"
    "instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion,loop-unroll-full),"
    "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg)";

static std::unique_ptr<TargetMachine> createMachine(const Processor &processor,
                                                    int effort) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  });
  Triple triple(processor.architecture() + "-unknown-linux-gnu");
  std::string baseline = triple.isAArch64() ? "generic" : processor.levelName();
  std::string error;
  return std::unique_ptr<TargetMachine>(
      TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, baseline, "", {}, Reloc::PIC_,
                                CodeModel::Small,
                                *CodeGenOpt::getLevel(effort)));
}

void optimize(Module &module, TargetMachine &machine, StringRef pipeline) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(components);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, components, modules);
  ModulePassManager passes;
  cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

SmallString<0> compileToObject(Module &module, const Processor &processor,
                               int effort) {
  std::unique_ptr<TargetMachine> machine = createMachine(processor, effort);
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  bool hasAVX512 = processor.level >= 4;
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.setDoesNotThrow();
    function.addFnAttr("tune-cpu", processor.model);
    function.addFnAttr("prefer-vector-width", "512");
    // Keeps LLVM from turning one library call into another that the runtime
    // does not supply.
    function.addFnAttr("no-builtins");
    shortenPartialVectors(function, /*maxPieces=*/hasAVX512 ? 2 : 5);
  }
  if (effort > 1)
    optimize(module, *machine, kOptimizations);
  for (Function &function : module) {
    if (hasAVX512)
      hideStoreMasks(function);
    else
      splitWideMasks(function, 32 * processor.lanes());
  }

  SmallString<0> object;
  raw_svector_ostream stream(object);
  legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, stream, nullptr,
                               CodeGenFileType::ObjectFile);
  passes.run(module);
  return object;
}

} // namespace plait::executor
