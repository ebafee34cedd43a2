#include "Backends/CPU/Schedules/Schedules.h"

#include "Backends/CPU/Schedules/LoopSchedule.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

/// With vectors, about a tenth of a microsecond: less than a profile can time.
constexpr int64_t kMaxBriefWork = 4000;

static void emitBody(Elements &elements, const LoopSchedule &schedule,
                     ArrayRef<Size> trips) {
  for (int64_t step : llvm::seq(schedule.band)) {
    Index index;
    for (auto [loop, trip] : llvm::enumerate(trips))
      index.append(delinearize(
          loop == schedule.bandLoop ? trip * schedule.band + step : trip,
          schedule.loops[loop], elements.nest().ranges()));
    elements.storeResults(index);
  }
}

/// Emits the loops inside those that are at the given `trips`. `span` limits
/// the first of them.
static void emitLoops(Elements &elements, const LoopSchedule &schedule,
                      const Index &trips,
                      const std::optional<Span> &span = std::nullopt) {
  size_t loop = trips.size();
  if (loop == schedule.loops.size())
    return emitBody(elements, schedule, trips);
  LoopNest &nest = elements.nest();
  auto body = [&](const Size &trip) {
    Index inner = trips;
    inner.push_back(trip);
    emitLoops(elements, schedule, inner);
  };
  if (loop >= schedule.firstUnrolled)
    llvm::for_each(llvm::seq(schedule.tripsOf(loop).constantTerm()), body);
  else
    nest.forEachVector(schedule.tripsOf(loop),
                       loop == schedule.laneLoop ? schedule.width : 1, body,
                       span, schedule.splitsEdges);
}

void emitLoopKernel(const KernelContext &context) {
  if (product(domainOf(rootOf(context.kernel))) == 0)
    return;
  LoopSchedule schedule = chooseLoops(context.kernel, context.options);
  Shape taskShape;
  for (size_t loop : llvm::seq(schedule.taskLoops))
    taskShape.push_back(schedule.tripsOf(loop));
  Size vectors;
  if (schedule.vectorsPerTask) {
    vectors = ceilDiv(schedule.tripsOf(schedule.taskLoops), schedule.width);
    taskShape.push_back(ceilDiv(vectors, schedule.vectorsPerTask));
  }

  auto emitTask = [&](Elements &elements, const Size &task) {
    LoopNest &nest = elements.nest();
    Index coordinates = nest.split(task, taskShape);
    std::optional<Span> span;
    if (schedule.vectorsPerTask) {
      Size first = coordinates.pop_back_val() * schedule.vectorsPerTask;
      span = {first,
              nest.ranges().min(first + schedule.vectorsPerTask, vectors)};
    }
    emitLoops(elements, schedule, coordinates, span);
  };
  emitTasks({context.b, context.kernel, context.function, schedule.options},
            product(taskShape), schedule.work, emitTask);

  LLVM::LLVMFuncOp function = context.function.op;
  int64_t work = rangesOf(context.kernel).rangeOf(schedule.work).max;
  if (work <= kMaxBriefWork && function.getOps<LLVM::AllocaOp>().empty())
    function->setAttr(kBriefWork, context.b.getI64IntegerAttr(work));
}

} // namespace plait::cpu
