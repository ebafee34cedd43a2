#include "Backends/CPU/Transforms/Joiner.h"

#include "StableHLO/Builders/Rewriting.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

plan::CallOp producerOf(Value value) {
  while (auto view = value.getDefiningOp<plan::ViewOp>()) {
    if (getElementTypeOrSelf(view.getSource()) != getElementTypeOrSelf(value))
      return nullptr;
    value = view.getSource();
  }
  auto call = value.getDefiningOp<plan::CallOp>();
  return call && call.getNumResults() == 1 ? call : nullptr;
}

bool isOnlyUse(Value value) {
  auto view = value.getDefiningOp<plan::ViewOp>();
  return value.hasOneUse() && (!view || isOnlyUse(view.getSource()));
}

void Joined::absorb(unsigned number, plan::CallOp producer,
                    func::FuncOp callee) {
  Block &body = kernel->front();
  auto builder = OpBuilder::atBlockBegin(&body);
  IRMapping mapping;
  for (BlockArgument argument : callee.getArguments())
    mapping.map(argument,
                body.addArgument(argument.getType(), argument.getLoc()));
  for (Operation &op : callee.front().without_terminator())
    builder.clone(op, mapping);
  Value value = mapping.lookup(callee.front().back().getOperand(0));
  SmallVector<Location> added = locationsIn(callee, producer.getLoc());
  added.pop_back();
  if (Type type = body.getArgument(number).getType(); type != value.getType()) {
    value = stablehlo::ReshapeOp::create(builder, value.getLoc(), type, value);
    added.push_back(added.back());
  }
  body.getArgument(number).replaceAllUsesWith(value);
  body.eraseArgument(number);
  stablehlo::updateSignature(*kernel);
  inputs.erase(inputs.begin() + number);
  llvm::append_range(inputs, producer.getInputs());
  locations.insert(locations.begin(), added.begin(), added.end());
}

void Joiner::replace(plan::CallOp call, Joined &joined, StringRef kind) {
  auto *equal = llvm::find_if(made, [&](func::FuncOp other) {
    return OperationEquivalence::isRegionEquivalentTo(
        &other.getBody(), &joined.kernel->getBody(),
        OperationEquivalence::IgnoreLocations);
  });
  if (equal == made.end()) {
    equal = &made.emplace_back(joined.kernel.release());
    addKernel(symbols.getSymbolTable(call->getParentOfType<ModuleOp>()), *equal,
              kind);
  }
  call.setCalleeAttr(SymbolRefAttr::get(*equal));
  call.getInputsMutable().assign(joined.inputs);
  call->setLoc(locationOfCall(equal->getLoc(), joined.locations));
}

} // namespace plait::cpu
