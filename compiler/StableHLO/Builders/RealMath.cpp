#include "StableHLO/Builders/RealMath.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace plait::stablehlo {

static Tensor bitsOf(Tensor x) {
  return x.bitcast(
      x.builder().getIntegerType(x.element().getIntOrFloatBitWidth()));
}

static Tensor signBitOf(Tensor x) {
  Tensor bits = bitsOf(x);
  return bits &
         bits.constant(APInt::getSignMask(x.element().getIntOrFloatBitWidth()));
}

Tensor hasSignBit(Tensor x) { return bitsOf(x) < 0; }

Tensor copySign(Tensor magnitude, Tensor sign) {
  return (bitsOf(abs(magnitude)) | signBitOf(sign)).bitcast(sign.element());
}

Tensor timesKeepingZero(Tensor x, Tensor y) {
  Tensor zero = (signBitOf(x) ^ signBitOf(y)).bitcast(x.element());
  return (x.equals(0) | y.equals(0)).choose(zero, x * y);
}

// The product has two uses, so no kernel contracts it into a later sum.
std::pair<Tensor, Tensor> exactProduct(Tensor x, Tensor y) {
  Tensor product = x * y;
  return {product, x.apply<FmaOp>(y, -product)};
}

Tensor compensatedSum(ArrayRef<Tensor> terms) {
  Tensor sum = terms.front(), lost = sum.constant(-0.0);
  for (Tensor term : terms.drop_front()) {
    Tensor next = sum + term, added = next - sum;
    lost = lost + ((sum - (next - added)) + (term - added));
    sum = next;
  }
  return sum + lost;
}

Tensor polynomial(Tensor x, ArrayRef<double> coefficients) {
  Tensor sum = x.constant(coefficients.front());
  for (double coefficient : coefficients.drop_front())
    sum = sum * x + coefficient;
  return sum;
}

SplitExponent::SplitExponent(Tensor x) : first(x), second(x), rest(x) {
  constexpr double kLargest = 709, kStep = 660;
  for (Tensor *factor : {&first, &second}) {
    Tensor isLarge = rest > kLargest;
    *factor = isLarge.choose(x.constant(std::exp(kStep)), 1);
    rest = isLarge.choose(rest - kStep, rest);
  }
  // Beyond this, even the smallest subnormal is scaled to infinity.
  rest = rest.apply<MinOp>(kLargest);
}

Tensor SplitExponent::sinhOfRest() const {
  Tensor e = rest.apply<Expm1Op>();
  return (e + e / (e + 1)) * 0.5;
}

Tensor SplitExponent::coshOfRest() const {
  Tensor e = exp(rest);
  return e * 0.5 + e.constant(0.5) / e;
}

Tensor sinh(Tensor x) {
  SplitExponent split(abs(x));
  return copySign(split.scale(split.sinhOfRest()), x);
}

Tensor cosh(Tensor x) {
  SplitExponent split(abs(x));
  return split.scale(split.coshOfRest());
}

static Tensor otherLeg(Tensor x) { return sqrt(x.apply<FmaOp>(-x, 1)); }

Tensor asin(Tensor x) { return atan2(x, otherLeg(x)); }
Tensor acos(Tensor x) { return atan2(otherLeg(x), x); }
Tensor atan(Tensor x) { return atan2(x, x.constant(1)); }

Tensor asinh(Tensor x) {
  Tensor size = abs(x), square = x * x;
  Tensor moderate = log1p(size + square / (sqrt(square + 1) + 1));
  return copySign(
      (size > kDwarfsOne).choose(log(size) + std::numbers::ln2, moderate), x);
}

Tensor acosh(Tensor x) {
  Tensor moderate = log1p((x - 1) + sqrt(x.apply<FmaOp>(x, -1)));
  return (x > kDwarfsOne)
      .choose(log(x) + std::numbers::ln2, (x >= 1).choose(moderate, kNaN));
}

Tensor atanh(Tensor x) {
  Tensor size = abs(x);
  return copySign(log1p((size + size) / (-size + 1)) * 0.5, x);
}

} // namespace plait::stablehlo
