#include "Backends/CUDA/CUDA.h"

#include "Backends/CUDA/MathLibrary.h"
#include "Backends/CUDA/Threads.h"
#include "Executor/Native/CodeGeneration.h"
#include "Executor/Transforms/Passes.h"
#include "format/Devices.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Threading.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace mlir;

namespace plait::cuda {

#define GEN_PASS_DEF_COMPILEPASS
#include "Backends/CUDA/Passes.h.inc"

namespace {

std::unique_ptr<llvm::TargetMachine> createMachine() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  // From PTX 8.1 on, a kernel's parameters may take more than 4 KB.
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple,
                                "sm_" + std::to_string(format::kOldestGPU),
                                "+ptx81", {}, std::nullopt));
}

/// The emitter assumes no alignment, for which a GPU would move single bytes.
/// Its buffers are always aligned.
void describeKernel(llvm::Function &kernel) {
  kernel.addFnAttr("nvvm.reqntid", std::to_string(kBlock));
  kernel.setConvergent();
  kernel.setDoesNotThrow();
  for (llvm::Instruction &instruction : llvm::instructions(kernel))
    if (isa<llvm::LoadInst, llvm::StoreInst>(instruction))
      llvm::setLoadStoreAlignment(&instruction,
                                  kernel.getDataLayout().getABITypeAlign(
                                      llvm::getLoadStoreType(&instruction)));
}

std::string compileToPTX(llvm::Module &module, bool keepsIR) {
  std::unique_ptr<llvm::TargetMachine> machine = createMachine();
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  for (llvm::Function &function : module)
    if (!function.isDeclaration())
      describeKernel(function);
  linkMathLibrary(module);
  executor::optimize(module, *machine, "default<O2>");

  std::string bitcode;
  if (llvm::raw_string_ostream stream(bitcode); keepsIR)
    llvm::WriteBitcodeToFile(module, stream);
  SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  {
    llvm::legacy::PassManager passes;
    machine->addPassesToEmitFile(passes, stream, nullptr,
                                 llvm::CodeGenFileType::AssemblyFile);
    passes.run(module);
  }
  if (keepsIR)
    stream << format::kDeviceIRComment << llvm::encodeBase64(bitcode) << "\n";
  return std::string(text);
}

struct CompilePass : impl::CompilePassBase<CompilePass> {
  using Base::Base;

  void runOnOperation() override {
    auto device = getOperation().lookupSymbol<ModuleOp>(kDeviceModule);
    if (!device)
      return;
    auto kernels = llvm::filter_to_vector(
        device.getOps<LLVM::LLVMFuncOp>(),
        [](LLVM::LLVMFuncOp function) { return !function.isExternal(); });
    if (failed(failableParallelForEach(&getContext(), kernels,
                                       executor::lowerStandardDialects)))
      return signalPassFailure();
    llvm::LLVMContext context;
    std::unique_ptr<llvm::Module> code =
        translateModuleToLLVMIR(device, context);
    if (!code)
      return signalPassFailure();

    OpBuilder builder(device);
    auto names = llvm::map_to_vector(
        kernels, [](LLVM::LLVMFuncOp kernel) { return kernel.getName(); });
    executor::DeviceCodeOp::create(builder, device.getLoc(), kDeviceModule,
                                   "cuda", builder.getStrArrayAttr(names),
                                   compileToPTX(*code, keepsIR));
    device->erase();
  }
};

} // namespace
} // namespace plait::cuda
