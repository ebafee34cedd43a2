#include "Executor/Transforms/Passes.h"

#include "Executor/Native/CodeGeneration.h"
#include "Executor/Native/Linker.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Threading.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Module.h"

using namespace mlir;

namespace plait::executor {

#define GEN_PASS_DEF_COMPILEPASS
#include "Executor/Transforms/Passes.h.inc"

namespace {

/// Moves the functions into modules that LLVM can compile side by side. The
/// split depends only on the program, so the code is the same on every machine.
SmallVector<OwningOpRef<ModuleOp>> takeParts(ModuleOp module) {
  constexpr int64_t kOpsPerPart = 2000;
  SymbolTable all(module);
  SmallVector<OwningOpRef<ModuleOp>> parts;
  int64_t room = 0;
  for (auto function : llvm::to_vector(module.getOps<LLVM::LLVMFuncOp>())) {
    if (function.isDeclaration())
      continue;
    if (room <= 0) {
      parts.push_back(ModuleOp::create(module.getLoc()));
      room = kOpsPerPart;
    }
    function.walk([&](Operation *) { --room; });
    function.setVisibility_(LLVM::Visibility::Hidden);
    function->remove();
    parts.back()->push_back(function);
  }

  for (OwningOpRef<ModuleOp> &part : parts) {
    SymbolTable own(*part);
    auto uses = SymbolTable::getSymbolUses(&part->getBodyRegion());
    for (const SymbolTable::SymbolUse &use : *uses)
      if (StringAttr name = use.getSymbolRef().getRootReference();
          !own.lookup(name))
        own.insert(all.lookup(name)->cloneWithoutRegions());
  }
  for (auto import : llvm::to_vector(module.getOps<LLVM::LLVMFuncOp>()))
    import->erase();
  return parts;
}

void addImage(ModuleOp module, const Image &image) {
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  NamedAttrList functions;
  for (auto &[name, function] : image.functions)
    functions.append(
        name, builder.getDenseI64ArrayAttr({function.offset, function.size}));
  ImageOp::create(builder, module.getLoc(),
                  llvm::to_vector_of<int8_t>(image.bytes),
                  builder.getDictionaryAttr(functions),
                  llvm::to_vector(llvm::make_first_range(image.slots)),
                  builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(
                      llvm::make_second_range(image.slots))));
}

/// So that the file runs on more processors.
void dropUnusedExtensions(Processor &processor, ModuleOp module) {
  llvm::erase_if(processor.extensions, [&](StringRef extension) {
    return llvm::none_of(module.getOps<LLVM::LLVMFuncOp>(),
                         [&](LLVM::LLVMFuncOp function) {
                           return function.getTargetFeaturesAttr().contains(
                               ("+" + extension).str());
                         });
  });
  processor.recordOn(module);
}

struct CompilePass : impl::CompilePassBase<CompilePass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    Processor processor = Processor::of(module);
    dropUnusedExtensions(processor, module);
    SmallVector<OwningOpRef<ModuleOp>> parts = takeParts(module);
    SmallVector<SmallString<0>> objects(parts.size());
    auto compile = [&](size_t number) {
      llvm::LLVMContext context;
      std::unique_ptr<llvm::Module> code =
          translateModuleToLLVMIR(*parts[number], context);
      if (code)
        objects[number] = compileToObject(*code, processor, effort);
      return success(code != nullptr);
    };
    if (failed(
            failableParallelForEachN(&getContext(), 0, parts.size(), compile)))
      return signalPassFailure();

    llvm::Expected<Image> image = linkImage(objects);
    if (!image)
      llvm::reportFatalInternalError(image.takeError());
    // These would be a C compiler's helpers, which the runtime does not supply.
    for (StringRef import : llvm::make_second_range(image->slots))
      if (import.starts_with("__")) {
        emitError(module.getLoc())
            << "f16 needs a processor of at least x86-64-v3, not "
            << processor.levelName() << " (the code would call " << import
            << ")";
        return signalPassFailure();
      }
    addImage(module, *image);
  }
};

} // namespace
} // namespace plait::executor
