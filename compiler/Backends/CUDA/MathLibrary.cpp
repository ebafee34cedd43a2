#include "Backends/CUDA/MathLibrary.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

namespace plait::cuda {

alignas(4) constexpr unsigned char kBitcode[] = {
#include "Backends/CUDA/MathLibrary.inc"
};

/// libclc's versions for f32 flush subnormal numbers, so all go through f64.
static void define(Function &function) {
  IRBuilder<> b(BasicBlock::Create(function.getContext(), "", &function));
  StringRef name = function.getName();
  if (function.getReturnType()->isFloatTy())
    name = name.drop_back();
  SmallVector<Value *> arguments;
  for (Argument &argument : function.args())
    arguments.push_back(b.CreateFPExt(&argument, b.getDoubleTy()));
  SmallVector<Type *> types(arguments.size(), b.getDoubleTy());
  FunctionCallee wide = function.getParent()->getOrInsertFunction(
      ("_Z" + Twine(name.size()) + name + std::string(types.size(), 'd')).str(),
      FunctionType::get(b.getDoubleTy(), types, /*isVarArg=*/false));
  b.CreateRet(
      b.CreateFPTrunc(b.CreateCall(wide, arguments), function.getReturnType()));
  // Or LLVM would take it for the C library's own.
  function.setName("plait_" + function.getName().str());
}

void linkMathLibrary(Module &module) {
  SmallVector<Function *> needed;
  for (Function &function : module)
    if (function.isDeclaration() && !function.isIntrinsic())
      needed.push_back(&function);
  if (needed.empty())
    return;
  for (Function *function : needed)
    define(*function);

  StringRef bytes(reinterpret_cast<const char *>(kBitcode), sizeof(kBitcode));
  std::unique_ptr<Module> library =
      cantFail(parseBitcodeFile({bytes, "libclc"}, module.getContext()));
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  for (Function &function : *library)
    function.removeFnAttr("target-features");
  if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded))
    reportFatalInternalError("cannot link libclc");
  for (GlobalObject &object : module.global_objects())
    if (auto *function = dyn_cast<Function>(&object);
        !object.isDeclaration() &&
        !(function && function->hasKernelCallingConv()))
      object.setLinkage(GlobalValue::InternalLinkage);
}

} // namespace plait::cuda
