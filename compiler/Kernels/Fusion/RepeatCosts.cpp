#include "Kernels/Fusion/RepeatCosts.h"

#include "Kernels/Sources.h"
#include "Kernels/Work.h"
#include "Support/Dataflow.h"

using namespace mlir;

namespace plait::kernels {

/// A value that takes at most this many operations and loads is not worth
/// storing.
constexpr int64_t kCheap = 3;
/// Nor is one that is computed only this many times in all.
constexpr int64_t kFewEvaluations = 256;
/// A tensor of this many elements leaves the cache, and then storing it and
/// loading it again takes as long as this many operations on each.
constexpr int64_t kUncached = 1 << 17, kRoundTrip = 80;
/// Each piece of a threaded kernel repeats the code outside its loops.
constexpr int64_t kTypicalPieces = 64;

RepeatCosts::RepeatCosts(Block &block, const Ranges &ranges,
                         const EpilogueEnds &epilogues)
    : ranges(ranges), epilogues(epilogues) {
  constexpr int64_t kDear = 1000;
  for (Operation &op : block.without_terminator())
    fullCost[&op] = std::min(costWithInputs(&op), kDear);
}

/// Whether `op` puts rows after rows. All lanes of a vector then read the same
/// one of its inputs.
static bool stacksRows(Operation *op) {
  auto joined = dyn_cast<stablehlo::ConcatenateOp>(op);
  return joined && joined.getDimension() + 1 < shapeOf(joined).size();
}

int64_t RepeatCosts::costWithInputs(Operation *op) const {
  constexpr int64_t kLoad = 1;
  if (isData(op) || isReduction(op) || isa<stablehlo::ReinterpretOp>(op) ||
      epilogues.contains(op) || isAlwaysStored(op))
    return kLoad;
  if (isa<stablehlo::BroadcastInDimOp>(op))
    return costOf(op);
  auto inputs = llvm::map_to_vector(inputsOf(op), [&](Value input) {
    return fullCost.lookup_or(input.getDefiningOp(), kLoad);
  });
  return costOf(op) +
         (stacksRows(op) ? *llvm::max_element(inputs) : llvm::sum_of(inputs));
}

/// What an element of `op` costs, if elementwise ops make it from no more than
/// one tensor of its size, as they make the terms of an activation's gradient.
std::optional<int64_t> RepeatCosts::costFromOneTensor(Operation *op) const {
  SetVector<Value> sources(llvm::from_range, op->getResults());
  int64_t cost = 0, tensors = 0;
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *source = sources[next].getDefiningOp();
    if (source && isElementwise(source) && !epilogues.contains(source)) {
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

/// Judges at large sizes, since a choice that is right only for a typical size
/// of 1 could be quadratic at the others.
double RepeatCosts::estimate(const Size &size) const {
  constexpr int64_t kLarge = 1024;
  return static_cast<double>(
      size.substitute([&](StringRef name) {
            Size symbol = Size::symbol(name);
            return Size(std::max(ranges.typicalOf(symbol),
                                 std::min(ranges.rangeOf(symbol).max, kLarge)));
          })
          .constantTerm());
}

double RepeatCosts::tripsOf(const Loop *loop, const Accesses &kernel) const {
  double trips = estimate(loop->trips);
  if (loop->domainLoop()->parent)
    return trips;
  auto outer = llvm::filter_to_vector(kernel.domainLoops(),
                                      [](const Loop *loop) { return loop; });
  bool isOneRow = outer.empty() ||
                  (outer.size() == 1 && estimate(outer[0]->extent) <= kMaxRow);
  return isOneRow ? trips : trips * kTypicalPieces;
}

bool RepeatCosts::isWorthRepeating(Operation *op,
                                   ArrayRef<const Accesses *> readers) const {
  double evaluations = 0;
  // The most evaluations in a row that no other thread can take a part of.
  double longestRun = 1;
  for (const Accesses *kernel : readers)
    for (const Access &access : kernel->of(op)) {
      evaluations += tripsOf(access.loop, *kernel);
      longestRun =
          std::max(longestRun, estimate(access.loop->trips) /
                                   estimate(access.loop->domainLoop()->trips));
    }
  double elements = estimate(product(domainOf(op)));
  if (isReduction(op))
    return evaluations <= elements &&
           longestRun * estimate(product(reducedExtents(op))) <= kMaxRow;
  if (evaluations <= std::max<double>(elements, kFewEvaluations) ||
      fullCost.lookup(op) <= kCheap)
    return true;
  // A single reader keeps a row, or has the value's neighbours at hand.
  std::optional<int64_t> cost =
      isElementwise(op) && elements >= kUncached && readers.size() > 1
          ? costFromOneTensor(op)
          : std::nullopt;
  return cost && (evaluations / elements - 1) * static_cast<double>(*cost) <=
                     kRoundTrip;
}

bool RepeatCosts::computesRowsOnce(Operation *op, const Loop *loop,
                                   const Accesses &kernel) const {
  Shape shape = domainOf(op);
  return tripsOf(loop, kernel) <=
         estimate(product(ArrayRef(shape).drop_back()));
}

bool RepeatCosts::wantsOtherLanes(Operation *reduction, Operation *root) const {
  constexpr int64_t kLong = 32, kDearWork = 60;
  double elements = estimate(product(domainOf(reduction)));
  return elements > 1 && elements == estimate(product(domainOf(root))) &&
         estimate(product(reducedExtents(reduction))) >= kLong &&
         fullCost.lookup(root) >= kDearWork;
}

} // namespace plait::kernels
