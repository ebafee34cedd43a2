// Ops are visited last to first, so when an op's turn comes every kernel that
// reads it is known, with the indices. That tells how often each element would
// be computed if the op were not stored. Once is always fine; more often is
// fine for cheap ops; and a row that is read in several passes can be kept on
// the stack. Softmax and the norms become single kernels by these rules alone.
// A value that must be stored joins a later kernel of its shape, if the two
// have something in common.

#include "Kernels/Fusion/Fusions.h"

#include "Kernels/Fusion/Epilogue.h"
#include "Kernels/Sources.h"
#include "Kernels/Work.h"
#include "Plan/IR/Plan.h"
#include "Plan/Transforms/Inputs.h"

using namespace mlir;

namespace plait::kernels {

namespace {

/// A value that takes at most this many operations and loads is not worth
/// storing.
constexpr int64_t kCheap = 3;
/// Nor is one that is computed only this many times in all.
constexpr int64_t kFewEvaluations = 256;
/// A tensor of this many elements leaves the cache, and then storing it and
/// loading it again takes as long as this many operations on each.
constexpr int64_t kUncached = 1 << 17, kRoundTrip = 80;
/// Bounds a kernel's code, and so the time to compile it.
constexpr size_t kMaxKernelSize = 400, kMaxIndexAtoms = 200;
/// A longer row would neither stay in cache nor give threads enough to share.
constexpr int64_t kMaxRow = 16384;

/// Each piece of a threaded kernel repeats the code outside its loops.
constexpr int64_t kTypicalPieces = 64;

size_t countAtoms(ArrayRef<Size> sizes) {
  size_t count = 0;
  for (const Size &size : sizes)
    for (const Size::Term &term : size.terms())
      for (const Size::Factor &atom : term.factors)
        count += 1 + countAtoms(atom->lhs) + countAtoms(atom->rhs);
  return count;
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

/// Whether `op` puts rows before and after a tensor. All lanes of a vector then
/// read the same one of its inputs.
bool addsHalo(Operation *op) {
  auto joined = dyn_cast<stablehlo::ConcatenateOp>(op);
  return joined && op->getNumOperands() == 3 &&
         joined.getDimension() + 1 < shapeOf(joined).size();
}

class Planner {
public:
  Planner(Block &block, const Ranges &ranges, bool separate)
      : block(block), ranges(ranges), separate(separate) {}

  FusionPlan run();

private:
  void findEpilogues();
  void estimateCosts();
  void visit(Operation *op);
  void add(Operation *op, Kernel &kernel);
  void store(Operation *op, Kernel &kernel);
  void need(Value value, Operation *user);
  bool wouldOutliveOperand(Operation *op, ArrayRef<Kernel *> readers) const;
  Kernel *findHost(Operation *op, ArrayRef<Kernel *> readers);
  bool wantsOtherLanes(Operation *reduction, const Kernel &kernel) const;
  std::optional<int64_t> costFromOneTensor(Operation *op) const;
  bool shouldRepeat(Operation *op, ArrayRef<Kernel *> readers);
  bool tryCachingRow(Operation *op, ArrayRef<Kernel *> readers);
  double estimate(const Size &size) const;
  double tripsOf(const Loop *loop, const Kernel &kernel) const;

  Block &block;
  const Ranges &ranges;
  bool separate;

  FusionPlan decided;
  std::deque<Kernel> kernels;
  DenseMap<Operation *, SetVector<Kernel *>> readersOf;
  /// Ops whose results something needs in memory, and the first op that does.
  DenseMap<Operation *, Operation *> needed;
  /// The first op that updates each value in place.
  DenseMap<Value, Operation *> updateOf;
  /// For an anchor and each op of its epilogue, the last of them.
  DenseMap<Operation *, Operation *> epilogueEnd;
  /// What one element costs if nothing that may be repeated is stored.
  DenseMap<Operation *, int64_t> fullCost;
};

/// Judges at large sizes, since a choice that is right only for a typical size
/// of 1 could be quadratic at the others.
double Planner::estimate(const Size &size) const {
  constexpr int64_t kLarge = 1024;
  return static_cast<double>(
      size.substitute([&](StringRef name) {
            Size symbol = Size::symbol(name);
            return Size(std::max(ranges.typicalOf(symbol),
                                 std::min(ranges.rangeOf(symbol).max, kLarge)));
          })
          .constantTerm());
}

double Planner::tripsOf(const Loop *loop, const Kernel &kernel) const {
  double trips = estimate(loop->trips);
  if (loop->domainLoop()->parent)
    return trips;
  auto outer = llvm::filter_to_vector(kernel.accesses.domainLoops(),
                                      [](const Loop *loop) { return loop; });
  bool isOneRow = outer.empty() ||
                  (outer.size() == 1 && estimate(outer[0]->extent) <= kMaxRow);
  return isOneRow ? trips : trips * kTypicalPieces;
}

void Planner::findEpilogues() {
  for (Operation &op : llvm::reverse(block)) {
    if (!op.hasTrait<Anchor>())
      continue;
    SmallVector<Operation *> ops = findEpilogue(
        &op, [&](Operation *other) { return epilogueEnd.contains(other); });
    for (Operation *member : ops)
      epilogueEnd[member] = ops.back();
  }
}

void Planner::estimateCosts() {
  constexpr int64_t kLoad = 1, kDear = 1000;
  for (Operation &op : block.without_terminator()) {
    int64_t cost = costOf(&op);
    auto inputCosts =
        llvm::map_to_vector(plan::inputsOf(&op), [&](Value input) {
          return fullCost.lookup_or(input.getDefiningOp(), kLoad);
        });
    if (isData(&op) || isReduction(&op) || isa<stablehlo::ReinterpretOp>(op) ||
        epilogueEnd.contains(&op) || isAlwaysStored(&op))
      cost = kLoad;
    else if (addsHalo(&op))
      cost += *llvm::max_element(inputCosts);
    else if (!isa<stablehlo::BroadcastInDimOp>(op))
      cost += llvm::sum_of(inputCosts);
    fullCost[&op] = std::min(cost, kDear);
  }
}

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

/// A long reduction may want lanes of its own, and would then leave all the
/// dear work around it to scalar code.
bool Planner::wantsOtherLanes(Operation *reduction,
                              const Kernel &kernel) const {
  constexpr int64_t kLong = 32, kDearWork = 60;
  double elements = estimate(product(domainOf(reduction)));
  return elements > 1 &&
         elements == estimate(product(domainOf(kernel.root()))) &&
         estimate(product(reducedExtents(reduction))) >= kLong &&
         fullCost.lookup(kernel.root()) >= kDearWork;
}

/// What an element of `op` costs, if elementwise ops make it from no more than
/// one tensor of its size, as they make the terms of an activation's gradient.
std::optional<int64_t> Planner::costFromOneTensor(Operation *op) const {
  SetVector<Value> sources(llvm::from_range, op->getResults());
  int64_t cost = 0, tensors = 0;
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *source = sources[next].getDefiningOp();
    if (source && isElementwise(source) && !epilogueEnd.contains(source)) {
      cost += costOf(source);
      sources.insert_range(source->getOperands());
    } else if (!isBroadcastOrConstant(sources[next])) {
      ++tensors;
    }
    if (tensors > 1 || cost > kRoundTrip)
      return std::nullopt;
  }
  return cost;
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
      if (countAtoms(access.index) > kMaxIndexAtoms)
        return false;
  if (costOf(op) == 0)
    return true;
  if (needed.contains(op))
    return false;

  double evaluations = 0;
  // The most evaluations in a row that no other thread can take a part of.
  double longestRun = 1;
  for (Kernel *kernel : readers) {
    ArrayRef<Access> accesses = kernel->accesses.of(op);
    if (kernel->accesses.size() + accesses.size() > kMaxKernelSize ||
        (isReduction(op) && !kernel->takesLoops))
      return false;
    if (isReduction(op) && wantsOtherLanes(op, *kernel))
      return false;
    for (const Access &access : accesses) {
      evaluations += tripsOf(access.loop, *kernel);
      longestRun =
          std::max(longestRun, estimate(access.loop->trips) /
                                   estimate(access.loop->domainLoop()->trips));
    }
  }
  double elements = estimate(product(domainOf(op)));
  if (isReduction(op))
    return evaluations <= elements &&
           longestRun * estimate(product(reducedExtents(op))) <= kMaxRow;
  if (evaluations <= std::max<double>(elements, kFewEvaluations) ||
      fullCost[op] <= kCheap)
    return true;
  // A single reader keeps a row, or has the value's neighbours at hand.
  std::optional<int64_t> cost =
      isElementwise(op) && elements >= kUncached && readers.size() > 1
          ? costFromOneTensor(op)
          : std::nullopt;
  return cost && (evaluations / elements - 1) * static_cast<double>(*cost) <=
                     kRoundTrip;
}

bool Planner::tryCachingRow(Operation *op, ArrayRef<Kernel *> readers) {
  // A reduction wants the choice of lanes that only a kernel's root has.
  if (separate || costOf(op) == 0 || needed.contains(op) ||
      readers.size() != 1 || isReduction(op) || isAlwaysStored(op))
    return false;
  Kernel &kernel = *readers.front();
  const Loop *loop = kernel.accesses.commonRowLoop(op);
  if (!loop ||
      countAtoms(kernel.accesses.of(op).front().index) > kMaxIndexAtoms ||
      !kernel.takesLoops || kernel.accesses.size() >= kMaxKernelSize)
    return false;
  Shape shape = domainOf(op);
  int64_t length = ranges.rangeOf(shape.back()).max;
  if (length > kMaxRow ||
      tripsOf(loop, kernel) > estimate(product(ArrayRef(shape).drop_back())))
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
  for (Value input : plan::inputsOf(op, stored))
    if (Operation *source = input.getDefiningOp())
      readersOf[source].insert(&kernel);
}

void Planner::visit(Operation *op) {
  SmallVector<Kernel *> readers(readersOf.lookup(op).getArrayRef());
  if (isData(op) || (readers.empty() && !needed.contains(op)))
    return;

  Operation *end = epilogueEnd.lookup(op);
  bool retypes = isa<stablehlo::ReinterpretOp>(op);
  bool repeated =
      end ? end != op
          : !retypes && !isa<stablehlo::LibraryCallOp>(op) &&
                (isa<stablehlo::ReshapeOp>(op) ||
                 !wouldOutliveOperand(op, readers)) &&
                (shouldRepeat(op, readers) || tryCachingRow(op, readers));
  if (repeated) {
    for (Kernel *kernel : readers)
      add(op, *kernel);
    if (!needed.contains(op))
      return;
  }
  if (retypes || (!end && isa<stablehlo::ReshapeOp>(op))) {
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
  findEpilogues();
  estimateCosts();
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
