#include "Driver/Verify/CopyKernels.h"

#include "Driver/Verify/SizeValues.h"
#include "Kernels/Kernel.h"
#include "Plan/IR/Plan.h"
#include "StableHLO/Builders/Tensor.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace plait::verify {

/// Makes a kernel take and give its buffers as they lie in memory.
static void spellOutLayouts(func::FuncOp kernel) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
  auto transposeBytes = [&](Value value, bool toBatchLast) -> Value {
    Shape shape = shapeOf(value);
    Shape matrix = {shape[0], product(ArrayRef(shape).drop_front())};
    if (!toBatchLast)
      std::swap(matrix[0], matrix[1]);
    return stablehlo::Tensor(b, value)
        .reshape(matrix)
        .transpose({1, 0})
        .reshape(shape);
  };
  for (BlockArgument argument : kernel.getArguments())
    if (kernels::hasBatchLast(kernel, argument.getArgNumber())) {
      auto uses = llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
      Value logical = transposeBytes(argument, false);
      for (OpOperand *use : uses)
        use->set(logical);
    }
  b.setInsertionPoint(&kernel.front().back());
  for (OpOperand &result : kernel.front().back().getOpOperands())
    if (kernels::hasBatchLast(kernel, kernel.getNumArguments() +
                                          result.getOperandNumber()))
      result.set(transposeBytes(result.get(), true));
}

OwningOpRef<ModuleOp> copyKernels(ModuleOp fused) {
  OwningOpRef<ModuleOp> copies = fused.cloneWithoutRegions();
  Block &body = copies->getBodyRegion().emplaceBlock();
  fused.walk([&](func::FuncOp kernel) {
    if (!kernel->hasAttr(kernels::kKernel))
      return;
    func::FuncOp copy = kernel.clone();
    body.push_back(copy);
    spellOutLayouts(copy);
    copy->setDiscardableAttrs(ArrayRef<NamedAttribute>());
    copy.removeResAttrsAttr();
    copy.walk([](Operation *op) { op->removeAttr(kernels::kCachesRow); });
  });
  addSizesArgument(*copies);
  PassManager passes(fused.getContext());
  for (auto nested : fused.getOps<ModuleOp>())
    if (auto backend = nested->getAttrOfType<plan::Backend>(plan::kBackend))
      backend.addPasses(plan::Phase::Define, passes);
  if (failed(passes.run(*copies)))
    return nullptr;
  return copies;
}

} // namespace plait::verify
