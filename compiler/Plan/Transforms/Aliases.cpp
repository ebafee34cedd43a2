#include "Plan/Transforms/Aliases.h"

using namespace mlir;

namespace plait::plan {

BufferEffects Aliases::effectsOf(Operation *op) {
  auto user = dyn_cast_or_null<BufferOpInterface>(op);
  return user ? user.getBufferEffects(symbols) : BufferEffects();
}

Value Aliases::viewed(Value value) {
  while (effectsOf(value.getDefiningOp()).kind == BufferEffects::Kind::Views)
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

Value Aliases::predecessorOf(Value value) {
  auto result = dyn_cast<OpResult>(value);
  if (!result)
    return nullptr;
  BufferEffects effects = effectsOf(result.getOwner());
  if (effects.kind == BufferEffects::Kind::Views)
    return result.getOwner()->getOperand(0);
  auto found = effects.overwrites.find(result.getResultNumber());
  return found == effects.overwrites.end()
             ? nullptr
             : result.getOwner()->getOperand(found->second);
}

Value Aliases::originOf(Value value) {
  while (Value earlier = predecessorOf(value))
    value = earlier;
  return value;
}

SmallVector<OpOperand *> Aliases::usesOf(Value value) {
  SmallVector<OpOperand *> uses;
  for (OpOperand &use : value.getUses()) {
    if (effectsOf(use.getOwner()).kind == BufferEffects::Kind::Views)
      llvm::append_range(uses, usesOf(use.getOwner()->getResult(0)));
    else
      uses.push_back(&use);
  }
  return uses;
}

} // namespace plait::plan
