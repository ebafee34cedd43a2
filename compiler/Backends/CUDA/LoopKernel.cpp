// Without reductions, each thread computes one element. Else a task is as much
// of the domain as shares its outermost reduction, and a team takes it: the
// threads share the terms of each reduction, and then the elements.

#include "Backends/CUDA/Schedules.h"

#include "Kernels/Accesses.h"
#include "Kernels/Emit/Reduction.h"
#include "Plan/IR/Plan.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cuda {
namespace {

/// About as many threads as keep a GPU's memory busy.
constexpr int64_t kManyThreads = 16'384;
/// The most elements that a warp takes, if there are tasks for many warps.
constexpr int64_t kMostPerWarp = 4 * kBlock;
/// A slice has at least so many elements, and so many for each term of the
/// longest reduction that it repeats.
constexpr int64_t kLeastSlice = 16 * kBlock, kSlicePerTerm = 4;

struct Schedule {
  /// The leading dimensions number the tasks, the team walks through those up
  /// to `firstShared` together, and deals out the rest.
  size_t taskDimensions, firstShared;
  int64_t teamSize = 1;
  /// If not 0, a team takes only so many of the elements that are dealt out,
  /// and other teams repeat the reductions for the rest.
  int64_t slice = 0;
};

/// Whether neighbouring terms lie side by side in each operand.
bool reducesRows(Operation *op) {
  auto hasLast = [&](ArrayRef<int64_t> dimensions, unsigned operand) {
    return llvm::is_contained(dimensions,
                              std::ssize(shapeOf(op->getOperand(operand))) - 1);
  };
  if (auto reduce = dyn_cast<stablehlo::ReduceOp>(op))
    return hasLast(reduce.getDimensions(), 0);
  auto dot = dyn_cast<stablehlo::DotGeneralOp>(op);
  return dot &&
         hasLast(dot.getDotDimensionNumbers().getLhsContractingDimensions(),
                 0) &&
         hasLast(dot.getDotDimensionNumbers().getRhsContractingDimensions(), 1);
}

bool overwritesArgument(func::FuncOp kernel) {
  return llvm::any_of(llvm::seq(kernel.getNumResults()), [&](unsigned result) {
    return kernel.getResultAttr(result, plan::kOverwrites);
  });
}

Schedule chooseSchedule(func::FuncOp kernel, const Ranges &ranges) {
  Shape domain = domainOf(rootOf(kernel));
  size_t rank = domain.size();
  while (rank > 0 && domain[rank - 1] == 1)
    --rank;
  Schedule schedule = {rank, 0};
  Accesses accesses(kernel, ranges);
  ArrayRef<const Loop *> loops = accesses.domainLoops();
  int64_t longest = 0;
  bool isAlongRows = false;
  for (Operation &op : kernel.front()) {
    if (!isReduction(&op))
      continue;
    int64_t length = ranges.typicalOf(product(reducedExtents(&op)));
    if (length < kMinSharedReduction)
      continue;
    longest = std::max(longest, length);
    isAlongRows |= reducesRows(&op);
    for (const Access &access : accesses.of(&op)) {
      const auto *loop = llvm::find(loops, access.loop->domainLoop());
      size_t depth = loop == loops.end() ? 0 : loop - loops.begin() + 1;
      schedule.taskDimensions = std::min(schedule.taskDimensions, depth);
      if (depth < rank)
        schedule.firstShared = std::max(schedule.firstShared, depth);
    }
  }
  schedule.firstShared =
      std::max(schedule.firstShared, schedule.taskDimensions);

  ArrayRef<Size> extents = domain;
  int64_t tasks =
      ranges.typicalOf(product(extents.take_front(schedule.taskDimensions)));
  int64_t width = std::max(
      longest,
      ranges.typicalOf(product(extents.drop_front(schedule.firstShared))));
  // Threads that each sum a column read memory well, if there are enough.
  if (longest == 0 || (schedule.taskDimensions == rank && !isAlongRows &&
                       tasks >= kManyThreads))
    return schedule;
  bool suitsWarp = width < kBlock ||
                   (width <= kMostPerWarp && tasks >= kManyThreads / kWarp);
  schedule.teamSize = suitsWarp ? kWarp : kBlock;
  // In place, one team would overwrite the terms that another has yet to read.
  if (int64_t slice = std::max(kLeastSlice, kSlicePerTerm * longest);
      width > 2 * slice && !overwritesArgument(kernel))
    schedule.slice = slice;
  return schedule;
}

} // namespace

void emitLoopKernel(Launcher &launcher) {
  Schedule schedule = chooseSchedule(launcher.kernel, launcher.nest.ranges());
  Shape domain = domainOf(rootOf(launcher.kernel));
  ArrayRef<Size> extents = domain;
  ArrayRef<Size> outer = extents.take_front(schedule.taskDimensions),
                 inner = extents.drop_front(schedule.firstShared);
  Shape tasks(outer);
  tasks.push_back(schedule.slice ? ceilDiv(product(inner), schedule.slice)
                                 : Size(1));
  launcher.run(product(tasks), schedule.teamSize, [&](Task &task) {
    LoopNest &nest = task.nest;
    Index start = delinearize(task.number, tasks, nest.ranges());
    Size first = start.pop_back_val() * schedule.slice;
    Size count = schedule.slice ? min(product(inner) - first, schedule.slice)
                                : product(inner);
    auto descend = [&](auto &self, const Index &known) -> Values {
      auto extend = [&](ArrayRef<Size> more) {
        Index index = known;
        llvm::append_range(index, more);
        return index;
      };
      if (known.size() < schedule.firstShared)
        return nest.loop(extents[known.size()], {},
                         [&](const Size &step, const Values &) {
                           return self(self, extend(step));
                         });
      return nest.loopOverTeam(
          count, {}, [&](const Size &step, const Values &) {
            Size position =
                schedule.slice
                    ? nest.bind(nest.valueOf(first + step), product(inner))
                    : step;
            task.elements.storeResults(
                extend(delinearize(position, inner, nest.ranges())));
            return Values();
          });
    };
    descend(descend, start);
  });
}

} // namespace plait::cuda
