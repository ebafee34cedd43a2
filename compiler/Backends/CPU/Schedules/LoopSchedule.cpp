#include "Backends/CPU/Schedules/LoopSchedule.h"

#include "Backends/CPU/Schedules/LoopModel.h"
#include "Plan/IR/Plan.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {
namespace {

/// Enough tasks to balance any likely number of threads.
constexpr int64_t kEnoughTasks = 64;
/// The work in one piece of a long loop over lanes.
constexpr int64_t kWorkPerTask = 8192;
constexpr int64_t kMaxUnrolledSteps = LoopModel::kMaxUnrolledSteps;
/// An unrolled reduction of this many terms needs many registers.
constexpr int64_t kLongUnrolled = 12;
/// What it costs to hand a few elements from one vector kernel to the next,
/// through memory.
constexpr double kHandOver = 100;
/// With this many elements along the lanes, the next kernel has vectors too.
constexpr int64_t kMinFullVector = 8;
/// With fewer, no vector repays its shuffles.
constexpr int64_t kMinUsefulLanes = 4;

class Scheduler {
public:
  Scheduler(func::FuncOp kernel, const EmitOptions &options)
      : kernel(kernel), options(options) {}

  LoopSchedule run();

private:
  void unrollReductions();
  int64_t registersInFlight(size_t laneLoop) const;
  void chooseLanes();
  bool tryUnrollingAll();
  void unrollInsideLanes();
  void chooseBand();
  bool shiftsAlongLanes(const Step &step, Value operand) const;
  bool hasStencilAlongLanes() const;
  size_t countShareableLoops() const;
  void chooseTasks();

  func::FuncOp kernel;
  EmitOptions options;
  Ranges ranges = rangesOf(kernel);
  LoopModel model{kernel, ranges, options};
  LoopSchedule schedule;
};

void Scheduler::unrollReductions() {
  for (int64_t trips : {16, 4, 0}) {
    options.unrolledTrips = trips;
    if (model.countSteps([&](const Loop *loop) {
          return loop->kind == Loop::Kind::Inner &&
                 options.unrolls(loop->extent);
        }) <= kMaxUnrolledSteps / 2)
      return;
  }
}

/// A reduction inside the lanes waits for its own last step, so it needs more
/// registers in flight. Unrolled, it has enough to do, and they would spill.
int64_t Scheduler::registersInFlight(size_t laneLoop) const {
  int64_t registers = model.scatter ? 1 : 2;
  bool unrollsLongOnes = false;
  for (const Step &step : model.steps)
    if (step.isInInnerLoop() &&
        step.loop->isWithin(model.groups[laneLoop].front())) {
      if (!options.unrolls(step.loop->extent))
        registers = 4;
      else if (step.loop->extent.constantTerm() >= kLongUnrolled)
        unrollsLongOnes = true;
    }
  return unrollsLongOnes ? std::min<int64_t>(registers, 2) : registers;
}

void Scheduler::chooseLanes() {
  std::optional<size_t> best;
  schedule.cost = model.costWith(best);
  for (size_t loop : llvm::reverse(llvm::seq(model.groups.size()))) {
    if (!model.allowsLanes(loop))
      continue;
    if (double cost = model.costWith(loop); cost < schedule.cost) {
      schedule.cost = cost;
      best = loop;
    }
  }
  if (!best)
    return;
  schedule.laneLoop = *best;
  schedule.width =
      options.widthFor(ranges.typicalOf(product(schedule.loops[*best])),
                       registersInFlight(*best));
}

/// As straight scalar code, a tiny kernel lets a loop keep its operands in
/// registers.
bool Scheduler::tryUnrollingAll() {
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
          schedule.cost + handOver)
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
  for (size_t loop = model.groups.size() - 1; loop > schedule.laneLoop;
       --loop) {
    Size extent = product(schedule.loops[loop]);
    auto isUnrolled = [&](const Loop *other) {
      return other->kind == Loop::Kind::Inner
                 ? options.unrolls(other->extent)
                 : other->isWithin(model.groups[loop].front());
    };
    if (!extent.constant() || extent.constantTerm() > kShort ||
        model.countSteps(isUnrolled) > kMaxUnrolledSteps)
      return;
    schedule.firstUnrolled = loop;
  }
}

/// If the lanes run down the columns of an operand, neighbouring columns should
/// be read together: a whole cache line of them, where the code stays short.
void Scheduler::chooseBand() {
  if (schedule.width == 1)
    return;
  for (const Step &step : model.steps)
    if (step.bandLoop && *step.bandLoop != schedule.laneLoop &&
        *step.bandLoop < schedule.firstUnrolled &&
        uses(step.offset, model.groups[schedule.laneLoop].back())) {
      schedule.bandLoop = *step.bandLoop;
      schedule.band = model.fitsBand(schedule.bandLoop, LoopModel::kLine)
                          ? LoopModel::kLine
                          : kQuad;
      schedule.width = std::min(schedule.width, LoopModel::kLine);
      return;
    }
}

/// Whether the op of `step` moves an operand along the lanes, by no more than a
/// vector.
bool Scheduler::shiftsAlongLanes(const Step &step, Value operand) const {
  for (auto [position, before, after] : llvm::zip(
           step.access.index, shapeOf(operand), shapeOf(step.op->getResult(0))))
    if (before != after &&
        uses(position, model.groups[schedule.laneLoop].back()) &&
        ranges.provesAtMost(after - before, schedule.width))
      return true;
  return false;
}

bool Scheduler::hasStencilAlongLanes() const {
  if (schedule.width == 1)
    return false;
  for (const Step &step : model.steps)
    if (isa_and_nonnull<stablehlo::ConcatenateOp, stablehlo::PadOp>(step.op))
      for (Value operand : step.op->getOperands())
        if (shiftsAlongLanes(step, operand))
          return true;
  return false;
}

/// How many outer loops threads may share.
size_t Scheduler::countShareableLoops() const {
  size_t shareable = model.groups.size();
  // Updates of a scatter may meet, and their order is part of the result,
  // unless they are of different batches.
  if (model.scatter) {
    auto numbers = model.scatter.getScatterDimensionNumbers();
    shareable =
        llvm::is_contained(numbers.getScatterIndicesBatchingDims(), 0) &&
        !llvm::is_contained(numbers.getUpdateWindowDims(), 0) &&
        schedule.loops[0][0] != 1;
  }
  // Tasks must not split a loop outside of which a reduction or a row is
  // computed, or each task would compute it again.
  for (const Step &step : model.steps) {
    if (!step.isInInnerLoop())
      continue;
    shareable = std::min<size_t>(
        shareable,
        llvm::count_if(model.groups, [&](const LoopModel::Group &group) {
          return !group.empty() && step.loop->isWithin(group.front());
        }));
  }
  return shareable;
}

void Scheduler::chooseTasks() {
  size_t shareable = countShareableLoops();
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
  schedule.loops = model.extents;
  if (options.lanes > 1) {
    for (const Step &step : model.steps)
      schedule.work += step.access.loop->trips * step.cost;
    unrollReductions();
    chooseLanes();
    if (!tryUnrollingAll()) {
      unrollInsideLanes();
      chooseBand();
      schedule.splitsEdges = hasStencilAlongLanes();
      chooseTasks();
    }
  }
  schedule.options = options;
  return schedule;
}

} // namespace

LoopSchedule chooseLoops(func::FuncOp kernel, const EmitOptions &options) {
  return Scheduler(kernel, options).run();
}

} // namespace plait::cpu
