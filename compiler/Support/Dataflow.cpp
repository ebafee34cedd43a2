#include "Support/Dataflow.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace plait {

SetVector<Value> inputsOf(Operation *op, size_t first) {
  SetVector<Value> inputs(llvm::from_range,
                          op->getOperands().drop_front(first));
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

} // namespace plait
