// A bitonic network, in place in the results. Stage s leaves sorted runs of 2^s
// elements: its first step compares each run's halves from the outside in, and
// step j then compares elements 2^j apart. Every exchange puts the lesser
// first, so a partner beyond the row's end is skipped, and a row may have any
// length. Ties go by first position, which makes the sort stable.
//
// A block takes `kPairs` pairs, and runs all the steps that stay among them.
// Each wider step is a launch of its own.

#include "Backends/CUDA/Schedules.h"

#include "Kernels/Emit/Conversions.h"
#include "Kernels/Rows.h"

using namespace mlir;
using namespace plait::kernels;
using plait::stablehlo::SortOp;

namespace plait::cuda {
namespace {

constexpr int64_t kWidestLocalStep = 10, kPairs = 1 << kWidestLocalStep;
constexpr int64_t kMaxStages = 64;

/// What a launch of the steps is told.
enum Parameter : uint8_t {
  /// In the whole network.
  Stages,
  FirstStage,
  LastStage,
  /// Of the steps to run in each of those stages.
  WidestStep,
  NarrowestStep,
  ParameterCount
};

Type positionTypeOf(SortOp op) { return positionTypeFor(op, Rows(op).length); }

class Network {
public:
  Network(Task &task, SortOp op)
      : task(task), nest(task.nest), b(nest.builder()), op(op), rows(op),
        shape(domainOf(op)),
        positions{task.elements.scratch().address, positionTypeOf(op)} {}

  void copyInputs();
  void runSteps();

private:
  Number valueOf(const Size &size) { return {b, nest.valueOf(size)}; }
  Number parameter(Parameter which) { return {b, task.parameters[which]}; }
  void runStep(const Size &stage, const Size &step);
  void visitPair(Number pair, Number stage, Number step);
  void order(const Index &low, const Index &high);

  Task &task;
  LoopNest &nest;
  ImplicitLocOpBuilder &b;
  SortOp op;
  Rows rows;
  Shape shape;
  Buffer positions;
};

void Network::copyInputs() {
  Index index = delinearize(task.number, shape, nest.ranges());
  for (auto [number, input] : llvm::enumerate(op.getInputs()))
    task.elements.storeResult(number, index, task.elements.at(input, index));
  store(
      nest, positions, task.number,
      convert(valueOf(index[rows.dimension]), b.getI64Type(), positions.type));
}

void Network::order(const Index &low, const Index &high) {
  Size first = linearize(low, shape), second = linearize(high, shape);
  SmallVector<Buffer> arrays;
  for (size_t number : llvm::seq(op.getNumResults()))
    arrays.push_back(task.elements.bufferOfResult(number));
  arrays.push_back(positions);
  SmallVector<std::pair<Number, Number>> stored;
  for (const Buffer &array : arrays) {
    Number x(b, load(nest, array, first));
    stored.emplace_back(x, Number(b, load(nest, array, second)));
  }

  auto precedes = [&](bool swapped) {
    Values arguments;
    for (auto [pair, result] : llvm::zip(stored, op.getResults()))
      for (bool isSecond : {swapped, !swapped})
        arguments.push_back(fromMemory(isSecond ? pair.second : pair.first,
                                       getElementTypeOrSelf(result)));
    return Number(b,
                  task.elements.run(op.getComparator().front(), arguments)[0]);
  };
  Number isOrdered = precedes(false), isReversed = precedes(true);
  Number cameLater = stored.back().first > stored.back().second;
  nest.when(isOrdered.equals(isReversed).choose(cameLater, isReversed), {},
            [&] {
              for (auto [array, pair] : llvm::zip(arrays, stored)) {
                store(nest, array, first, pair.second);
                store(nest, array, second, pair.first);
              }
              return Values();
            });
}

void Network::visitPair(Number pair, Number stage, Number step) {
  Number one = pair.constant(1), bitsInRow = parameter(Stages) - 1;
  Number row = pair >> bitsInRow, own = pair - (row << bitsInRow);
  Number distance = one << step, offset = own & (distance - 1);
  Number low = (own - offset) * 2 + offset;
  Number high = low ^ stage.equals(step + 1).choose(distance * 2 - 1, distance);
  Size count = product(rows.others);
  Number exists = row < valueOf(count);
  nest.when(exists & (high < valueOf(rows.length)), {}, [&] {
    Index outer =
        delinearize(nest.bind(row, count), rows.others, nest.ranges());
    Index first = rows.at(outer, nest.bind(low, rows.length));
    order(first, rows.at(outer, nest.bind(high, rows.length)));
    return Values();
  });
}

void Network::runStep(const Size &stage, const Size &step) {
  nest.loopOverTeam(kPairs, {}, [&](const Size &pair, const Values &) {
    Number number = valueOf(task.number * kPairs + pair), own = valueOf(stage);
    visitPair(number, own, valueOf(step));
    return Values();
  });
  task.threads.synchronize();
}

void Network::runSteps() {
  auto bound = [&](Parameter which) {
    return nest.bind(parameter(which), kMaxStages);
  };
  Size first = bound(FirstStage), last = bound(LastStage),
       widest = bound(WidestStep), narrowest = bound(NarrowestStep);
  nest.loop(kMaxStages, {first, last + 1}, {},
            [&](const Size &stage, const Values &) {
              Size top = min(stage - 1, widest);
              return nest.loop(kMaxStages, {0, top - narrowest + 1}, {},
                               [&](const Size &done, const Values &) {
                                 runStep(stage, top - done);
                                 return Values();
                               });
            });
}

} // namespace

Size scratchBytesOf(SortOp op) {
  return product(domainOf(op)) * bytesPerElement(positionTypeOf(op));
}

void emitSortKernel(Launcher &launcher, SortOp op) {
  Rows rows(op);
  Size elements = product(domainOf(op));
  launcher.run(elements, 1,
               [&](Task &task) { Network(task, op).copyInputs(); });
  // A row has fewer pairs than elements.
  Launcher::Function steps =
      launcher.define(kBlock, ParameterCount, elements,
                      [&](Task &task) { Network(task, op).runSteps(); });

  LoopNest &nest = launcher.nest;
  nest.whenNonNegative(rows.length - 2, [&] {
    Size stages = nest.ceilLog2(rows.length);
    Number rowCount(nest.builder(), nest.valueOf(product(rows.others)));
    Size pairs =
        nest.bind(rowCount << Number(nest.builder(), nest.valueOf(stages - 1)),
                  elements + 1);
    auto launch = [&](const Size &first, const Size &last, const Size &widest,
                      const Size &narrowest) {
      launcher.launch(steps, ceilDiv(pairs, kPairs),
                      {stages, first, last, widest, narrowest});
      return Values();
    };
    constexpr int64_t kLocalStages = kWidestLocalStep + 1;
    launch(1, min(stages, kLocalStages), kWidestLocalStep, 0);
    nest.loop(kMaxStages, {kLocalStages + 1, stages + 1}, {},
              [&](const Size &stage, const Values &) {
                nest.loop(kMaxStages, {0, stage - kLocalStages}, {},
                          [&](const Size &done, const Values &) {
                            Size step = stage - 1 - done;
                            return launch(stage, stage, step, step);
                          });
                return launch(stage, stage, kWidestLocalStep, 0);
              });
  });
}

} // namespace plait::cuda
