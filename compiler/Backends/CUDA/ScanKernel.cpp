// A thread scans a short row, or one of very many. Any other row gets a block:
// each thread totals a stretch of it, and then scans that stretch from the
// totals of those before it.

#include "Backends/CUDA/Schedules.h"

#include "Kernels/Emit/Conversions.h"
#include "Kernels/Emit/Scan.h"
#include "Kernels/Rows.h"
#include "StableHLO/Builders/Bodies.h"

using namespace mlir;
using namespace plait::kernels;
using plait::stablehlo::ScanOp;

namespace plait::cuda {
namespace {

constexpr int64_t kShortRow = 2 * kBlock, kManyRows = 4096;
/// Their totals fill a block's 48 KB of shared memory.
constexpr unsigned kMostResults = 24;

class BlockScanner {
public:
  BlockScanner(Task &task, ScanOp op)
      : task(task), nest(task.nest), op(op), rows(op),
        row(nest.split(task.number, rows.others)),
        stretch(nest.abbreviate(max(ceilDiv(rows.length, kBlock), 1))) {}

  void run();

private:
  Type elementType(size_t result) {
    return getElementTypeOrSelf(op.getResult(result));
  }
  Index indexAt(const Size &step) {
    return rows.at(row, op.getReverse() ? rows.length - 1 - step : step);
  }
  Values termsAt(const Size &step);
  Values combine(Values earlier, const Values &later);
  void forEachStretch(function_ref<void(const Size &, const Span &)> visit);

  Task &task;
  LoopNest &nest;
  ScanOp op;
  Rows rows;
  Index row;
  Size stretch;
};

Values BlockScanner::termsAt(const Size &step) {
  return llvm::map_to_vector<2>(op.getInputs(), [&](Value input) -> Value {
    return task.elements.at(input, indexAt(step));
  });
}

Values BlockScanner::combine(Values earlier, const Values &later) {
  Block &body = op.getBody().front();
  earlier.insert(op.getReverse() ? earlier.begin() : earlier.end(),
                 later.begin(), later.end());
  bool isSum = op.getNumResults() == 1 && isa_and_nonnull<stablehlo::AddOp>(
                                              stablehlo::combinerOf(body, 0));
  return task.elements.run(body, earlier, /*wide=*/isSum);
}

/// None is empty.
void BlockScanner::forEachStretch(
    function_ref<void(const Size &, const Span &)> visit) {
  nest.loopOverTeam(ceilDiv(rows.length, stretch), {},
                    [&](const Size &number, const Values &) {
                      Size begin = nest.bind(nest.valueOf(number * stretch),
                                             rows.length);
                      visit(number, {begin, min(begin + stretch, rows.length)});
                      return Values();
                    });
}

void BlockScanner::run() {
  SmallVector<Buffer> totals;
  for (size_t result : llvm::seq(op.getNumResults()))
    totals.push_back(
        task.threads.share(registerType(elementType(result)), kBlock));
  forEachStretch([&](const Size &number, const Span &span) {
    Values total =
        nest.loop(rows.length, {span.begin + 1, span.end}, termsAt(span.begin),
                  [&](const Size &step, const Values &sofar) {
                    return combine(sofar, termsAt(step));
                  });
    for (auto [array, value] : llvm::zip(totals, total))
      store(nest, array, number, value);
  });
  task.threads.synchronize();

  forEachStretch([&](const Size &number, const Span &span) {
    Values total;
    for (Value initial : op.getInitValues())
      total.push_back(task.elements.at(initial, {}));
    total = nest.loop(kBlock, {0, number}, total,
                      [&](const Size &other, const Values &sofar) {
                        return combine(
                            sofar,
                            llvm::map_to_vector<2>(totals, [&](Buffer array) {
                              return load(nest, array, other);
                            }));
                      });
    nest.loop(rows.length, span, total,
              [&](const Size &step, const Values &sofar) {
                Values next = combine(sofar, termsAt(step));
                for (auto [result, value] : llvm::enumerate(next))
                  task.elements.storeResult(
                      result, indexAt(step),
                      roundTo({nest.builder(), value}, elementType(result)));
                return next;
              });
  });
}

} // namespace

void emitScanKernel(Launcher &launcher, ScanOp op) {
  Rows rows(op);
  const Ranges &ranges = launcher.nest.ranges();
  Size count = product(rows.others);
  if (ranges.typicalOf(rows.length) > kShortRow &&
      ranges.typicalOf(count) < kManyRows && op.getNumResults() <= kMostResults)
    return launcher.run(count, kBlock,
                        [&](Task &task) { BlockScanner(task, op).run(); });
  launcher.run(count, 1, [&](Task &task) {
    scanRow(task.elements, op, task.nest.split(task.number, rows.others));
  });
}

} // namespace plait::cuda
