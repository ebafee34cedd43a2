// The functions of ComplexMath.h that need parts of f64.
// Throughout, z = x + iy.

#include "StableHLO/Expand/ComplexMath.h"

#include <numbers>

using namespace mlir;
using std::numbers::ln2;

namespace plait::stablehlo {

Complex sqrt(Complex z) {
  auto [x, y] = z;
  Scaled scaled(z);
  Tensor sum = abs(scaled.value.re) + sqrt(scaled.squaredModulus());
  Tensor larger =
      isInfinite(y).choose(abs(y), sqrt(sum * 0.5) / sqrt(scaled.factor));
  Tensor smaller = (z.isZero() | isInfinite(y)).choose(y, y / (larger * 2));
  return choose(x < 0, {abs(smaller), copySign(larger, y)}, {larger, smaller});
}

Complex rsqrt(Complex z) {
  Complex root = sqrt(z);
  Tensor modulus = abs(root), zero = z.re.constant(0);
  Complex regular = {root.re / modulus / modulus, -root.im / modulus / modulus};
  return choose(
      z.isZero(), {zero.constant(kInfinity), zero.constant(kNaN)},
      choose(isInfinite(modulus), {zero, copySign(zero, -z.im)}, regular));
}

static Complex fromPolar(Tensor modulus, Tensor angle) {
  return {timesKeepingZero(modulus, cos(angle)),
          timesKeepingZero(modulus, sin(angle))};
}

Complex cbrt(Complex z) {
  Scaled scaled(z);
  return fromPolar(sqrt(scaled.squaredModulus()).apply<CbrtOp>() /
                       scaled.factor.apply<CbrtOp>(),
                   atan2(z.im, z.re) / 3);
}

// An infinite x with a y that is not finite gives NaN, as upstream's tests ask.
Complex exp(Complex z) {
  auto [x, y] = z;
  SplitExponent split(x);
  Tensor rest = exp(split.rest);
  return {split.scale(cos(y)) * rest,
          y.equals(0).choose(y, split.scale(sin(y)) * rest)};
}

Complex exp2(Complex z) {
  // The fraction's product with ln 2 is accurate, however large x is.
  Tensor whole = z.re.apply<FloorOp>().apply<MaxOp>(-1000).apply<MinOp>(1000);
  whole = whole.isNaN().choose(whole.constant(0), whole);
  Complex rest = exp({(z.re - whole) * ln2, z.im * ln2});
  Tensor factor = whole.apply<Exp2Op>();
  return {rest.re * factor, rest.im * factor};
}

Complex expm1(Complex z) {
  auto [x, y] = z;
  Complex power = exp(z);
  Tensor halfSine = sin(y * 0.5);
  Tensor small = x.apply<Expm1Op>() * cos(y) - halfSine * halfSine * 2;
  return {(abs(x) < 1).choose(small, power.re - 1), power.im};
}

/// `first + x^2 + y^2`, accurate even where it nearly vanishes.
static Tensor plusSquaredModulus(Tensor first, Complex z) {
  Tensor x = abs(z.re), y = abs(z.im);
  Tensor major = x.apply<MaxOp>(y), minor = x.apply<MinOp>(y);
  auto [majorSquare, majorLost] = exactProduct(major, major);
  auto [minorSquare, minorLost] = exactProduct(minor, minor);
  return compensatedSum(
      {first, majorSquare, minorSquare, majorLost, minorLost});
}

static Tensor roughLogModulus(Complex z) {
  Scaled scaled(z);
  return log(scaled.squaredModulus()) * 0.5 - log(scaled.factor);
}

/// log|z|, given |z|^2 - 1, which is better unless |z| is far from 1.
static Tensor logModulus(Complex z, Tensor excess) {
  return ((excess > -0.75) & (excess < kDwarfsOne))
      .choose(log1p(excess) * 0.5, roughLogModulus(z));
}

Complex log(Complex z) {
  return {logModulus(z, plusSquaredModulus(z.re.constant(-1), z)),
          atan2(z.im, z.re)};
}

Complex log2(Complex z) {
  Complex natural = log(z);
  return {z.im.equals(0).choose(abs(z.re).apply<Log2Op>(), natural.re / ln2),
          natural.im / ln2};
}

Complex log1p(Complex z) {
  Complex sum = {z.re + 1, z.im};
  return {logModulus(sum, plusSquaredModulus(z.re + z.re, z)),
          atan2(sum.im, sum.re)};
}

Complex pow(Complex base, Complex exponent) {
  auto [c, d] = exponent;
  auto [size, angle] = log(base);
  Complex product = {timesKeepingZero(c, size) - timesKeepingZero(d, angle),
                     timesKeepingZero(c, angle) + timesKeepingZero(d, size)};
  product.im = product.re.equals(-kInfinity).choose(c.constant(0), product.im);
  // The real function is more accurate, and often exact.
  Tensor modulus = abs(base);
  Tensor isRealPower =
      d.equals(0) & isFinite(modulus) & (abs(size) > 0.25) & isFinite(c);
  Tensor realPower = modulus.apply<PowOp>(c);
  return choose(isRealPower & isFinite(realPower),
                fromPolar(realPower, product.im), exp(product));
}

Complex logistic(Complex z) {
  // The exponential never overflows.
  Tensor isLeft = z.re < 0;
  Complex e = exp(choose(isLeft, z, -z));
  Complex one = {z.re.constant(1), z.re.constant(0)};
  return choose(isLeft, e, one) / Complex{e.re + 1, e.im};
}

/// `(f(x) cos y, g(x) sin y)`, for sinh and cosh in either order.
static Complex hyperbolic(Complex z, bool isSinh) {
  auto [x, y] = z;
  SplitExponent split(abs(x));
  Tensor odd = copySign(split.sinhOfRest(), x), even = split.coshOfRest();
  Tensor re = timesKeepingZero(isSinh ? odd : even, split.scale(cos(y)));
  return {(isInfinite(x) & ~isFinite(y)).choose(abs(x), re),
          timesKeepingZero(isSinh ? even : odd, split.scale(sin(y)))};
}

Complex sinh(Complex z) { return hyperbolic(z, /*isSinh=*/true); }
Complex cosh(Complex z) { return hyperbolic(z, /*isSinh=*/false); }

/// (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), in which nothing
/// cancels.
Complex tanh(Complex z) {
  constexpr double kSaturates = 22;
  auto [x, y] = z;
  y = (isInfinite(x) & ~isFinite(y)).choose(y.constant(0), y);
  Tensor odd = sinh(x), cosine = cos(y), turn = sin(y) * cosine;
  Tensor divisor = odd * odd + cosine * cosine;
  Complex result =
      choose((abs(x) > kSaturates) & isFinite(y),
             {copySign(x.constant(1), x), turn * 4 * exp(abs(x) * -2)},
             {odd * cosh(x) / divisor, turn / divisor});
  return {x.equals(0).choose(x, result.re), y.equals(0).choose(y, result.im)};
}

/// Kahan's formulas, in the first quadrant, where all their terms are positive.
Complex asinAcosKernel(Complex z) {
  Tensor x = abs(z.re), y = abs(z.im);
  Complex above = sqrt({x + 1, y}), below = sqrt({-x + 1, y});
  Complex moderate = {above.re * below.re + above.im * below.im,
                      asinh(above.re * below.im + above.im * below.re)};
  return choose((x > kDwarfsOne) | (y > kDwarfsOne),
                {y, roughLogModulus(z) + ln2}, moderate);
}

/// The kernel, but so that a NaN in y does not hide a zero in x.
static Complex kernelForAngle(Complex z) {
  Complex w = asinAcosKernel(z);
  return {z.re.equals(0).choose(w.re.constant(1), w.re), w.im};
}

Complex asin(Complex z) {
  Complex w = kernelForAngle(z);
  return {atan2(z.re, w.re), copySign(w.im, z.im)};
}

Complex acos(Complex z) {
  Complex w = kernelForAngle(z);
  return {atan2(w.re, z.re), copySign(w.im, -z.im)};
}

Complex acosh(Complex z) {
  Complex angle = acos(z);
  return {abs(angle.im), copySign(angle.re, z.im)};
}

Complex atanh(Complex z) {
  Tensor x = abs(z.re), y = z.im, gap = -x + 1;
  Tensor re = log1p(x * 4 / (gap * gap + y * y)) * 0.25;
  // Above and below the pole, the square of y may underflow.
  re = (gap.equals(0) & (abs(y) < 1 / kDwarfsOne))
           .choose((-log(abs(y)) + ln2) * 0.5, re);
  Tensor inside = x.constant(0) - plusSquaredModulus(x.constant(-1), z);
  Tensor im = atan2(y + y, inside) * 0.5;

  // Far out, atanh z is 1/z plus a quarter turn.
  Tensor halfModulus = abs(Complex{x * 0.5, y * 0.5});
  Tensor reciprocal =
      isInfinite(halfModulus)
          .choose(x.constant(0), x * 0.25 / halfModulus / halfModulus);
  Tensor quarter =
      y.isNaN().choose(y, copySign(y.constant(std::numbers::pi / 2), y));
  constexpr double kFar = kDwarfsOne * kDwarfsOne;
  Tensor isFar = ((x > kFar) | (abs(y) > kFar)) & (~x.isNaN() | isInfinite(y));
  Complex result = choose(isFar, {reciprocal, quarter}, {re, im});
  return {copySign(x.equals(0).choose(x, result.re), z.re), result.im};
}

/// -i log((x + iy) / sqrt(x^2 + y^2))
Complex atan2(Complex y, Complex x) {
  Tensor factor = Scaled({x.size(), y.size()}).factor;
  Complex a = {y.re * factor, y.im * factor};
  Complex b = {x.re * factor, x.im * factor};
  Complex general = log((b + a.timesI()) / sqrt(square(a) + square(b))).overI();
  return choose(y.im.equals(0) & x.im.equals(0),
                {atan2(y.re, x.re), factor.constant(0)}, general);
}

} // namespace plait::stablehlo
