#include "Backends/CPU/Schedules/LoopSchedule.h"

#include "Kernels/Accesses.h"
#include "Kernels/Emit/Reduction.h"
#include "Kernels/Work.h"
#include "Plan/IR/Plan.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {
namespace {

/// Enough tasks to balance any likely number of threads.
constexpr int64_t kEnoughTasks = 64;
/// The work in one piece of a long loop over lanes.
constexpr int64_t kWorkPerTask = 8192;
/// In units of one scalar operation.
constexpr double kGatheredLoad = 2, kBandedLoad = 0.5, kScatteredStore = 4,
                 kCombiningLanes = 8, kTakingTurns = 12;
/// The floats in a cache line.
constexpr int64_t kLine = 16;
/// The steps that unrolling may make of a kernel.
constexpr int64_t kMaxUnrolledSteps = 600;
constexpr int64_t kLongUnrolled = 12;
/// What it costs to hand a few elements from one vector kernel to the next,
/// through memory.
constexpr double kHandOver = 100;
/// With this many elements along the lanes, the next kernel has vectors too.
constexpr int64_t kMinFullVector = 8;
/// With fewer, no vector repays its shuffles.
constexpr int64_t kMinUsefulLanes = 4;

/// Something that the kernel does for each element of a value.
struct Step {
  const Access &access;
  int64_t cost;
  /// Of a load or a store: where, and the price per element if lanes are apart.
  Size offset = 0;
  double scatteredCost = 0;
  /// The op, unless it is a load or a store.
  Operation *op = nullptr;
  /// Of a load whose neighbours in memory come in other trips: their loop.
  std::optional<size_t> bandLoop = std::nullopt;
  const Loop *loop = access.loop->withoutConditions();

  bool isInInnerLoop() const { return loop->kind == Loop::Kind::Inner; }
};

bool uses(ArrayRef<Size> sizes, const Loop *loop) {
  return llvm::any_of(sizes, [&](const Size &size) {
    return size.uses(*loop->variable.symbolName());
  });
}

std::optional<Size> strideAlong(const Size &size, const Loop *loop) {
  return size.coefficientOf(*loop->variable.symbolName());
}

class Scheduler {
public:
  Scheduler(func::FuncOp kernel, const EmitOptions &options)
      : kernel(kernel), ranges(rangesOf(kernel)), accesses(kernel, ranges) {
    schedule.options = options;
  }

  LoopSchedule run();

private:
  using Group = SmallVector<const Loop *>;

  void collectSteps();
  bool canJoin(const Loop *outer, const Loop *inner) const;
  void groupDimensions();
  void findBands();
  double lanesUsed(const Size &extent) const;
  double costWith(std::optional<size_t> laneLoop) const;
  bool isInWindow(size_t loop) const;
  bool allowsLanes(size_t loop) const;
  int64_t countSteps(function_ref<bool(const Loop *)> isUnrolled) const;
  bool fitsBand(size_t loop, int64_t band) const;
  void unrollReductions();
  std::pair<const Loop *, double> hoisted(const Step &step) const;
  double chooseLanes();
  bool tryUnrollingAll(double costWithLanes);
  void unrollInsideLanes();
  void chooseBand();
  bool hasStencilAlongLanes() const;
  void chooseTasks();

  func::FuncOp kernel;
  LoopSchedule schedule;
  EmitOptions &options = schedule.options;
  Ranges ranges;
  Accesses accesses;
  SmallVector<Step> steps;
  /// The steps that load four bytes of a row.
  SmallVector<size_t> wordLoads;
  /// Expressions that would need a division if loops were joined carelessly.
  SmallVector<Size> probes;
  SmallVector<Group> groups;
};

void Scheduler::collectSteps() {
  for (BlockArgument argument : kernel.getArguments())
    for (const Access &access : accesses.of(argument)) {
      probes.push_back(offsetIn(kernel, argument.getArgNumber(), access.index));
      steps.push_back({access, 1, probes.back(), kGatheredLoad});
      if (bytesPerElement(getElementTypeOrSelf(argument)) == sizeof(float) &&
          !hasBatchLast(kernel, argument.getArgNumber()))
        wordLoads.push_back(steps.size() - 1);
    }
  for (Operation &op : kernel.front().without_terminator())
    for (const Access &access : accesses.of(&op)) {
      steps.push_back({access, costOf(&op), 0, 0, &op});
      if (auto iota = dyn_cast<stablehlo::IotaOp>(op))
        probes.push_back(access.index[iota.getIotaDimension()]);
      if (isa<stablehlo::ConcatenateOp, stablehlo::PadOp>(op))
        for (auto [position, before, after] :
             llvm::zip(access.index, shapeOf(op.getOperand(0)),
                       shapeOf(op.getResult(0))))
          if (before != after || isa<stablehlo::PadOp>(op))
            probes.push_back(position);
      if (op.hasAttr(kCachesRow))
        llvm::append_range(probes, access.index);
    }

  Operation *root = rootOf(kernel);
  const Access &written = accesses.of(root).front();
  Index target = written.index;
  if (!overwrittenOperands(root).empty())
    target = operandIndex(root->getOpOperand(0), target,
                          Index(shapeOf(root->getResult(0)).size()), ranges);
  for (size_t number : llvm::seq(kernel.getNumResults())) {
    probes.push_back(
        offsetIn(kernel, kernel.getNumArguments() + number, target));
    steps.push_back({written, 1, probes.back(), kScatteredStore});
  }
}

bool Scheduler::canJoin(const Loop *outer, const Loop *inner) const {
  return !isa<stablehlo::ScatterOp>(rootOf(kernel)) &&
         llvm::all_of(probes, [&](const Size &probe) {
           std::optional<Size> small = strideAlong(probe, inner);
           return small && strideAlong(probe, outer) == *small * inner->extent;
         });
}

void Scheduler::groupDimensions() {
  Shape domain = domainOf(rootOf(kernel));
  for (auto [loop, extent] : llvm::zip(accesses.domainLoops(), domain)) {
    if (groups.empty() ||
        (loop && !groups.back().empty() &&
         (options.lanes == 1 || !canJoin(groups.back().back(), loop)))) {
      groups.emplace_back();
      schedule.loops.emplace_back();
    }
    if (loop)
      groups.back().push_back(loop);
    schedule.loops.back().push_back(extent);
  }
}

double Scheduler::lanesUsed(const Size &extent) const {
  int64_t length = std::max<int64_t>(ranges.typicalOf(extent), 1);
  return static_cast<double>(length) /
         static_cast<double>(llvm::divideCeil(length, options.lanes));
}

/// A measure of the code's length.
int64_t
Scheduler::countSteps(function_ref<bool(const Loop *)> isUnrolled) const {
  int64_t count = 0;
  for (const Step &step : steps) {
    Size copies = step.cost > 0;
    for (const Loop *loop = step.loop; loop; loop = loop->parent)
      if (isUnrolled(loop))
        copies *= loop->extent;
    count += copies.constant()
                 ? std::min(copies.constantTerm(), kMaxUnrolledSteps + 1)
                 : kMaxUnrolledSteps + 1;
  }
  return count;
}

bool Scheduler::fitsBand(size_t loop, int64_t band) const {
  constexpr int64_t kMaxSteps = 128;
  return mod(product(schedule.loops[loop]), band) == 0 &&
         band * countSteps([](const Loop *) { return false; }) <= kMaxSteps;
}

void Scheduler::findBands() {
  constexpr int64_t kMinElements = 1024;
  if (isa<stablehlo::ScatterOp>(rootOf(kernel)) ||
      llvm::any_of(steps, std::mem_fn(&Step::isInInnerLoop)) ||
      ranges.typicalOf(steps.back().loop->trips) < kMinElements)
    return;
  for (size_t number : wordLoads)
    for (auto [loop, group] : llvm::enumerate(groups))
      if (!group.empty() && fitsBand(loop, kQuad)) {
        Step &step = steps[number];
        std::optional<Size> stride = strideAlong(step.offset, group.back());
        // A run of one cache line continues along this loop, as in packing.
        bool continuesLine = stride == Size(kLine) &&
                             loop + 2 < groups.size() &&
                             product(schedule.loops.back()) == kLine;
        if (stride == Size(1) && (loop + 1 < groups.size() || !step.bandLoop)) {
          step.bandLoop = loop;
          step.scatteredCost = kBandedLoad;
        } else if (continuesLine) {
          step.bandLoop = loop;
        }
      }
}

void Scheduler::unrollReductions() {
  for (int64_t trips : {16, 4, 0}) {
    options.unrolledTrips = trips;
    if (countSteps([&](const Loop *loop) {
          return loop->kind == Loop::Kind::Inner &&
                 options.unrolls(loop->extent);
        }) <= kMaxUnrolledSteps / 2)
      return;
  }
}

/// The loop in which a step ends up once reductions are unrolled, and how often
/// it runs in all.
std::pair<const Loop *, double> Scheduler::hoisted(const Step &step) const {
  const Loop *loop = step.access.loop;
  Size copies = 1;
  for (; loop != step.access.floor; loop = loop->parent) {
    if (loop->kind == Loop::Kind::Condition || !uses(step.access.index, loop))
      continue;
    if (loop->kind != Loop::Kind::Inner || !options.unrolls(loop->extent))
      break;
    copies *= loop->extent;
  }
  return {loop, ranges.typicalOf(loop->trips * copies)};
}

double Scheduler::costWith(std::optional<size_t> laneLoop) const {
  double total = 0;
  for (const Step &step : steps) {
    auto times = static_cast<double>(ranges.typicalOf(step.access.loop->trips));
    auto cost = static_cast<double>(step.cost);
    // The lanes that apply to this step: the schedule's, or a reduction's own.
    Group lanes;
    double used = 1;
    if (laneLoop && step.loop->isWithin(groups[*laneLoop].front())) {
      const Loop *loop = nullptr;
      std::tie(loop, times) = hoisted(step);
      if (loop->isWithin(groups[*laneLoop].front())) {
        lanes = groups[*laneLoop];
        used = lanesUsed(product(schedule.loops[*laneLoop]));
      }
    } else {
      if (step.isInInnerLoop() &&
          ranges.rangeOf(step.loop->extent).max >= kMinReductionLanes) {
        lanes = {step.loop};
        used = lanesUsed(step.loop->extent);
      }
      if (step.op && isReduction(step.op))
        cost += kCombiningLanes;
    }
    bool scattered =
        llvm::any_of(lanes,
                     [&](auto *loop) { return uses(step.offset, loop); }) &&
        strideAlong(step.offset, lanes.back()) != Size(1);
    total += times * (scattered ? step.scatteredCost : cost / used);
  }
  if (laneLoop && isa<stablehlo::ScatterOp>(rootOf(kernel)) &&
      !isInWindow(*laneLoop))
    total += kTakingTurns *
             static_cast<double>(ranges.typicalOf(steps.back().loop->trips));
  return total;
}

/// Whether a loop of a scatter stays within one window, where lanes cannot
/// meet.
bool Scheduler::isInWindow(size_t loop) const {
  auto scatter = cast<stablehlo::ScatterOp>(rootOf(kernel));
  Index window =
      pick(accesses.of(scatter).front().index,
           scatter.getScatterDimensionNumbers().getUpdateWindowDims());
  return llvm::any_of(groups[loop],
                      [&](auto *member) { return uses(window, member); });
}

bool Scheduler::allowsLanes(size_t loop) const {
  auto varies = [&](ArrayRef<Size> index) {
    return llvm::any_of(groups[loop],
                        [&](auto *member) { return uses(index, member); });
  };
  // Lanes that may meet take turns, which keeps the order only in the innermost
  // loop.
  if (isa<stablehlo::ScatterOp>(rootOf(kernel)))
    return isInWindow(loop) ||
           (loop + 1 == groups.size() && !groups[loop].empty());
  // Each lane then keeps rows of its own.
  constexpr int64_t kMaxRowPerLane = 32;
  return !groups[loop].empty() && llvm::none_of(steps, [&](const Step &step) {
    return step.op && step.op->hasAttr(kCachesRow) &&
           varies(ArrayRef(step.access.index).drop_back()) &&
           !ranges.provesAtMost(shapeOf(step.op->getResult(0)).back(),
                                kMaxRowPerLane);
  });
}

/// Returns the cost with them.
double Scheduler::chooseLanes() {
  std::optional<size_t> best;
  double lowest = costWith(best);
  for (size_t loop : llvm::reverse(llvm::seq(groups.size())))
    if (double cost = allowsLanes(loop) ? costWith(loop) : lowest;
        cost < lowest) {
      lowest = cost;
      best = loop;
    }
  if (!best)
    return lowest;
  // A reduction inside the lanes waits for its own last step, so it needs more
  // registers in flight. Unrolled, it has enough to do, and they would spill.
  int64_t registers = isa<stablehlo::ScatterOp>(rootOf(kernel)) ? 1 : 2;
  bool unrollsLongOnes = false;
  for (const Step &step : steps)
    if (step.isInInnerLoop() && step.loop->isWithin(groups[*best].front())) {
      if (!options.unrolls(step.loop->extent))
        registers = 4;
      else if (step.loop->extent.constantTerm() >= kLongUnrolled)
        unrollsLongOnes = true;
    }
  if (unrollsLongOnes)
    registers = std::min<int64_t>(registers, 2);
  schedule.laneLoop = *best;
  schedule.width = options.widthFor(
      ranges.typicalOf(product(schedule.loops[*best])), registers);
  return lowest;
}

/// As straight scalar code, a tiny kernel lets a loop keep its operands in
/// registers.
bool Scheduler::tryUnrollingAll(double costWithLanes) {
  int64_t along =
      schedule.width > 1
          ? ranges.typicalOf(product(schedule.loops[schedule.laneLoop]))
          : kMinUsefulLanes;
  double handOver = along >= kMinFullVector    ? 0
                    : along >= kMinUsefulLanes ? kHandOver
                                               : kMaxUnrolledSteps;
  if (!kernel->hasAttr(plan::kInLoop) || !schedule.work.constant() ||
      schedule.work.constantTerm() > kMaxUnrolledSteps ||
      !product(domainOf(rootOf(kernel))).constant() ||
      static_cast<double>(schedule.work.constantTerm()) >
          costWithLanes + handOver)
    return false;
  schedule.width = options.lanes = 1;
  schedule.firstUnrolled = 0;
  options.unrolledTrips = kMaxUnrolledSteps;
  return true;
}

/// Then the parts of a concatenation along a short dimension need no branches.
void Scheduler::unrollInsideLanes() {
  constexpr int64_t kShort = 4;
  if (schedule.width == 1)
    return;
  for (size_t loop = groups.size() - 1; loop > schedule.laneLoop; --loop) {
    Size extent = product(schedule.loops[loop]);
    auto isUnrolled = [&](const Loop *other) {
      return other->kind == Loop::Kind::Inner
                 ? options.unrolls(other->extent)
                 : other->isWithin(groups[loop].front());
    };
    if (!extent.constant() || extent.constantTerm() > kShort ||
        countSteps(isUnrolled) > kMaxUnrolledSteps)
      return;
    schedule.firstUnrolled = loop;
  }
}

/// If the lanes run down the columns of an operand, neighbouring columns should
/// be read together: a whole cache line of them, where the code stays short.
void Scheduler::chooseBand() {
  if (schedule.width == 1)
    return;
  for (const Step &step : steps)
    if (step.bandLoop && *step.bandLoop != schedule.laneLoop &&
        *step.bandLoop < schedule.firstUnrolled &&
        uses(step.offset, groups[schedule.laneLoop].back())) {
      schedule.bandLoop = *step.bandLoop;
      schedule.band = fitsBand(schedule.bandLoop, kLine) ? kLine : kQuad;
      schedule.width = std::min(schedule.width, kLine);
      return;
    }
}

/// Whether a pad or a concatenation moves its longest operand along the lanes,
/// by less than a vector.
bool Scheduler::hasStencilAlongLanes() const {
  return schedule.width > 1 && llvm::any_of(steps, [&](const Step &step) {
           if (!isa_and_nonnull<stablehlo::ConcatenateOp, stablehlo::PadOp>(
                   step.op))
             return false;
           return llvm::any_of(step.op->getOperands(), [&](Value part) {
             for (auto [position, before, after] :
                  llvm::zip(step.access.index, shapeOf(part),
                            shapeOf(step.op->getResult(0))))
               if (before != after &&
                   uses(position, groups[schedule.laneLoop].back()) &&
                   ranges.provesAtMost(after - before, schedule.width))
                 return true;
             return false;
           });
         });
}

void Scheduler::chooseTasks() {
  // Tasks must not split a loop outside of which a reduction or a row is
  // computed, or each task would compute it again.
  size_t shareable = groups.size();
  // Updates of a scatter may meet, and their order is part of the result,
  // unless they are of different batches.
  if (auto scatter = dyn_cast<stablehlo::ScatterOp>(rootOf(kernel))) {
    auto numbers = scatter.getScatterDimensionNumbers();
    shareable =
        llvm::is_contained(numbers.getScatterIndicesBatchingDims(), 0) &&
        !llvm::is_contained(numbers.getUpdateWindowDims(), 0) &&
        schedule.loops[0][0] != 1;
  }
  for (const Step &step : steps) {
    if (!step.isInInnerLoop())
      continue;
    shareable = std::min<size_t>(
        shareable, llvm::count_if(groups, [&](const Group &group) {
          return !group.empty() && step.loop->isWithin(group.front());
        }));
  }

  Size tasks = 1;
  while (schedule.taskLoops < shareable &&
         ranges.rangeOf(tasks).min < kEnoughTasks) {
    Size extent = schedule.tripsOf(schedule.taskLoops);
    if (schedule.width > 1 && schedule.taskLoops == schedule.laneLoop) {
      int64_t workPerVector =
          ranges.typicalOf(schedule.work) * schedule.width /
          std::max<int64_t>(ranges.typicalOf(tasks * extent), 1);
      schedule.vectorsPerTask = kWorkPerTask / (workPerVector + 1) + 1;
      if (ranges.provesAtMost(extent, schedule.vectorsPerTask * schedule.width))
        schedule.vectorsPerTask = 0;
      break;
    }
    tasks *= extent;
    ++schedule.taskLoops;
  }
}

LoopSchedule Scheduler::run() {
  collectSteps();
  groupDimensions();
  if (options.lanes == 1)
    return schedule;
  for (const Step &step : steps)
    schedule.work += step.access.loop->trips * step.cost;
  findBands();
  unrollReductions();
  schedule.cost = chooseLanes();
  if (tryUnrollingAll(schedule.cost))
    return schedule;
  unrollInsideLanes();
  chooseBand();
  schedule.splitsEdges = hasStencilAlongLanes();
  chooseTasks();
  return schedule;
}

} // namespace

LoopSchedule chooseLoops(func::FuncOp kernel, const EmitOptions &options) {
  return Scheduler(kernel, options).run();
}

} // namespace plait::cpu
