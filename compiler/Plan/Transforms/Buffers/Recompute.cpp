#include "Plan/Transforms/Buffers/Recompute.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace plait::plan {

namespace {

/// The ops that would compute a tensor again after `crest`, an op of its block.
class Recipe {
public:
  Recipe(Value tensor, Operation *crest, Peaks &peaks)
      : tensor(tensor), crest(crest), peaks(&peaks),
        next(firstUserFromCrest(tensor)) {
    if (!next || next == crest || !add(tensor.getDefiningOp()))
      ops.clear();
  }

  /// The bytes that it frees for each kernel that it repeats.
  int64_t merit() const {
    return ops.empty() || kernels == 0
               ? 0
               : (peaks->newBytesOf(tensor) - keptBytes) / kernels;
  }
  void apply();

private:
  Operation *ancestorOf(Operation *user) const {
    return crest->getBlock()->findAncestorOpInBlock(*user);
  }
  Operation *firstUserFromCrest(Value value) const;
  bool canRepeat(Operation *op) const;
  bool add(Operation *op);

  Value tensor;
  Operation *crest;
  Peaks *peaks;
  Operation *next;
  /// Each after those that it needs.
  SetVector<Operation *> ops;
  int64_t kernels = 0;
  /// Of the small inputs that would now have to wait in its place.
  int64_t keptBytes = 0;
};

Operation *Recipe::firstUserFromCrest(Value value) const {
  Operation *first = nullptr;
  for (Operation *user : value.getUsers())
    if (user = ancestorOf(user); !user->isBeforeInBlock(crest) &&
                                 (!first || user->isBeforeInBlock(first)))
      first = user;
  return first;
}

/// A kernel, unless it draws a seed or calls a library.
bool Recipe::canRepeat(Operation *op) const {
  auto call = dyn_cast<CallOp>(op);
  if (!call)
    return isa<ViewOp>(op);
  func::FuncOp callee = peaks->calleeOf(call);
  return callee->hasAttr(kScratch) &&
         llvm::all_of(callee.front(), [](Operation &x) { return isPure(&x); });
}

bool Recipe::add(Operation *op) {
  constexpr int64_t kMaxKernels = 24, kSmallFraction = 16;
  if (ops.contains(op))
    return true;
  kernels += isa<CallOp>(op);
  if (!canRepeat(op) || kernels > kMaxKernels)
    return false;
  for (Value input : op->getOperands()) {
    Operation *source = input.getDefiningOp();
    if (!source || source->getBlock() != crest->getBlock() ||
        isa<ConstantOp>(source) || firstUserFromCrest(input))
      continue;
    if (int64_t bytes = peaks->newBytesOf(input);
        bytes > 0 && bytes <= peaks->newBytesOf(tensor) / kSmallFraction)
      keptBytes += bytes;
    else if (!add(source))
      return false;
  }
  ops.insert(op);
  return true;
}

void Recipe::apply() {
  auto later = llvm::filter_to_vector(
      llvm::make_pointer_range(tensor.getUses()), [&](OpOperand *use) {
        return crest->isBeforeInBlock(ancestorOf(use->getOwner()));
      });
  OpBuilder builder(next);
  IRMapping copies;
  for (Operation *op : ops)
    builder.clone(*op, copies);
  for (OpOperand *use : later)
    use->set(copies.lookup(tensor));
  for (Operation *op : llvm::reverse(ops))
    if (op->use_empty())
      op->erase();
}

} // namespace

bool recomputeAfter(const Peak &peak, Peaks &peaks) {
  std::optional<Recipe> best;
  for (Operation *crest : peak.path)
    for (Value tensor : peak.live)
      if (tensor.getParentBlock() == crest->getBlock() &&
          tensor.getDefiningOp() != crest)
        if (Recipe recipe(tensor, crest, peaks);
            recipe.merit() > (best ? best->merit() : 0))
          best = std::move(recipe);
  if (best)
    best->apply();
  return best.has_value();
}

} // namespace plait::plan
