#include "Support/Dataflow.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace plait {

SetVector<Value> inputsOf(Operation *op, size_t first) {
  SetVector<Value> inputs(llvm::from_range,
                          op->getOperands().drop_front(first));
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

void eraseDeadOps(Region &region) {
  for (Block &block : region)
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
      if (isOpTriviallyDead(&op))
        op.erase();
      else
        llvm::for_each(op.getRegions(), eraseDeadOps);
    }
}

} // namespace plait
