#include "Plan/Transforms/Passes.h"

#include "Plan/Transforms/Aliases.h"
#include "Plan/Transforms/Buffers/Arena.h"
#include "Plan/Transforms/Buffers/Switches.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace plait::plan {

#define GEN_PASS_DEF_INSERTCOPIESPASS
#include "Plan/Transforms/Passes.h.inc"

namespace {

void copyOperand(OpOperand &use, CopyReason reason) {
  OpBuilder builder(use.getOwner());
  // A terminator's location says nothing of the value.
  bool handsOn = use.getOwner()->hasTrait<OpTrait::IsTerminator>() &&
                 use.get().getDefiningOp();
  use.set(CopyOp::create(
      builder, handsOn ? use.get().getLoc() : use.getOwner()->getLoc(),
      use.get(), reason));
}

/// Works on one block. Its terminator's operand `i` goes to the buffer of
/// `destinations[i]`, which is an argument of the block, or null for a buffer
/// that the block cannot see. Only those arguments may be overwritten.
class BlockCopier {
public:
  BlockCopier(Block &block, ArrayRef<Value> destinations, Aliases &aliases)
      : block(block), destinations(destinations), aliases(aliases) {}

  void run() {
    protectOverwrites();
    deliverResults();
    for (Operation &op : block)
      for (Region &region : op.getRegions())
        runOnRegion(region.front());
  }

private:
  void runOnRegion(Block &nested) {
    Operation *terminator = nested.getTerminator();
    if (isa<scf::ConditionOp>(terminator)) {
      // It only forwards the carried values, so it has nothing to deliver.
      BlockCopier(nested, {}, aliases).run();
      return;
    }
    SmallVector<Value> carried(nested.getArguments());
    carried.resize(terminator->getNumOperands());
    BlockCopier(nested, carried, aliases).run();
  }

  bool isWritable(Value value) {
    if (isa<BlockArgument>(value))
      return llvm::is_contained(destinations, value);
    return value.getParentBlock() == &block &&
           aliases.effectsOf(value.getDefiningOp()).kind !=
               BufferEffects::Kind::Constant;
  }

  /// The last op of the block that uses `value`, apart from `ignored`.
  Operation *lastUser(Value value, OpOperand *ignored = nullptr) {
    Operation *last = nullptr;
    for (OpOperand *use : aliases.usesOf(value)) {
      Operation *user = block.findAncestorOpInBlock(*use->getOwner());
      if (use != ignored && (!last || last->isBeforeInBlock(user)))
        last = user;
    }
    return last;
  }

  /// Whether nothing up to and including `point` needs the results of `op`.
  bool canDelay(Operation *op, Operation *point) {
    return point != op && point != block.getTerminator() &&
           llvm::all_of(op->getUsers(), [&](Operation *user) {
             return point->isBeforeInBlock(block.findAncestorOpInBlock(*user));
           });
  }

  void protectOverwrites();
  Operation *lastUserOfBuffer(Value argument);
  void deliverResults();

  Block &block;
  ArrayRef<Value> destinations;
  Aliases &aliases;
};

void BlockCopier::protectOverwrites() {
  // Each op is delayed at most once, since two may wait for each other.
  DenseSet<Operation *> delayed;
  for (Operation *op = &block.front(), *next = nullptr; op; op = next) {
    next = op->getNextNode();
    for (auto [result, operand] : aliases.effectsOf(op).overwrites) {
      OpOperand &use = op->getOpOperand(operand);
      Value old = aliases.viewed(use.get());
      if (!isWritable(old)) {
        copyOperand(use, CopyReason::ReadOnly);
        continue;
      }
      Operation *reader = lastUser(old, &use);
      if (!reader || reader->isBeforeInBlock(op))
        continue;
      if (canDelay(op, reader) && delayed.insert(op).second) {
        op->moveAfter(reader);
        break;
      }
      copyOperand(use, CopyReason::StillNeeded);
    }
  }
}

/// The last op that uses `argument` or a value that replaced it in its buffer.
Operation *BlockCopier::lastUserOfBuffer(Value argument) {
  Operation *last = nullptr;
  for (Value value = argument; value;) {
    Operation *user = lastUser(value);
    if (!user)
      break;
    last = user;
    Value replaced = std::exchange(value, nullptr);
    for (auto [result, operand] : aliases.effectsOf(user).overwrites)
      if (aliases.viewed(user->getOperand(operand)) == replaced)
        value = user->getResult(result);
  }
  return last;
}

void BlockCopier::deliverResults() {
  DenseSet<Value> claimed;
  SmallVector<OpOperand *> copied;
  for (auto [use, destination] :
       llvm::zip(block.getTerminator()->getOpOperands(), destinations)) {
    Value origin = aliases.originOf(use.get());
    if (origin == destination)
      continue;
    // A new buffer can be the destination once the old contents are dead.
    Operation *writer = origin.getDefiningOp();
    Operation *reader = destination ? lastUserOfBuffer(destination) : nullptr;
    if (!writer || !isWritable(origin) ||
        (reader && !reader->isBeforeInBlock(writer)) ||
        !claimed.insert(origin).second)
      copied.push_back(&use);
  }

  // A value that lies in one destination and goes to another is set aside
  // first, in case its own is written before it is read.
  for (OpOperand *use : copied)
    if (llvm::is_contained(destinations, aliases.originOf(use->get())))
      copyOperand(*use, CopyReason::Exchanged);
  for (OpOperand *use : copied) {
    Value origin = aliases.originOf(use->get());
    bool swaps = isa<scf::WhileOp>(block.getParentOp()) &&
                 !fitsOnStack(bytesOf(origin.getType())) &&
                 isWritable(origin) && claimed.insert(origin).second;
    copyOperand(*use, swaps ? CopyReason::Swaps : CopyReason::HandsOn);
  }
}

/// A result that is an update of an argument stays in that argument's buffer.
void claimArguments(func::FuncOp function, Aliases &aliases) {
  Builder builder(function);
  DenseSet<Value> claimed;
  for (OpOperand &use : function.front().getTerminator()->getOpOperands())
    if (auto argument = dyn_cast<BlockArgument>(aliases.originOf(use.get()));
        argument && claimed.insert(argument).second)
      function.setResultAttr(
          use.getOperandNumber(), kOverwrites,
          builder.getI64IntegerAttr(argument.getArgNumber()));
}

/// Whether `callee` has done with `old` before it starts on `next`.
bool canTakeOver(func::FuncOp callee, BlockArgument old, Value next,
                 Aliases &aliases) {
  Operation *writer = aliases.originOf(next).getDefiningOp();
  return writer && llvm::all_of(aliases.usesOf(old), [&](OpOperand *use) {
           Operation *reader =
               callee.front().findAncestorOpInBlock(*use->getOwner());
           auto overwritten = aliases.effectsOf(reader).overwrites;
           return reader->isBeforeInBlock(writer) &&
                  !llvm::is_contained(llvm::make_second_range(overwritten),
                                      use->getOperandNumber());
         });
}

/// A function that is the only reader of a carried value may write the next one
/// in its place, and the loop then needs no second buffer.
void offerCarriedBuffers(scf::WhileOp loop, Aliases &aliases) {
  for (auto [old, next] :
       llvm::zip(loop.getAfterArguments(), loop.getYieldOp().getOperands())) {
    auto result = dyn_cast<OpResult>(aliases.viewed(next));
    SmallVector<OpOperand *> uses = aliases.usesOf(old);
    auto call = result ? dyn_cast<CallOp>(result.getOwner()) : nullptr;
    if (!call || uses.size() != 1 || uses[0]->getOwner() != call ||
        aliases.usesOf(result).size() != 1 ||
        fitsOnStack(bytesOf(old.getType())))
      continue;
    auto callee = aliases.calleeOf(call);
    if (!callee || callee->hasAttr(kScratch))
      continue;
    unsigned argument = uses[0]->getOperandNumber(),
             number = result.getResultNumber();
    if (canTakeOver(callee, callee.getArgument(argument),
                    callee.front().back().getOperand(number), aliases))
      callee.setResultAttr(number, kOverwrites,
                           Builder(loop).getI64IntegerAttr(argument));
  }
}

struct InsertCopiesPass : impl::InsertCopiesPassBase<InsertCopiesPass> {
  void runOnOperation() override { insertCopies(getOperation()); }
};

} // namespace

void insertCopies(ModuleOp module) {
  Aliases aliases;
  module.walk([&](scf::WhileOp loop) { offerCarriedBuffers(loop, aliases); });
  for (func::FuncOp function : unplannedFunctions(module)) {
    takeOverUpdatedValues(function, aliases);
    if (function->getParentOp() != module)
      claimArguments(function, aliases);
    SmallVector<Value> destinations;
    for (unsigned result : llvm::seq(function.getNumResults()))
      destinations.push_back(argumentOverwrittenBy(function, result));
    BlockCopier(function.front(), destinations, aliases).run();
  }
}

} // namespace plait::plan
