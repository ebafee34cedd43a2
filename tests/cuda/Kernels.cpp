// Compiles for the CPU the bitcode that follows a module's PTX.

#include "StandIn.h"

#include "format/Devices.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/TargetSelect.h"

#include <cmath>

using namespace llvm;

namespace plait::stand_in {
namespace {

struct Kernel {
  /// Takes the value of each parameter.
  void (*entry)(const int64_t *) = nullptr;
  std::vector<bool> isAddress;
  bool cooperates = false;
  unsigned threads = 0;
  int device = 0;
  std::shared_ptr<orc::LLJIT> code;
};

using Kernels = StringMap<Kernel>;

/// As a GPU's instruction does, it takes subnormal numbers as zero.
float addAtomically(float *place, float term) {
  auto flush = [](float x) {
    return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x;
  };
  return std::exchange(*place, flush(flush(*place) + flush(term)));
}

template <typename T>
T take(Expected<T> outcome) {
  if (!outcome)
    throw Failure{kInvalidValue, toString(outcome.takeError())};
  return std::move(*outcome);
}

Value *addressOf(IRBuilder<> &b, auto *function) {
  return b.CreateIntToPtr(b.getInt64(reinterpret_cast<uintptr_t>(function)),
                          b.getPtrTy());
}

/// Returns what takes the place of a GPU's own instruction, or null.
Value *emulate(Instruction &instruction, Kernel &kernel) {
  IRBuilder<> b(&instruction);
  if (auto *atomic = dyn_cast<AtomicRMWInst>(&instruction);
      atomic && atomic->getType()->isFloatTy())
    return b.CreateCall(
        FunctionType::get(b.getFloatTy(), {b.getPtrTy(), b.getFloatTy()},
                          false),
        addressOf(b, addAtomically),
        {b.CreateAddrSpaceCast(atomic->getPointerOperand(), b.getPtrTy()),
         atomic->getValOperand()});
  auto *call = dyn_cast<CallInst>(&instruction);
  StringRef name = call ? call->getCalledOperand()->getName() : "";
  if (!name.consume_front("llvm.nvvm."))
    return nullptr;
  Value *function =
      StringSwitch<Value *>(name)
          .Case("read.ptx.sreg.tid.x", addressOf(b, threadNumber))
          .Case("read.ptx.sreg.ctaid.x", addressOf(b, blockNumber))
          .Case("barrier.cta.sync.aligned.all", addressOf(b, barrier))
          .Case("shfl.sync.bfly.i32", addressOf(b, shuffle))
          .Default(nullptr);
  if (!function)
    throw Failure{kInvalidValue, "the stand-in lacks llvm.nvvm." + name.str()};
  kernel.cooperates |= !name.starts_with("read");
  return b.CreateCall(call->getFunctionType(), function,
                      SmallVector<Value *>(call->args()));
}

Kernel adapt(Function &function) {
  Kernel kernel;
  kernel.device = currentDevice();
  kernel.threads = function.getFnAttributeAsParsedInteger("nvvm.reqntid");
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (Value *replacement = emulate(instruction, kernel)) {
      instruction.replaceAllUsesWith(replacement);
      instruction.eraseFromParent();
    }
  function.setCallingConv(CallingConv::C);

  IRBuilder<> b(function.getContext());
  Function *entry =
      Function::Create(FunctionType::get(b.getVoidTy(), b.getPtrTy(), false),
                       Function::ExternalLinkage, function.getName() + ".entry",
                       function.getParent());
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", entry));
  SmallVector<Value *> arguments;
  for (Argument &parameter : function.args()) {
    kernel.isAddress.push_back(parameter.getType()->isPointerTy());
    arguments.push_back(
        b.CreateLoad(parameter.getType(),
                     b.CreateConstGEP1_64(b.getInt64Ty(), entry->getArg(0),
                                          parameter.getArgNo())));
  }
  b.CreateCall(&function, arguments);
  b.CreateRetVoid();
  return kernel;
}

Kernels compile(StringRef ptx) {
  std::vector<char> bitcode;
  StringRef encoded = ptx.rsplit(format::kDeviceIRComment).second.trim();
  require(!encoded.empty() && !errorToBool(decodeBase64(encoded, bitcode)),
          "the stand-in needs a file that was compiled with --keep-device-ir");
  auto context = std::make_unique<LLVMContext>();
  std::unique_ptr<Module> module = take(parseBitcodeFile(
      {StringRef(bitcode.data(), bitcode.size()), ""}, *context));

  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  std::shared_ptr code = take(orc::LLJITBuilder().create());
  module->setTargetTriple(code->getTargetTriple());
  module->setDataLayout(code->getDataLayout());
  Kernels kernels;
  for (Function &function : *module)
    if (function.hasKernelCallingConv()) {
      require(ptx.contains((".entry " + function.getName() + "(").str()),
              "the PTX lacks a kernel");
      kernels[function.getName()] = adapt(function);
    }
  cantFail(code->addIRModule({std::move(module), std::move(context)}));
  for (auto &[name, kernel] : kernels) {
    kernel.entry = take(code->lookup((name + ".entry").str()))
                       .toPtr<void(const int64_t *)>();
    kernel.code = code;
  }
  return kernels;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuModuleLoadData(Kernels **module, const char *ptx) {
  return answer([&] { *module = new Kernels(compile(ptx)); });
}

int cuModuleGetFunction(const Kernel **kernel, const Kernels *module,
                        const char *name) {
  return answer([&] {
    require(module->contains(name), "named symbol not found");
    *kernel = &module->at(name);
  });
}

int cuModuleUnload(const Kernels *module) {
  return answer([&] {
    finishAllStreams();
    delete module;
  });
}

int cuLaunchKernel(const Kernel *kernel, unsigned blocks, unsigned blocksY,
                   unsigned blocksZ, unsigned threads, unsigned threadsY,
                   unsigned threadsZ, unsigned sharedBytes, void *stream,
                   void **parameters, void **extra) {
  return answer([&] {
    if (setting("SKIPS_KERNELS", 0))
      return;
    require(kernel->device == currentDevice(),
            "the kernel is of another context");
    require(blocks > 0 && threads == kernel->threads,
            "the grid does not suit the kernel");
    require(blocksY * blocksZ * threadsY * threadsZ == 1 && sharedBytes == 0 &&
                !extra,
            "the stand-in takes only plain grids of one dimension");
    require(kernel->isAddress.size() * 8 <= 32'764,
            "the parameters take too much room");
    std::vector<int64_t> values;
    for (bool isAddress : kernel->isAddress) {
      void *parameter = parameters[values.size()];
      values.push_back(isAddress ? reinterpret_cast<int64_t>(translate(
                                       *static_cast<void **>(parameter), 0))
                                 : *static_cast<int64_t *>(parameter));
      require(!isAddress || values.back() % 16 == 0,
              "a kernel's buffer is misaligned");
    }
    enqueue(stream, [=] {
      runGrid({blocks, threads, kernel->cooperates},
              [&] { kernel->entry(values.data()); });
    });
    count("launches");
  });
}
}
// NOLINTEND(readability-identifier-naming)

} // namespace plait::stand_in
