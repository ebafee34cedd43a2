// Updates that cannot meet run at once. So do those that can, if each is one
// atomic step, or if they overwrite: an election then finds the last of each
// element's. Any others run in order along the dimensions where they can meet.

#include "Backends/CUDA/Schedules.h"

#include "Backends/CUDA/Atomics.h"
#include "Kernels/Emit/Conversions.h"
#include "StableHLO/Builders/Dimensions.h"

using namespace mlir;
using namespace plait::kernels;
using plait::stablehlo::otherDimensions;
using plait::stablehlo::pick;
using plait::stablehlo::ScatterOp;

namespace plait::cuda {

/// The dimensions of the updates along which two may land on one element.
static SmallVector<int64_t> dimensionsOfConflict(ScatterOp op) {
  if (op.getUniqueIndices())
    return {};
  stablehlo::ScatterDimensionNumbersAttr roles =
      op.getScatterDimensionNumbers();
  size_t rank = domainOf(op).size();
  SmallVector<int64_t> apart,
      windows = otherDimensions(shapeOf(op.getResult(0)).size(),
                                roles.getInsertedWindowDims(),
                                roles.getInputBatchingDims()),
      places = otherDimensions(rank, roles.getUpdateWindowDims());
  for (auto [own, target] : llvm::zip(roles.getUpdateWindowDims(), windows))
    if (!llvm::is_contained(roles.getScatterDimsToOperandDims(), target))
      apart.push_back(own);
  for (int64_t d : roles.getScatterIndicesBatchingDims())
    apart.push_back(places[d - (d > roles.getIndexVectorDim())]);
  // One window never meets itself.
  if (product(pick(domainOf(op), llvm::filter_to_vector(places, [&](int64_t d) {
                     return !llvm::is_contained(apart, d);
                   }))) == 1)
    return {};
  return otherDimensions(rank, apart);
}

/// The most updates that may land on one element.
static Size countRivals(ScatterOp op) {
  return product(pick(domainOf(op), dimensionsOfConflict(op)));
}

/// A few updates take their turns sooner than an election is held.
static bool holdsElection(ScatterOp op) {
  constexpr int64_t kFewUpdates = 16;
  Block &body = op.getUpdateComputation().front();
  return llvm::equal(body.getTerminator()->getOperands(),
                     body.getArguments().drop_front(op.getNumResults())) &&
         !rangesOf(op).provesAtMost(countRivals(op), kFewUpdates);
}

static bool isAtomic(ScatterOp op) {
  return canScatterAtomically(op) && !dimensionsOfConflict(op).empty();
}

Size serialStepsOf(ScatterOp op) {
  return isAtomic(op) || holdsElection(op) ? 1 : countRivals(op);
}

static Type ballotTypeOf(ScatterOp op) {
  return positionTypeFor(op, product(domainOf(op)));
}

Size scratchBytesOf(ScatterOp op) {
  return holdsElection(op) ? product(shapeOf(op.getResult(0))) *
                                 bytesPerElement(ballotTypeOf(op))
                           : 0;
}

/// Gives a thread to each update that lands inside, with its index and where.
static void
forEachUpdate(Launcher &launcher, ScatterOp op,
              function_ref<void(Task &, const Index &, const Index &)> visit) {
  Shape domain = domainOf(op);
  launcher.run(product(domain), 1, [&](Task &task) {
    Index index = delinearize(task.number, domain, task.nest.ranges());
    auto [target, isInside] = task.elements.targetOf(op, index);
    task.nest.when(isInside, {}, [&] {
      visit(task, index, target);
      return Values();
    });
  });
}

static void emitElection(Launcher &launcher, ScatterOp op) {
  enum Round : uint8_t { Clear, Vote, Store };
  for (Round round : {Clear, Vote, Store})
    forEachUpdate(
        launcher, op, [&](Task &task, const Index &index, const Index &target) {
          LoopNest &nest = task.nest;
          ImplicitLocOpBuilder &b = nest.builder();
          Buffer winners = {task.elements.scratch().address, ballotTypeOf(op)};
          Size place = linearize(target, shapeOf(op.getResult(0)));
          Number own = convert({b, nest.valueOf(task.number)}, b.getI64Type(),
                               winners.type);
          if (round == Clear)
            return store(nest, winners, place, own.constant(0));
          if (round == Vote)
            return raiseAtomically(addressOf(nest, winners, place), own);
          nest.when(own.equals(Number(b, load(nest, winners, place))), {}, [&] {
            for (auto [number, update] : llvm::enumerate(op.getUpdates()))
              task.elements.storeResult(number, target,
                                        task.elements.at(update, index));
            return Values();
          });
        });
}

static void emitInTurns(Launcher &launcher, ScatterOp op) {
  Shape domain = domainOf(op);
  SmallVector<int64_t> serial = dimensionsOfConflict(op),
                       parallel = otherDimensions(domain.size(), serial);
  launcher.run(product(pick(domain, parallel)), 1, [&](Task &task) {
    task.nest.loop(
        serialStepsOf(op), {}, [&](const Size &step, const Values &) {
          Index index(domain.size());
          auto fill = [&](ArrayRef<int64_t> dimensions, const Size &position) {
            for (auto [d, coordinate] : llvm::zip(
                     dimensions, delinearize(position, pick(domain, dimensions),
                                             task.nest.ranges())))
              index[d] = coordinate;
          };
          fill(parallel, task.number);
          fill(serial, step);
          task.elements.storeResults(index);
          return Values();
        });
  });
}

void emitScatterKernel(Launcher &launcher, ScatterOp op) {
  if (holdsElection(op))
    return emitElection(launcher, op);
  if (!isAtomic(op))
    return emitInTurns(launcher, op);
  forEachUpdate(
      launcher, op, [&](Task &task, const Index &index, const Index &target) {
        Value update = task.elements.at(op.getUpdates().front(), index);
        updateAtomically(task.elements, op,
                         addressOf(task.nest, task.elements.bufferOfResult(0),
                                   linearize(target, shapeOf(op.getResult(0)))),
                         update);
      });
}

} // namespace plait::cuda
