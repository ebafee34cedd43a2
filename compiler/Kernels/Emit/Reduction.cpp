#include "Kernels/Emit/Reduction.h"

#include "Kernels/Combiners.h"
#include "Kernels/Emit/Arithmetic.h"
#include "Kernels/Emit/Conversions.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::kernels {
namespace {

/// A longer sum of floats is made of partial sums, or its total would come to
/// swallow the terms.
constexpr int64_t kSumBlock = 1024;
/// Fewer unrolled terms are taken one after the other.
constexpr int64_t kMinTree = 8;

class Reducer {
public:
  Reducer(Elements &elements, Operation *op, ArrayRef<Size> index)
      : elements(elements), nest(elements.nest()), b(nest.builder()), op(op),
        index(index), extents(reducedExtents(op)),
        body(op->getNumRegions() ? &op->getRegion(0).front() : nullptr) {}

  Values run();

private:
  Type elementType(size_t result) const {
    return getElementTypeOrSelf(op->getResult(result));
  }

  /// Whether the elements may be taken in another order, as lanes, teams and
  /// trees do.
  bool mayReorder() const { return !body || combiner || position; }
  bool sumsProducts() const;
  bool comparesRanks() const;
  Number shiftNaNs(Number rank, bool back) const;
  Number toTerm(Number x) const;
  Values initialValues();
  Values combine(const Values &lhs, const Values &rhs);
  Number read(size_t operand, size_t result, bool isVector);
  Values step(const Values &sums);
  Values combineInPairs(int64_t first, int64_t count, bool isVector);
  Values unroll(size_t dimension, const Values &sums, LoopNest::Body inner);
  Values loopFrom(size_t dimension, const Values &sums);
  Values combineInOrder(Values first, Values second);
  Values combineLanes(Values sums);
  Values share(Team &team, const Values &sums);
  void chooseLanes();

  Elements &elements;
  LoopNest &nest;
  ImplicitLocOpBuilder &b;
  Operation *op;
  ArrayRef<Size> index;
  Shape extents;
  /// Null for a sum of products.
  Block *body;
  Operation *combiner = body ? commutativeCombinerOf(op) : nullptr;
  std::optional<double> neutral = body ? identityOf(combiner) : 0.0;
  std::optional<size_t> position = positionResultOf(op);

  Index variables;
  std::optional<size_t> laneDimension;
  int64_t width = 1;
};

/// Whether each step can be one fused multiply-add.
bool Reducer::sumsProducts() const {
  Type element = elementType(0);
  return elements.options().inlineMath && isa_and_nonnull<AddOp>(combiner) &&
         (element.isF32() || element.isF64()) &&
         llvm::all_of(op->getOperands().take_front(op->getNumResults()),
                      [&](Value input) {
                        auto product = input.getDefiningOp<MulOp>();
                        return product && !product->hasAttr(kCachesRow) &&
                               getElementTypeOrSelf(input) == element;
                      });
}

/// The maximum or minimum of floats takes five instructions a step, most of
/// which wait for each other. That of their ranks, as integers, takes one.
bool Reducer::comparesRanks() const {
  return elements.options().inlineMath &&
         isa_and_nonnull<MaxOp, MinOp>(combiner) &&
         registerType(elementType(0)).isF32();
}

/// The total order has NaNs at both ends. Wrapping around brings them all to
/// the one that wins.
Number Reducer::shiftNaNs(Number rank, bool back) const {
  constexpr double kNaNsOfOneSign = (1 << 23) - 1;
  return isa<MaxOp>(combiner) == back ? rank + kNaNsOfOneSign
                                      : rank - kNaNsOfOneSign;
}

Number Reducer::toTerm(Number x) const {
  return comparesRanks() ? shiftNaNs(totalOrderOf(x), /*back=*/false) : x;
}

Values Reducer::initialValues() {
  Values values;
  for (auto [number, value] :
       llvm::enumerate(op->getOperands().take_back(op->getNumResults())))
    values.push_back(
        toTerm(convert(elements.at(value, {}), getElementTypeOrSelf(value),
                       elementType(number))));
  return values;
}

Values Reducer::combine(const Values &lhs, const Values &rhs) {
  if (!body) {
    Number x(b, lhs[0]), y(b, rhs[0]);
    return {x.bits() == 1 ? x | y : x + y};
  }
  Values results;
  if (comparesRanks()) {
    for (auto [x, y] : llvm::zip(lhs, rhs))
      results.push_back(isa<MaxOp>(combiner)
                            ? Number(b, x).apply<arith::MaxSIOp>(Number(b, y))
                            : Number(b, x).apply<arith::MinSIOp>(Number(b, y)));
    return results;
  }
  Values arguments = lhs;
  arguments.append(rhs);
  results = elements.run(*body, arguments, neutral.has_value());
  for (auto [result, old] : llvm::zip(results, lhs))
    if (auto lanes = dyn_cast<VectorType>(old.getType()))
      result = nest.splat(result, lanes.getNumElements());
  return results;
}

Number Reducer::read(size_t operand, size_t result, bool isVector) {
  OpOperand &use = op->getOpOperand(operand);
  Type from = getElementTypeOrSelf(use.get()), to = elementType(result);
  // A product of floats is not rounded to a narrow result's type beforehand.
  if (!body && isa<FloatType>(to))
    to = registerType(to);
  Value value = toTerm(convert(elements.at(use, index, variables), from, to));
  return {b, isVector ? nest.splat(value) : value};
}

/// A part of the last dimension, unrolled as a tree, which has a shorter chain
/// of steps.
Values Reducer::combineInPairs(int64_t first, int64_t count, bool isVector) {
  if (count > 1) {
    Values earlier = combineInPairs(first, count / 2, isVector);
    return combine(earlier, combineInPairs(first + count / 2, count - count / 2,
                                           isVector));
  }
  variables.push_back(first);
  Values terms;
  for (size_t number : llvm::seq(op->getNumResults()))
    terms.push_back(read(number, number, isVector));
  variables.pop_back();
  return terms;
}

Values Reducer::step(const Values &sums) {
  bool isVector = isa<VectorType>(sums[0].getType());
  Values next;
  if (sumsProducts()) {
    for (auto [sum, use] : llvm::zip(sums, op->getOpOperands())) {
      Index at = operandIndex(use, index, variables, nest.ranges());
      auto factor = [&](unsigned side) {
        Value x = elements.at(use.get().getDefiningOp()->getOperand(side), at);
        return Number(b, isVector ? nest.splat(x) : x);
      };
      Number first = factor(0);
      next.push_back(multiplyAdd(first, factor(1), {b, sum}));
    }
  } else if (body) {
    for (size_t number : llvm::seq(sums.size()))
      next.push_back(read(number, number, isVector));
    next = combine(sums, next);
  } else {
    Number x = read(0, 0, isVector), y = read(1, 0, isVector);
    next = x.isFloat() ? Values{multiplyAdd(x, y, {b, sums[0]})}
                       : combine(sums, {x * y});
  }
  if (laneDimension && nest.mask())
    for (auto [value, old] : llvm::zip(next, sums))
      value = arith::SelectOp::create(b, nest.mask(), value, old);
  return next;
}

Values Reducer::unroll(size_t dimension, const Values &sums,
                       LoopNest::Body inner) {
  int64_t count = extents[dimension].constantTerm();
  if (laneDimension || dimension + 1 < extents.size() || count < kMinTree ||
      !mayReorder())
    return LoopNest::unroll(count, sums, inner);
  if (body && !sumsProducts())
    return combine(
        sums, combineInPairs(0, count, isa<VectorType>(sums[0].getType())));
  // Multiply-adds form no tree, but two chains are half as long as one.
  std::array chains = {
      sums, Values(sums.size(), Number(b, sums[0]).constant(*neutral))};
  for (int64_t term : llvm::seq(count))
    chains[term % 2] = inner(term, chains[term % 2]);
  return combine(chains[0], chains[1]);
}

Values Reducer::loopFrom(size_t dimension, const Values &sums) {
  if (dimension == extents.size())
    return step(sums);
  auto inner = [&](const Size &variable, const Values &carried) {
    variables.push_back(variable);
    Values results = loopFrom(dimension + 1, carried);
    variables.pop_back();
    return results;
  };
  const Size &extent = extents[dimension];
  int64_t lanes = dimension == laneDimension ? width : 1;
  if (lanes == 1 && elements.options().unrolls(extent))
    return unroll(dimension, sums, inner);
  Size steps = ceilDiv(extent, lanes);
  if (neutral != 0 || !isa<FloatType>(elementType(0)) ||
      nest.ranges().provesAtMost(steps, kSumBlock))
    return nest.loopOverLanes(extent, lanes, sums, inner);

  auto addBlock = [&](const Size &block, const Values &carried) {
    Span span = {block * kSumBlock, min((block + 1) * kSumBlock, steps)};
    Value zero = Number(b, carried[0]).constant(*neutral);
    return combine(carried, nest.loopOverLanes(extent, lanes,
                                               Values(carried.size(), zero),
                                               inner, span));
  };
  return nest.loop(ceilDiv(steps, kSumBlock), sums, addBlock);
}

Values Reducer::combineInOrder(Values first, Values second) {
  if (position) {
    Number swap = Number(b, second[*position]) < Number(b, first[*position]);
    for (auto [x, y] : llvm::zip(first, second))
      std::tie(x, y) =
          std::pair(swap.choose({b, y}, {b, x}), swap.choose({b, x}, {b, y}));
  }
  return combine(first, second);
}

Values Reducer::share(Team &team, const Values &sums) {
  Values own = nest.loopOverTeam(
      product(extents), sums, [&](const Size &term, const Values &carried) {
        variables = delinearize(term, extents, nest.ranges());
        return step(carried);
      });
  return team.combine(own, [&](const Values &first, const Values &second) {
    return combineInOrder(first, second);
  });
}

Values Reducer::combineLanes(Values sums) {
  auto part = [&](int64_t first, int64_t count) {
    return llvm::map_to_vector<2>(sums, [&](Value sum) -> Value {
      if (count == 1)
        return vector::ExtractOp::create(b, sum, first);
      return vector::ShuffleOp::create(
          b, sum, sum, llvm::to_vector(llvm::seq(first, first + count)));
    });
  };
  for (int64_t half = width / 2; half > 0; half /= 2) {
    Values first = part(0, half);
    sums = combineInOrder(first, part(half, half));
  }
  return sums;
}

/// They run along the innermost loop, if it is long enough.
void Reducer::chooseLanes() {
  size_t loops = extents.size();
  while (loops > 0 && extents[loops - 1] == 1)
    --loops;
  if (loops == 0)
    return;
  int64_t length = nest.ranges().typicalOf(extents[loops - 1]);
  int64_t registers = op->getNumResults() > 1 ? 2 : 4;
  if (length >= kMinReductionLanes || !extents[loops - 1].constant())
    width = elements.options().widthFor(length, registers);
  if (width > 1)
    laneDimension = loops - 1;
}

Values Reducer::run() {
  bool varying = nest.isVarying(index);
  bool isShared =
      nest.team() && mayReorder() &&
      nest.ranges().typicalOf(product(extents)) >= kMinSharedReduction;
  if (!varying && mayReorder())
    chooseLanes();

  // The initial value must count once, so lanes start from the identity.
  bool startsNeutral = !body || (neutral && (laneDimension || isShared));
  Values sums;
  if (startsNeutral) {
    Type type = registerType(elementType(0));
    sums.assign(op->getNumResults(), Number::zero(b, type).constant(*neutral));
  } else {
    sums = initialValues();
  }
  if (varying || laneDimension)
    for (Value &sum : sums)
      sum = nest.splat(sum, varying ? nest.width() : width);

  sums = isShared ? share(*nest.team(), sums) : combineLanes(loopFrom(0, sums));
  if (body && startsNeutral)
    sums = combine(initialValues(), sums);
  for (auto [number, sum] : llvm::enumerate(sums))
    sum = comparesRanks()
              ? totalOrderOf(shiftNaNs({b, sum}, /*back=*/true).asFloat())
                    .asFloat()
              : roundTo({b, sum}, elementType(number));
  return sums;
}

} // namespace

Values emitReduction(Elements &elements, Operation *op, ArrayRef<Size> index) {
  return Reducer(elements, op, index).run();
}

} // namespace plait::kernels
