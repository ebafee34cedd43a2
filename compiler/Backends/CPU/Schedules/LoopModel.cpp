#include "Backends/CPU/Schedules/LoopModel.h"

#include "Kernels/Emit/Reduction.h"
#include "Kernels/Work.h"
#include "StableHLO/Builders/Dimensions.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

/// In units of one scalar operation.
constexpr double kGatheredLoad = 2, kBandedLoad = 0.5, kScatteredStore = 4,
                 kCombiningLanes = 8, kTakingTurns = 12;

bool uses(ArrayRef<Size> sizes, const Loop *loop) {
  return llvm::any_of(sizes, [&](const Size &size) {
    return size.uses(*loop->variable.symbolName());
  });
}

static std::optional<Size> strideAlong(const Size &size, const Loop *loop) {
  return size.coefficientOf(*loop->variable.symbolName());
}

LoopModel::LoopModel(func::FuncOp kernel, const Ranges &ranges,
                     const EmitOptions &options)
    : scatter(dyn_cast<stablehlo::ScatterOp>(rootOf(kernel))), kernel(kernel),
      ranges(ranges), options(options), accesses(kernel, ranges) {
  collectSteps();
  groupDimensions();
  findBands();
}

void LoopModel::collectSteps() {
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

bool LoopModel::canJoin(const Loop *outer, const Loop *inner) const {
  return !scatter && llvm::all_of(probes, [&](const Size &probe) {
    std::optional<Size> small = strideAlong(probe, inner);
    return small && strideAlong(probe, outer) == *small * inner->extent;
  });
}

void LoopModel::groupDimensions() {
  Shape domain = domainOf(rootOf(kernel));
  for (auto [loop, extent] : llvm::zip(accesses.domainLoops(), domain)) {
    if (groups.empty() ||
        (loop && !groups.back().empty() &&
         (options.lanes == 1 || !canJoin(groups.back().back(), loop)))) {
      groups.emplace_back();
      extents.emplace_back();
    }
    if (loop)
      groups.back().push_back(loop);
    extents.back().push_back(extent);
  }
}

double LoopModel::lanesUsed(const Size &extent) const {
  int64_t length = std::max<int64_t>(ranges.typicalOf(extent), 1);
  return static_cast<double>(length) /
         static_cast<double>(llvm::divideCeil(length, options.lanes));
}

int64_t
LoopModel::countSteps(function_ref<bool(const Loop *)> isUnrolled) const {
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

bool LoopModel::fitsBand(size_t loop, int64_t band) const {
  constexpr int64_t kMaxSteps = 128;
  return mod(product(extents[loop]), band) == 0 &&
         band * countSteps([](const Loop *) { return false; }) <= kMaxSteps;
}

/// Finds the loads whose neighbours in memory come in other trips of an outer
/// loop, as in a transposition.
void LoopModel::findBands() {
  constexpr int64_t kMinElements = 1024;
  if (scatter || llvm::any_of(steps, std::mem_fn(&Step::isInInnerLoop)) ||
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
                             product(extents.back()) == kLine;
        if (stride == Size(1) && (loop + 1 < groups.size() || !step.bandLoop)) {
          step.bandLoop = loop;
          step.scatteredCost = kBandedLoad;
        } else if (continuesLine) {
          step.bandLoop = loop;
        }
      }
}

/// The loop in which a step ends up once reductions are unrolled, and how often
/// it runs in all.
std::pair<const Loop *, double> LoopModel::hoisted(const Step &step) const {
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

double LoopModel::costWith(std::optional<size_t> laneLoop) const {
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
        used = lanesUsed(product(extents[*laneLoop]));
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
  if (laneLoop && scatter && !isInWindow(*laneLoop))
    total += kTakingTurns *
             static_cast<double>(ranges.typicalOf(steps.back().loop->trips));
  return total;
}

bool LoopModel::varies(ArrayRef<Size> index, size_t loop) const {
  return llvm::any_of(groups[loop],
                      [&](auto *member) { return uses(index, member); });
}

/// Whether a loop of a scatter stays within one window, where lanes cannot
/// meet.
bool LoopModel::isInWindow(size_t loop) const {
  Index window = stablehlo::pick(
      accesses.of(scatter.getOperation()).front().index,
      scatter.getScatterDimensionNumbers().getUpdateWindowDims());
  return varies(window, loop);
}

bool LoopModel::allowsLanes(size_t loop) const {
  // Lanes that may meet take turns, which keeps the order only in the innermost
  // loop.
  if (scatter)
    return isInWindow(loop) ||
           (loop + 1 == groups.size() && !groups[loop].empty());
  // Each lane then keeps rows of its own.
  constexpr int64_t kMaxRowPerLane = 32;
  return !groups[loop].empty() && llvm::none_of(steps, [&](const Step &step) {
    return step.op && step.op->hasAttr(kCachesRow) &&
           varies(ArrayRef(step.access.index).drop_back(), loop) &&
           !ranges.provesAtMost(shapeOf(step.op->getResult(0)).back(),
                                kMaxRowPerLane);
  });
}

} // namespace plait::cpu
