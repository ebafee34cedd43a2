#include "Executor/Transforms/Passes.h"

#include "Plan/IR/Plan.h"
#include "StableHLO/IR/EntryAttributes.h"

using namespace mlir;

namespace plait::executor {

#define GEN_PASS_DEF_CARRYIRPASS
#include "Executor/Transforms/Passes.h.inc"

namespace {

/// The code finds its constants by their offsets, and its state among its
/// buffers.
void dropData(ModuleOp module) {
  if (module->hasAttr(kData))
    module->setAttr(kData, ArrayAttr::get(module.getContext(), {}));
  module.walk([](plan::ConstantOp op) {
    SmallVector<char> zero(bytesPerElement(op.getType().getElementType()));
    op.setValueAttr(DenseElementsAttr::getFromRawBuffer(op.getType(), zero));
  });
  for (auto entry : module.getOps<func::FuncOp>())
    for (unsigned number : llvm::seq(entry.getNumArguments()))
      entry.removeArgAttr(number, stablehlo::kFirstValue);
}

struct CarryIRPass : impl::CarryIRPassBase<CarryIRPass> {
  void runOnOperation() override {
    if (llvm::all_of(symbolsOf(getOperation()),
                     std::mem_fn(&SymbolAttr::isLocal)))
      return;
    OwningOpRef<ModuleOp> copy = getOperation().clone();
    dropData(*copy);
    std::string text;
    llvm::raw_string_ostream stream(text);
    copy->print(stream);
    for (auto entry : getOperation().getOps<func::FuncOp>())
      entry->setAttr(kCarriedIR, StringAttr::get(&getContext(), text));
  }
};

} // namespace
} // namespace plait::executor
