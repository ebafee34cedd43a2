#include "Kernels/Emit/Generate.h"

#include "Kernels/Emit/LibraryCall.h"

using namespace mlir;

namespace plait::kernels {

std::string describeTypes(TypeRange tensors) {
  std::string text;
  llvm::raw_string_ostream out(text);
  llvm::interleaveComma(tensors, out, [&](Type type) {
    out << getElementTypeOrSelf(type) << '[';
    llvm::interleaveComma(shapeOf(type), out);
    out << ']';
  });
  return text;
}

/// Such as "f32[n, 384] from 9 ops".
static std::string summarize(func::FuncOp kernel) {
  size_t ops = kernel.front().getOperations().size() - 1;
  return describeTypes(kernel.getResultTypes()) + " from " +
         std::to_string(ops) + (ops == 1 ? " op" : " ops");
}

NativeFunction startKernel(ImplicitLocOpBuilder &b, func::FuncOp kernel) {
  NativeFunction function(b, kernel.getName());
  function.op->setAttr(kSummary, b.getStringAttr(summarize(kernel)));
  return function;
}

void generateKernels(ModuleOp module,
                     function_ref<void(ImplicitLocOpBuilder &, func::FuncOp,
                                       const NativeFunction &)>
                         emitBody) {
  for (auto kernel : llvm::to_vector(module.getOps<func::FuncOp>())) {
    if (!kernel->hasAttr(kKernel))
      continue;
    Operation *anchor = anchorOf(kernel);
    ImplicitLocOpBuilder b(anchor ? anchor->getLoc() : kernel.getLoc(), kernel);
    NativeFunction function = startKernel(b, kernel);
    if (auto call =
            dyn_cast_or_null<stablehlo::LibraryCallOp>(rootOf(kernel))) {
      LLVM::ReturnOp::create(b, emitLibraryCall(b, call, function));
    } else {
      emitBody(b, kernel, function);
      returnSuccess(b);
    }
    kernel->erase();
  }
}

} // namespace plait::kernels
