// Ops are visited last to first, so when an op's turn comes every kernel that
// reads it is known, with the indices. That tells how often each element would
// be computed if the op were not stored, which RepeatCosts.h judges. Failing
// that, a row that is read in several passes can be kept on the stack. Softmax
// and the norms become single kernels by these rules alone. A value that must
// be stored joins a later kernel of its shape, if the two have something in
// common.

#include "Kernels/Fusion/Fusions.h"

#include "Kernels/Fusion/Epilogue.h"
#include "Kernels/Fusion/RepeatCosts.h"
#include "Kernels/Sources.h"
#include "Kernels/Work.h"
#include "Support/Dataflow.h"

using namespace mlir;

namespace plait::kernels {
namespace {

/// Bounds a kernel's code, and so the time to compile it.
constexpr size_t kMaxKernelSize = 400, kMaxIndexAtoms = 200;

bool isTooLong(ArrayRef<Size> index) {
  size_t atoms = 0;
  for (const Size &position : index)
    atoms += position.countAtoms();
  return atoms > kMaxIndexAtoms;
}

struct Kernel {
  Kernel(Operation *root, const Ranges &ranges, bool anchored)
      : accesses(root, ranges, anchored),
        takesLoops(!anchored && !isAlwaysStored(root)) {}

  Operation *root() const { return fusion.stored.front(); }

  Fusion fusion;
  Accesses accesses;
  /// Whether its schedule can nest reductions and keep rows.
  bool takesLoops;
  int64_t cachedBytes = 0;
  /// What its results have in their `sourcesOf`.
  SmallPtrSet<Value, 8> sources;
};

class Planner {
public:
  Planner(Block &block, const Ranges &ranges, bool separate)
      : block(block), ranges(ranges), separate(separate) {}

  FusionPlan run();

private:
  void visit(Operation *op);
  void add(Operation *op, Kernel &kernel);
  void store(Operation *op, Kernel &kernel);
  void need(Value value, Operation *user);
  bool wouldOutliveOperand(Operation *op, ArrayRef<Kernel *> readers) const;
  Kernel *findHost(Operation *op, ArrayRef<Kernel *> readers);
  bool tryRepeating(Operation *op, ArrayRef<Kernel *> readers);
  bool shouldRepeat(Operation *op, ArrayRef<Kernel *> readers);
  bool tryCachingRow(Operation *op, ArrayRef<Kernel *> readers);

  Block &block;
  const Ranges &ranges;
  bool separate;
  EpilogueEnds epilogueEnd = findEpilogues(block);
  RepeatCosts costs{block, ranges, epilogueEnd};

  FusionPlan decided;
  std::deque<Kernel> kernels;
  DenseMap<Operation *, SetVector<Kernel *>> readersOf;
  /// Ops whose results something needs in memory, and the first op that does.
  DenseMap<Operation *, Operation *> needed;
  /// The first op that updates each value in place.
  DenseMap<Value, Operation *> updateOf;
};

/// An update must work on a copy if it, or a kernel after it, still reads the
/// old value.
bool Planner::wouldOutliveOperand(Operation *op,
                                  ArrayRef<Kernel *> readers) const {
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    Operation *update = updateOf.lookup(withoutReshapes(operand));
    return update && llvm::any_of(readers, [&](Kernel *kernel) {
             return !kernel->root()->isBeforeInBlock(update);
           });
  });
}

/// With `kMaxKernelSize`, this keeps a kernel's arguments within a GPU's 32 KB.
bool wouldCrowd(Operation *op, const Kernel *kernel) {
  constexpr unsigned kFewOperands = 8, kMaxOperands = 640;
  if (op->getNumOperands() <= kFewOperands)
    return false;
  unsigned operands = op->getNumOperands();
  for (Operation *member : kernel->fusion.ops)
    if (member->getNumOperands() > kFewOperands)
      operands += member->getNumOperands();
  return operands > kMaxOperands;
}

bool Planner::shouldRepeat(Operation *op, ArrayRef<Kernel *> readers) {
  if (isSplat(op))
    return true;
  if (separate || isAlwaysStored(op) || op->hasAttr(kStored) ||
      llvm::any_of(readers, std::bind_front(wouldCrowd, op)))
    return false;
  // Each reshape can double an index expression.
  for (Kernel *kernel : readers)
    for (const Access &access : kernel->accesses.of(op))
      if (isTooLong(access.index))
        return false;
  if (costOf(op) == 0)
    return true;
  if (needed.contains(op))
    return false;

  SmallVector<const Accesses *> accesses;
  for (Kernel *kernel : readers) {
    if (kernel->accesses.size() + kernel->accesses.of(op).size() >
        kMaxKernelSize)
      return false;
    if (isReduction(op) &&
        (!kernel->takesLoops || costs.wantsOtherLanes(op, kernel->root())))
      return false;
    accesses.push_back(&kernel->accesses);
  }
  return costs.isWorthRepeating(op, accesses);
}

bool Planner::tryCachingRow(Operation *op, ArrayRef<Kernel *> readers) {
  // A reduction wants the choice of lanes that only a kernel's root has.
  if (separate || costOf(op) == 0 || needed.contains(op) ||
      readers.size() != 1 || isReduction(op) || isAlwaysStored(op))
    return false;
  Kernel &kernel = *readers.front();
  const Loop *loop = kernel.accesses.commonRowLoop(op);
  if (!loop || isTooLong(kernel.accesses.of(op).front().index) ||
      !kernel.takesLoops || kernel.accesses.size() >= kMaxKernelSize)
    return false;
  int64_t length = ranges.rangeOf(domainOf(op).back()).max;
  if (length > RepeatCosts::kMaxRow ||
      !costs.computesRowsOnce(op, loop, kernel.accesses))
    return false;
  int64_t bytes =
      length *
      std::max<int64_t>(bytesPerElement(getElementTypeOrSelf(op->getResult(0))),
                        sizeof(float));
  if (kernel.cachedBytes + bytes > kMaxCachedBytes)
    return false;
  kernel.cachedBytes += bytes;
  kernel.fusion.cachedRows.insert(op);
  kernel.accesses.cacheRow(op);
  return true;
}

/// Whether the `readers` of `op` will compute it themselves.
bool Planner::tryRepeating(Operation *op, ArrayRef<Kernel *> readers) {
  if (isa<stablehlo::LibraryCallOp, stablehlo::ReinterpretOp>(op))
    return false;
  // A stored reshape would be a view, and so read the old value too.
  if (!isa<stablehlo::ReshapeOp>(op) && wouldOutliveOperand(op, readers))
    return false;
  return shouldRepeat(op, readers) || tryCachingRow(op, readers);
}

/// A kernel that can store `op` along with its own results. It runs where its
/// root is, so nothing else may need `op` before that.
Kernel *Planner::findHost(Operation *op, ArrayRef<Kernel *> readers) {
  constexpr size_t kMaxCandidates = 64, kMaxResults = 64;
  if (separate || !isElementwise(op))
    return nullptr;
  SetVector<Value> sources = sourcesOf(op->getResults(), isElementwise);
  Operation *deadline = needed.lookup_or(op, block.getTerminator());
  Shape domain = domainOf(op);
  size_t tried = 0;
  for (Kernel &kernel : llvm::reverse(kernels)) {
    if (!kernel.root()->isBeforeInBlock(deadline) || ++tried > kMaxCandidates)
      return nullptr;
    if (kernel.takesLoops && isElementwise(kernel.root()) &&
        domainOf(kernel.root()) == domain &&
        kernel.fusion.stored.size() < kMaxResults &&
        kernel.accesses.size() < kMaxKernelSize / 2 &&
        kernel.accesses.readsOnlyInStep(op->getResult(0)) &&
        !wouldOutliveOperand(op, &kernel) &&
        llvm::any_of(sources,
                     [&](Value x) { return kernel.sources.contains(x); }))
      return &kernel;
    if (llvm::is_contained(readers, &kernel))
      return nullptr;
  }
  return nullptr;
}

void Planner::need(Value value, Operation *user) {
  if (Operation *op = value.getDefiningOp())
    if (Operation *&first = needed[op]; !first || user->isBeforeInBlock(first))
      first = user;
}

void Planner::store(Operation *op, Kernel &kernel) {
  kernel.fusion.stored.push_back(op);
  kernel.sources.insert_range(sourcesOf(op->getResults(), isElementwise));
  add(op, kernel);
}

void Planner::add(Operation *op, Kernel &kernel) {
  kernel.fusion.ops.push_back(op);
  kernel.accesses.expand(op);
  size_t stored = needsStoredOperands(op) ? op->getNumOperands()
                                          : overwrittenOperands(op).size();
  for (Value input : op->getOperands().take_front(stored))
    need(input, kernel.root());
  for (Value input : inputsOf(op, stored))
    if (Operation *source = input.getDefiningOp())
      readersOf[source].insert(&kernel);
}

void Planner::visit(Operation *op) {
  SmallVector<Kernel *> readers(readersOf.lookup(op).getArrayRef());
  if (isData(op) || (readers.empty() && !needed.contains(op)))
    return;

  Operation *end = epilogueEnd.lookup(op);
  if (end ? end != op : tryRepeating(op, readers)) {
    for (Kernel *kernel : readers)
      add(op, *kernel);
    if (!needed.contains(op))
      return;
  }
  if (!end && isa<stablehlo::ReinterpretOp, stablehlo::ReshapeOp>(op)) {
    decided.views.push_back(op);
    need(op->getOperand(0), op);
    return;
  }
  Kernel *host = end ? nullptr : findHost(op, readers);
  if (host)
    host->accesses.store(op);
  store(op, host ? *host : kernels.emplace_back(op, ranges, end != nullptr));
}

FusionPlan Planner::run() {

  for (Value result : block.getTerminator()->getOperands())
    need(result, block.getTerminator());
  for (Operation &op : block)
    for (Value old : overwrittenOperands(&op))
      updateOf.try_emplace(withoutReshapes(old), &op);
  for (Operation &op : llvm::reverse(block.without_terminator()))
    visit(&op);
  for (Kernel &kernel : llvm::reverse(kernels))
    decided.fusions.push_back(std::move(kernel.fusion));
  return std::move(decided);
}

} // namespace

FusionPlan planFusions(Block &block, const Ranges &ranges, bool separate) {
  return Planner(block, ranges, separate).run();
}

} // namespace plait::kernels
