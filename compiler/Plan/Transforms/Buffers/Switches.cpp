#include "Plan/Transforms/Buffers/Switches.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace plait::plan {

/// The outer value of which `result` is an update in some branch, or null.
static Value updatedFor(OpResult result, Aliases &aliases) {
  for (Region &branch : result.getOwner()->getRegions()) {
    Value value = branch.front().back().getOperand(result.getResultNumber());
    bool isUpdate = false;
    while (value && value.getParentRegion() == &branch) {
      isUpdate |= aliases.viewed(value) == value;
      value = aliases.predecessorOf(value);
    }
    if (isUpdate && value && value.getType() == result.getType())
      return value;
  }
  return nullptr;
}

static void convert(scf::IndexSwitchOp op, Aliases &aliases) {
  SetVector<Value> updated;
  SmallVector<unsigned> order, others;
  for (OpResult result : op->getResults()) {
    Value old = updatedFor(result, aliases);
    (old && updated.insert(old) ? order : others)
        .push_back(result.getResultNumber());
  }
  order.append(others);
  auto inOrder = [&](ValueRange values) {
    return llvm::map_to_vector(order, [&](unsigned i) { return values[i]; });
  };

  IRRewriter rewriter(op);
  SmallVector<Value> results = inOrder(op.getResults());
  auto choice = SwitchOp::create(
      rewriter, op.getLoc(), ValueRange(results).getTypes(), op.getArg(),
      updated.getArrayRef(), op.getCases(), op.getNumRegions());
  choice->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  for (auto [from, to] : llvm::zip(op->getRegions(), choice->getRegions())) {
    to.takeBody(from);
    for (Value old : updated)
      replaceAllUsesInRegionWith(
          old, to.addArgument(old.getType(), old.getLoc()), to);
    Operation *exit = &to.front().back();
    rewriter.setInsertionPoint(exit);
    rewriter.replaceOpWithNewOp<YieldOp>(exit, inOrder(exit->getOperands()));
  }
  rewriter.replaceAllUsesWith(results, choice.getResults());
  rewriter.eraseOp(op);
}

void takeOverUpdatedValues(func::FuncOp function, Aliases &aliases) {
  function.walk([&](scf::IndexSwitchOp op) { convert(op, aliases); });
}

} // namespace plait::plan
