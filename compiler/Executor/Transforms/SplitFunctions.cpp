#include "Executor/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace plait::executor {

#define GEN_PASS_DEF_SPLITFUNCTIONSPASS
#include "Executor/Transforms/Passes.h.inc"

namespace {

/// The least that is worth cutting. A part of a loop's body takes the loop's
/// small buffers out of the registers.
constexpr int64_t kPartsForAFunction = 2, kPartsForABody = 20;

/// The ops of one part, without the repeatable ones between them.
using Run = SmallVector<Operation *>;

class Splitter {
public:
  Splitter(FuncOp whole, int64_t partLength)
      : whole(whole), partLength(partLength) {}
  void run();

private:
  bool isRepeatable(Operation *op);
  int64_t lengthOf(Operation *op);
  bool isLong(Block &block);
  std::vector<Run> findRuns(Block &block);
  std::optional<SmallVector<OpOperand *>> findImports(const Run &run);
  void outline(const Run &run);

  FuncOp whole;
  int64_t partLength;
  SmallVector<FuncOp> parts;
  DenseMap<Operation *, bool> repeatable;
};

/// Sizes and addresses are computed again wherever they are needed.
bool Splitter::isRepeatable(Operation *op) {
  if (!op || op->getNumRegions() != 0 || op->getNumResults() == 0 ||
      !isPure(op))
    return false;
  if (auto known = repeatable.find(op); known != repeatable.end())
    return known->second;
  return repeatable[op] = llvm::all_of(op->getOperands(), [&](Value operand) {
           return isRepeatable(operand.getDefiningOp());
         });
}

int64_t Splitter::lengthOf(Operation *op) {
  int64_t length = 0;
  op->walk([&](Operation *inner) { length += !isRepeatable(inner); });
  return length;
}

bool Splitter::isLong(Block &block) {
  int64_t length = 0;
  for (Operation &op : block)
    length += lengthOf(&op);
  return length >= partLength * (block.getParentOp() == whole
                                     ? kPartsForAFunction
                                     : kPartsForABody);
}

/// Cuts only where no value crosses but a repeatable one. The rest of the block
/// is in no run.
std::vector<Run> Splitter::findRuns(Block &block) {
  bool ownsStack = isa<FuncOp>(block.getParentOp());
  std::vector<Run> runs(1);
  Operation *needed = &block.front();
  auto keepUsersOf = [&](Operation *source) {
    for (Operation *user : source->getUsers())
      if (user = block.findAncestorOpInBlock(*user);
          needed->isBeforeInBlock(user))
        needed = user;
  };
  int64_t length = 0;
  for (Operation &op : block) {
    // A poll counts the work of many trips, and a part would forget that.
    if (isRepeatable(&op) || isa<PollOp, StackOp>(op) ||
        op.hasTrait<OpTrait::IsTerminator>())
      continue;
    keepUsersOf(&op);
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (auto stack = operand.getDefiningOp<StackOp>(); stack && ownsStack)
          keepUsersOf(stack);
    });
    runs.back().push_back(&op);
    length += lengthOf(&op);
    if (length >= partLength && !op.isBeforeInBlock(needed)) {
      runs.emplace_back();
      length = 0;
    }
  }
  runs.pop_back();
  return runs;
}

Value repeat(Value value, OpBuilder &builder, IRMapping &repeated) {
  if (!repeated.contains(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      repeat(operand, builder, repeated);
    builder.clone(*value.getDefiningOp(), repeated);
  }
  return repeated.lookup(value);
}

/// The uses in `run` of values from outside it, unless one is an integer that
/// no part could get.
std::optional<SmallVector<OpOperand *>> Splitter::findImports(const Run &run) {
  DenseSet<Operation *> own;
  for (Operation *op : run)
    op->walk([&](Operation *inner) { own.insert(inner); });
  SmallVector<OpOperand *> imports;
  bool canGetAll = true;
  for (Operation *op : run)
    op->walk([&](Operation *inner) {
      for (OpOperand &use : inner->getOpOperands()) {
        Operation *source = use.get().getDefiningOp();
        // A part numbers its arguments anew, even those that it reads itself.
        if (!isa_and_nonnull<ArgumentOp>(source) &&
            own.contains(source ? source
                                : use.get().getParentBlock()->getParentOp()))
          continue;
        imports.push_back(&use);
        canGetAll &=
            isRepeatable(source) || isa<BufferType>(use.get().getType());
      }
    });
  return canGetAll ? std::optional(imports) : std::nullopt;
}

void Splitter::outline(const Run &run) {
  std::optional<SmallVector<OpOperand *>> imports = findImports(run);
  if (!imports)
    return;
  bool ownsStack = run.front()->getParentOp() == whole;
  ImplicitLocOpBuilder caller(run.back()->getLoc(), whole);
  auto part = FuncOp::create(
      caller, (whole.getName() + ".part" + Twine(parts.size())).str());
  parts.push_back(part);
  Block *body = &part.getRegion().emplaceBlock();
  caller.setInsertionPoint(run.back());
  auto call = CallOp::create(
      caller, part.getName(),
      ScratchOp::create(caller, arith::ConstantIntOp::create(caller, 0, 64)),
      ValueRange(), nullptr);
  caller.setInsertionPoint(call);
  for (Operation *op : run)
    op->moveBefore(body, body->end());

  DenseMap<Value, size_t> numbers;
  IRMapping inPart, inCaller;
  for (OpOperand *use : *imports) {
    Value value = use->get();
    Operation *source = value.getDefiningOp();
    ImplicitLocOpBuilder b(call.getLoc(),
                           body->findAncestorOpInBlock(*use->getOwner()));
    bool isArgument = isa_and_nonnull<ArgumentOp>(source);
    if (isa_and_nonnull<StackOp>(source) && ownsStack) {
      source->moveBefore(body, body->begin());
    } else if (isRepeatable(source) && !isArgument) {
      use->set(repeat(value, b, inPart));
    } else {
      auto [number, isNew] = numbers.try_emplace(value, numbers.size());
      if (isNew)
        call.getBuffersMutable().append(
            isArgument ? repeat(value, caller, inCaller) : value);
      use->set(ArgumentOp::create(b, number->second));
    }
  }
}

void Splitter::run() {
  SmallVector<Block *> innermostFirst;
  whole.walk([&](Block *block) { innermostFirst.push_back(block); });
  for (Block *block : innermostFirst)
    if (isLong(*block))
      for (const Run &run : findRuns(*block))
        outline(run);
  if (parts.empty())
    return;
  parts.push_back(whole);
  for (FuncOp function : parts)
    function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      if (op->use_empty() && isRepeatable(op))
        op->erase();
    });
}

struct SplitFunctionsPass : impl::SplitFunctionsPassBase<SplitFunctionsPass> {
  using Base::Base;

  void runOnOperation() override {
    for (FuncOp function : llvm::to_vector(getOperation().getOps<FuncOp>()))
      Splitter(function, partLength).run();
  }
};

} // namespace
} // namespace plait::executor
