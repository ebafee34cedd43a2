#include "StableHLO/Expand/SpecialFunctions.h"

#include "StableHLO/Expand/Coefficients.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using std::numbers::pi;

namespace plait::stablehlo {

static Tensor floor(Tensor x) { return x.apply<FloorOp>(); }
static Tensor nearest(Tensor x) { return x.apply<RoundNearestEvenOp>(); }
static Tensor isWhole(Tensor x) { return x.equals(floor(x)); }
static Tensor isEven(Tensor x) { return isWhole(x * 0.5); }

static Tensor polynomial(Tensor x, ArrayRef<double> forF32,
                         ArrayRef<double> forF64) {
  return polynomial(x, x.element().isF32() ? forF32 : forF64);
}

/// For x from 1/2. The error of the square is made up for only if `isRelative`.
static Tensor erfcTail(Tensor x, bool isRelative) {
  // Where the result underflows, and the polynomial's range ends.
  x = x.apply<MinOp>(x.element().isF32() ? 10.25 : 28);
  Tensor scaled =
      polynomial((x - 4) / (x + 4), kErfcF32, kErfcF64) / (x + x + 1);
  auto [square, lost] = exactProduct(x, x);
  return (isRelative ? scaled - scaled * lost : scaled) * exp(-square);
}

static Tensor erfNearZero(Tensor x) {
  return x * polynomial(x * x, kErfF32, kErfF64);
}

Tensor erf(Tensor x) {
  // A tail below the last digit need not be subnormal, which is slow.
  Tensor tail = erfcTail(abs(x).apply<MinOp>(6), /*isRelative=*/false);
  return (abs(x) < 1)
      .choose(erfNearZero(x), (x < 0).choose(tail - 1, -tail + 1));
}

Tensor erfc(Tensor x) {
  Tensor tail = erfcTail(abs(x), /*isRelative=*/true);
  return (abs(x) < 0.5)
      .choose(-erfNearZero(x) + 1, (x < 0).choose(-tail + 2, tail));
}

/// In the variable of Giles, "Approximating the erfinv function".
Tensor erfInv(Tensor x) {
  Tensor w = -log(x.apply<FmaOp>(-x, 1)), root = sqrt(w);
  Tensor ratio =
      (w < 4).choose(polynomial(w - 2, kErfInvCentre),
                     (root < 3.5)
                         .choose(polynomial(root - 2.75, kErfInvMiddle),
                                 polynomial(root - 4.75, kErfInvTail)));
  return x * isInfinite(w).choose(w, ratio);
}

/// From here on, the asymptotic series of lgamma and digamma are accurate.
constexpr int kAsymptotic = 10;

/// The sum of `B(2k) / divisor(2k) / x^(2k - 2)`, over k from 1.
static Tensor bernoulliSeries(Tensor x, function_ref<double(double)> divisor) {
  constexpr int kTerms = 8;
  SmallVector<double> coefficients;
  for (int k = kTerms; k > 0; --k)
    coefficients.push_back(kBernoulli[k - 1] / divisor(2 * k));
  return polynomial(x.constant(1) / (x * x), coefficients);
}

/// For x above -1/2.
static Tensor lgammaByRecurrence(Tensor x) {
  Tensor whole = nearest(x), t = x - whole;
  Tensor factors = whole.equals(0).choose(abs(t), 1);
  for (int k = 2; k < kAsymptotic; ++k)
    factors = (whole > k).choose(factors * (t + k), factors);
  Tensor isLarge = x > kAsymptotic;
  Tensor logarithm = log(isLarge.choose(x, factors));
  Tensor near = t * polynomial(t, kLgamma) +
                (whole < 2).choose(-logarithm - log1p(t), logarithm);
  Tensor stirling =
      (x - 0.5) * (logarithm - 1) +
      (bernoulliSeries(x, [](double n) { return n * (n - 1); }) / x +
       (std::log(2 * pi) - 1) / 2);
  return isLarge.choose(stirling, near);
}

Tensor lgamma(Tensor x) {
  Tensor reflects = x < -0.5;
  Tensor direct = lgammaByRecurrence(reflects.choose(-x, x));
  Tensor reflected = -log(abs(x * sin((x - nearest(x)) * pi)) / pi) - direct;
  Tensor isPole = isWhole(x) & ((x <= 0) | isInfinite(x));
  return isPole.choose(x.constant(kInfinity),
                       reflects.choose(reflected, direct));
}

static Tensor digammaOfPositive(Tensor x) {
  Tensor whole = floor(x), fraction = x - whole;
  Tensor fromRoot = (fraction - (kDigammaRoot[0] - 1)) - kDigammaRoot[1];
  Tensor one = x.constant(1), steps = whole.equals(0).choose(-one / x, 0);
  for (int k = kAsymptotic - 2; k > 0; --k)
    steps = (whole > k).choose(steps + one / (fraction + k), steps);
  Tensor series = bernoulliSeries(x, [](double n) { return n; });
  return (x < kAsymptotic)
      .choose(fromRoot * polynomial(fraction - 0.5, kDigamma) + steps,
              log(x) - (series / x + 0.5) / x);
}

Tensor digamma(Tensor x) {
  Tensor reflects = x <= 0;
  Tensor direct = digammaOfPositive(reflects.choose(-x + 1, x));
  Tensor tangent = ((x - nearest(x)) * pi).apply<TanOp>();
  return reflects.choose(
      isWhole(x).choose(x.constant(kNaN), direct - x.constant(pi) / tangent),
      direct);
}

/// The first terms, and the rest by the Euler-Maclaurin formula.
static Tensor zetaOfPositive(Tensor s, Tensor q) {
  constexpr int kFirstTerms = 9;
  Tensor a = q + kFirstTerms, inverseSquare = s.constant(1) / (a * a);
  Tensor series = s.constant(kBernoulli.back());
  for (int k = kBernoulli.size() - 1; k > 0; --k) {
    Tensor growth = (s + (2 * k - 1)) * (s + 2 * k) * inverseSquare;
    series = series * growth * (1.0 / ((2 * k + 1) * (2 * k + 2))) +
             kBernoulli[k - 1];
  }
  Tensor sum = timesKeepingZero(a.apply<PowOp>(-s + 1),
                                s.constant(1) / (s - 1) +
                                    (series * s / a + 1) * 0.5 / a);
  for (int k = kFirstTerms - 1; k >= 0; --k)
    sum = sum + (q + k).apply<PowOp>(-s);
  return sum;
}

Tensor zeta(Tensor s, Tensor q) {
  // The terms with q + k < 0 are the difference of two sums of their mirror
  // images.
  Tensor reflects = q <= 0, fraction = q - floor(q);
  Tensor direct = zetaOfPositive(s, reflects.choose(fraction, q));
  Tensor mirrored =
      zetaOfPositive(s, (floor(q) + 1) - q) - zetaOfPositive(s, -q + 1);
  Tensor nan = s.constant(kNaN), infinity = s.constant(kInfinity);
  Tensor reflected =
      isWhole(q).choose(isEven(s).choose(infinity, nan),
                        direct + isEven(s).choose(mirrored, -mirrored));
  Tensor result = reflects.choose(isWhole(s).choose(reflected, nan), direct);
  return s.equals(1).choose(infinity, (s > 1).choose(result, nan));
}

Tensor polygamma(Tensor n, Tensor x) {
  Tensor size = nearest(exp(lgammaByRecurrence(n + 1))) * zeta(n + 1, x);
  Tensor result = n.equals(0).choose(digamma(x), isEven(n).choose(-size, size));
  return (isWhole(n) & (n >= 0)).choose(result, kNaN);
}

Tensor besselI1e(Tensor x) {
  Tensor size = abs(x);
  Tensor near = size * (polynomial(x * x, kBesselI1Near) * exp(-size));
  Tensor far = polynomial(x.constant(16) / size - 1, kBesselI1Far) / sqrt(size);
  return copySign((size < 8).choose(near, far), x);
}

} // namespace plait::stablehlo
