#include "Kernels/Emit/Scan.h"

#include "Kernels/Emit/Conversions.h"
#include "Kernels/Rows.h"
#include "StableHLO/Builders/Bodies.h"

using namespace mlir;

namespace plait::kernels {
namespace {

/// A sum of floats runs on in f64, or its total would come to swallow the
/// terms. Its first steps round as the program says, which gives short rows the
/// bits that they have on XLA.
constexpr int64_t kRoundedSteps = 16;

class Scanner {
public:
  Scanner(Elements &elements, stablehlo::ScanOp op, ArrayRef<Size> row)
      : elements(elements), nest(elements.nest()), b(nest.builder()), op(op),
        rows(op), row(row) {}

  void run();

private:
  Type elementType(size_t result) {
    return getElementTypeOrSelf(op.getResult(result));
  }
  bool isWideSum(size_t result) {
    Type element = elementType(result);
    return isa<FloatType>(element) && !element.isF64() &&
           isa_and_nonnull<stablehlo::AddOp>(
               stablehlo::combinerOf(op.getBody().front(), result));
  }
  Type carriedType(size_t result) {
    return isWideSum(result) ? b.getF64Type() : elementType(result);
  }
  Number inEachLane(Value value) {
    return {b, nest.isVarying(row) ? nest.splat(value) : value};
  }
  Number toCarried(size_t result, Value value) {
    return convert(inEachLane(value), elementType(result), carriedType(result));
  }
  Number fromCarried(size_t result, Value value) {
    return convert({b, value}, carriedType(result), elementType(result));
  }

  Values step(const Size &number, Values totals, bool rounds);

  Elements &elements;
  LoopNest &nest;
  ImplicitLocOpBuilder &b;
  stablehlo::ScanOp op;
  Rows rows;
  ArrayRef<Size> row;
};

Values Scanner::step(const Size &number, Values totals, bool rounds) {
  Index index =
      rows.at(row, op.getReverse() ? rows.length - 1 - number : number);
  Values terms, arguments;
  for (auto [result, input] : llvm::enumerate(op.getInputs())) {
    terms.push_back(elements.at(input, index));
    arguments.push_back(fromCarried(result, totals[result]));
  }
  arguments.insert(op.getReverse() ? arguments.begin() : arguments.end(),
                   terms.begin(), terms.end());
  Values combined = elements.run(op.getBody().front(), arguments);

  for (auto [result, total] : llvm::enumerate(totals)) {
    if (isWideSum(result) && !rounds)
      total = Number(b, total) + toCarried(result, terms[result]);
    else
      total = toCarried(result, combined[result]);
    elements.storeResult(result, index, fromCarried(result, total));
  }
  return totals;
}

void Scanner::run() {
  Values totals;
  Size rounded = rows.length;
  for (auto [result, initial] : llvm::enumerate(op.getInitValues())) {
    totals.push_back(toCarried(result, elements.at(initial, {})));
    if (isWideSum(result))
      rounded = nest.ranges().min(rows.length, kRoundedSteps);
  }
  for (bool rounds : {true, false})
    totals = nest.loop(rows.length,
                       rounds ? Span{0, rounded} : Span{rounded, rows.length},
                       totals, [&](const Size &number, const Values &carried) {
                         return step(number, carried, rounds);
                       });
}

} // namespace

void scanRow(Elements &elements, stablehlo::ScanOp op, ArrayRef<Size> row) {
  Scanner(elements, op, row).run();
}

} // namespace plait::kernels
