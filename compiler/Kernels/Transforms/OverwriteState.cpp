#include "Kernels/Transforms/Passes.h"

#include "Kernels/Accesses.h"
#include "Kernels/Kernel.h"
#include "Plan/Transforms/Aliases.h"
#include "mlir/Analysis/SliceAnalysis.h"

using namespace mlir;

namespace plait::kernels {

#define GEN_PASS_DEF_OVERWRITESTATEPASS
#include "Kernels/Transforms/Passes.h.inc"

namespace {

/// Loop kernels and epilogues visit each element once, and read all that it
/// needs before they write.
bool canOverwrite(func::FuncOp kernel, BlockArgument old, unsigned result) {
  SetVector<Operation *> readers;
  getForwardSlice(old, &readers);
  return old.getType() == kernel.getResultTypes()[result] &&
         !kernel.getResultAttr(result, plan::kOverwrites) &&
         !isAlwaysStored(rootOf(kernel)) &&
         llvm::none_of(readers, needsStoredOperands) &&
         Accesses(kernel, rangesOf(kernel)).readsOnlyInStep(old);
}

class Overwriter {
public:
  /// Lets the kernel that computes `next` write it over `old`, if it can.
  void follow(Value next, Value old);

private:
  void mark(plan::CallOp call, func::FuncOp kernel, unsigned result,
            unsigned argument);

  plan::Aliases aliases;
  SymbolTableCollection symbols;
  /// For a kernel and the attributes of its results.
  DenseMap<std::pair<Operation *, Attribute>, func::FuncOp> variants;
};

void Overwriter::follow(Value next, Value old) {
  auto output = dyn_cast<OpResult>(aliases.viewed(next));
  auto call = output ? dyn_cast<plan::CallOp>(output.getOwner()) : nullptr;
  if (!call)
    return;
  auto readers =
      llvm::filter_to_vector(aliases.usesOf(old), [&](OpOperand *use) {
        return use->getOwner() == call;
      });
  if (readers.size() != 1)
    return;
  func::FuncOp callee = call.findCallee(symbols);
  unsigned result = output.getResultNumber();
  BlockArgument argument = callee.getArgument(readers[0]->getOperandNumber());
  if (!callee->hasAttr(kKernel))
    follow(callee.front().getTerminator()->getOperand(result), argument);
  else if (isa<FlatSymbolRefAttr>(call.getCallee()) &&
           canOverwrite(callee, argument, result))
    mark(call, callee, result, argument.getArgNumber());
}

/// Other calls of the kernel may have no buffer to spare, so it is copied.
void Overwriter::mark(plan::CallOp call, func::FuncOp kernel, unsigned result,
                      unsigned argument) {
  OwningOpRef<func::FuncOp> copy = kernel.clone();
  copy->setResultAttr(result, plan::kOverwrites,
                      Builder(kernel).getI64IntegerAttr(argument));
  func::FuncOp &variant = variants[{kernel, copy->getResAttrsAttr()}];
  if (!variant) {
    variant = copy.release();
    addKernel(symbols.getSymbolTable(kernel->getParentOp()), variant);
  }
  call.setCalleeAttr(SymbolRefAttr::get(variant));
}

struct OverwriteStatePass : impl::OverwriteStatePassBase<OverwriteStatePass> {
  void runOnOperation() override {
    Overwriter overwriter;
    for (auto entry : getOperation().getOps<func::FuncOp>())
      for (OpOperand &next : entry.front().getTerminator()->getOpOperands())
        if (auto old = entry.getResultAttrOfType<IntegerAttr>(
                next.getOperandNumber(), plan::kOverwrites))
          overwriter.follow(next.get(), entry.getArgument(old.getInt()));
  }
};

} // namespace
} // namespace plait::kernels
