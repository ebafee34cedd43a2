#include "Plan/Transforms/Passes.h"

#include "Support/Dataflow.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "llvm/ADT/BitVector.h"

using namespace mlir;

namespace plait::plan {

#define GEN_PASS_DEF_PRUNECALLSPASS
#include "Plan/Transforms/Passes.h.inc"

namespace {

/// Nothing if `user` refers to a function without calling it.
std::optional<MutableOperandRange> argumentsOf(Operation *user) {
  if (auto call = dyn_cast<CallOp>(user))
    return call.getInputsMutable();
  if (auto call = dyn_cast<CallOpInterface>(user))
    return call.getArgOperandsMutable();
  return std::nullopt;
}

bool eraseDeadArguments(func::FuncOp function, ArrayRef<Operation *> users) {
  llvm::BitVector dead;
  for (BlockArgument argument : function.getArguments())
    dead.push_back(argument.use_empty());
  if (dead.none() || !llvm::all_of(users, [](Operation *user) {
        return argumentsOf(user).has_value();
      }))
    return false;
  for (Operation *user : users)
    for (unsigned number : llvm::reverse(llvm::seq(dead.size())))
      if (dead[number])
        argumentsOf(user)->erase(number);
  return succeeded(function.eraseArguments(dead));
}

/// Returns whether an argument or a function went, which may leave more dead.
bool prune(ModuleOp module) {
  bool changed = false;
  SmallVector<func::FuncOp> functions = unplannedFunctions(module);
  for (func::FuncOp function : functions)
    eraseDeadOps(function.getBody());

  SymbolTableCollection symbols;
  DenseMap<Operation *, SmallVector<Operation *>> users;
  for (func::FuncOp function : functions)
    function.walk([&](Operation *op) {
      op->getAttrDictionary().walk<WalkOrder::PreOrder>(
          [&](SymbolRefAttr name) {
            users[symbols.lookupNearestSymbolFrom(op, name)].push_back(op);
            return WalkResult::skip();
          });
    });
  for (func::FuncOp function : functions)
    if (function->getParentOp() != module)
      changed |= eraseDeadArguments(function, users.lookup(function));
  for (auto backend : module.getOps<ModuleOp>())
    for (auto function : llvm::to_vector(backend.getOps<func::FuncOp>()))
      if (!users.contains(function)) {
        function.erase();
        changed = true;
      }
  return changed;
}

struct PruneCallsPass : impl::PruneCallsPassBase<PruneCallsPass> {
  void runOnOperation() override {
    while (prune(getOperation())) {
    }
  }
};

} // namespace
} // namespace plait::plan
