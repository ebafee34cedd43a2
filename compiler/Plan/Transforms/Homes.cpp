#include "Plan/Transforms/Homes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace plait::plan {

Value resultFedBy(OpOperand &use) {
  Operation *user = use.getOwner();
  unsigned number = use.getOperandNumber();
  if (isa<scf::WhileOp>(user))
    return user->getResult(number);
  if (isa<scf::YieldOp>(user))
    return user->getParentOp()->getResult(number);
  if (isa<scf::ConditionOp>(user) && number > 0)
    return user->getParentOp()->getResult(number - 1);
  return nullptr;
}

Value carrierOf(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    if (auto loop = dyn_cast<scf::WhileOp>(argument.getOwner()->getParentOp()))
      return loop.getResult(argument.getArgNumber());
  return value;
}

Space Homes::of(Value tensor) {
  auto result = dyn_cast<OpResult>(carrierOf(tensor));
  if (!result)
    return Space::Host;
  Operation *op = result.getOwner();
  if (!isa<scf::WhileOp, scf::IndexSwitchOp>(op))
    return spaceOf(op);
  // The first guess answers a value that only passes through.
  if (!known.try_emplace(result, Space::Host).second)
    return known[result];
  Space home = Space::Host;
  for (Region &region : op->getRegions())
    if (auto exit = dyn_cast<scf::YieldOp>(region.front().back()))
      home = std::max(home, of(exit.getOperand(result.getResultNumber())));
  return known[result] = home;
}

Space Homes::wantedBy(OpOperand &use) {
  if (Value result = resultFedBy(use))
    return of(result);
  return isa<tensor::ExtractOp>(use.getOwner()) ? Space::Host
                                                : spaceOf(use.getOwner());
}

} // namespace plait::plan
