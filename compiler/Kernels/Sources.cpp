#include "Kernels/Sources.h"

#include "StableHLO/IR/Ops.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::kernels {

Value withoutReshapes(Value value) {
  while (auto reshape = value.getDefiningOp<ReshapeOp>())
    value = reshape.getOperand();
  return value;
}

bool isBroadcastOrConstant(Value value) {
  return isa_and_nonnull<BroadcastInDimOp, ConstantOp>(value.getDefiningOp());
}

SetVector<Value> sourcesOf(ValueRange values,
                           function_ref<bool(Operation *)> passes) {
  constexpr size_t kMaxSources = 32;
  SetVector<Value> sources(llvm::from_range, values);
  for (size_t next = 0; next < sources.size() && next < kMaxSources; ++next)
    if (Operation *source = sources[next].getDefiningOp();
        source && passes(source))
      for (Value operand : source->getOperands())
        if (!isBroadcastOrConstant(operand))
          sources.insert(operand);
  return sources;
}

} // namespace plait::kernels
