// Coefficients stand highest power first. Those for f32 that are written out
// are minimax fits of the relative error; the others are Taylor's.

#include "Kernels/Emit/VectorMath.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace plait::kernels {
namespace {

using Coefficients = SmallVector<double, 24>;

struct Format {
  int mantissaBits, exponentBias;
  /// ln 2 in two parts. The first is short, so its product with an exponent is
  /// exact.
  double ln2High, ln2Low;
  /// The arguments beyond which exp underflows and overflows.
  double underflow, overflow;

  /// Adding this leaves the nearest integer in the low bits.
  double rounder() const { return std::ldexp(1.5, mantissaBits); }
};

constexpr Format kSingle = {23,   127, 0x1.62e4p-1, 0x1.7f7d1cf79abcap-20,
                            -104, 89};
constexpr Format kDouble = {52,   1023, 0x1.62e42feep-1, 0x1.a39ef35793c76p-33,
                            -746, 710};
constexpr double kInfinity = std::numeric_limits<double>::infinity();

} // namespace

static bool isSingle(Number x) { return x.bits() == 32; }
static const Format &formatOf(Number x) {
  return isSingle(x) ? kSingle : kDouble;
}

static Number horner(Number sum, Number x, ArrayRef<double> coefficients) {
  for (double coefficient : coefficients)
    sum = multiplyAdd(sum, x, x.constant(coefficient));
  return sum;
}

static Number polynomial(Number x, ArrayRef<double> coefficients) {
  constexpr size_t kMaxChain = 9;
  if (coefficients.size() <= kMaxChain)
    return horner(x.constant(coefficients.front()), x,
                  coefficients.drop_front());
  // The small terms go in two chains, which run side by side.
  size_t paired = (coefficients.size() - 2) / 2 * 2;
  std::array<Coefficients, 2> halves;
  for (size_t i : llvm::seq(paired))
    halves[i % 2].push_back(coefficients[i]);
  Number square = x * x;
  return horner(multiplyAdd(polynomial(square, halves[0]), x,
                            polynomial(square, halves[1])),
                x, coefficients.drop_front(paired));
}

/// 1/n! for n from `highest` down to `lowest`, in steps of `step`.
static Coefficients inverseFactorials(int highest, int lowest, int step = 1) {
  Coefficients all;
  for (int n = highest; n >= lowest; n -= step) {
    double factorial = 1;
    for (int factor : llvm::seq(1, n + 1))
      factorial *= factor;
    all.push_back(1 / factorial);
  }
  return all;
}

/// exp(x) = 2^n exp(r), with |r| <= ln(2)/2.
Number inlineExp(Number x) {
  const Format &format = formatOf(x);
  Number vanishes = x < format.underflow;
  x = (x > format.overflow).choose(x.constant(format.overflow), x);
  // Zero is chosen at the end: to underflow takes some processors 100 cycles.
  x = vanishes.choose(x.constant(0), x);
  Number rounded = multiplyAdd(x, x.constant(std::numbers::log2e),
                               x.constant(format.rounder()));
  Number n = rounded - format.rounder();
  Number r = multiplyAdd(n, x.constant(-format.ln2Low),
                         multiplyAdd(n, x.constant(-format.ln2High), x));
  Number power = polynomial(
      r, isSingle(x) ? Coefficients{0.00138144335, 0.00836879667, 0.0416683964,
                                    0.166665196, 0.49999994, 1, 1}
                     : inverseFactorials(13, 0));
  // Two factors, as 2^n itself may be out of range. The shifts drop the
  // rounder.
  Number half = rounded.asInteger().apply<arith::ShRUIOp>(1);
  auto twoTo = [&](Number exponent) {
    return ((exponent + format.exponentBias) << format.mantissaBits).asFloat();
  };
  return vanishes.choose(x.constant(0), power * twoTo(half) *
                                            twoTo(rounded.asInteger() - half));
}

Number inlineExpm1(Number x) {
  Number small = multiplyAdd(
      x * x,
      polynomial(x, isSingle(x) ? Coefficients{2.47807802e-05, 0.000201005649,
                                               0.00138904853, 0.00833260175,
                                               0.0416666195, 0.166666731, 0.5}
                                : inverseFactorials(17, 2)),
      x);
  return (x.apply<math::AbsFOp>() < 0.7)
      .choose(small, inlineExp(x) - 1)
      .apply<math::CopySignOp>(x);
}

/// `rest` + log(1 + f) - f, with 1 + f between sqrt(1/2) and sqrt(2).
static Number addLogCurve(Number f, Number rest) {
  if (isSingle(f))
    return multiplyAdd(f * f,
                       polynomial(f, {-0.0761991367, 0.129039094, -0.132434294,
                                      0.141819224, -0.166090459, 0.200019687,
                                      -0.250015855, 0.333333254, -0.499999881}),
                       rest);
  // log(1 + f) = 2 atanh(s), whose series converges faster.
  Number s = f / (f + 2), square = s * s, half = f * f * 0.5;
  Coefficients series;
  for (int power = 21; power > 1; power -= 2)
    series.push_back(2.0 / power);
  return multiplyAdd(s, multiplyAdd(square, polynomial(square, series), half),
                     rest) -
         half;
}

/// log(x) = n ln(2) + log(1 + f).
Number inlineLog(Number x) {
  const Format &format = formatOf(x);
  Number isSubnormal = x < std::ldexp(1, 1 - format.exponentBias);
  Number bits =
      isSubnormal.choose(x * std::ldexp(1, format.mantissaBits), x).asInteger();
  Number exponent = (bits - x.constant(std::numbers::sqrt2 / 2).asInteger()) >>
                    format.mantissaBits;
  Number f = (bits - (exponent << format.mantissaBits)).asFloat() - 1;
  // Before AVX-512, no vector of i64 converts.
  if (!isSingle(x))
    exponent = exponent.cast<arith::TruncIOp>(x.builder().getI32Type());
  Number n = exponent.cast<arith::SIToFPOp>(x.element()) -
             isSubnormal.choose(x.constant(format.mantissaBits), x.constant(0));
  Number result = multiplyAdd(n, x.constant(format.ln2High),
                              f + addLogCurve(f, n * format.ln2Low));

  Number special = x.equals(0).choose(
      x.constant(-kInfinity),
      (x < 0).choose(x.constant(std::numeric_limits<double>::quiet_NaN()), x));
  return ((x > 0) & (x < kInfinity)).choose(result, special);
}

Number inlineLog1p(Number x) {
  Number sum = x + 1;
  // What the rounding of the sum lost, times the logarithm's slope.
  Number correction = (x - (sum - 1)) / sum;
  Number result =
      inlineLog(sum) + correction.isNaN().choose(x.constant(0), correction);
  return sum.equals(1).choose(x, result);
}

/// Of (tanh(x) - x) / x^3, in x^2. They follow from tanh' = 1 - tanh^2.
static Coefficients tanhSeries(int terms) {
  Coefficients rising = {1};
  for (int n : llvm::seq(1, terms + 1)) {
    double square = 0;
    for (int i : llvm::seq(n))
      square += rising[i] * rising[n - 1 - i];
    rising.push_back(-square / (2 * n + 1));
  }
  return {rising.rbegin(), rising.rend() - 1};
}

Number inlineTanh(Number x) {
  Number size = x.apply<math::AbsFOp>(), square = x * x;
  Number small = multiplyAdd(
      size * square,
      polynomial(square, isSingle(x) ? Coefficients{-0.0057170447, 0.0206505861,
                                                    -0.0537434965, 0.133314908,
                                                    -0.333332837}
                                     : tanhSeries(20)),
      size);
  Number large = x.constant(1) - x.constant(2) / (inlineExp(size + size) + 1);
  return (size < 0.625).choose(small, large).apply<math::CopySignOp>(x);
}

/// For x = n pi/2 + r: r, and the low bits of n in an integer as wide as x.
static std::pair<Number, Number> removeQuarterTurns(Number x) {
  // Parts of pi/2. All but the last are short, so their products with n are
  // exact.
  constexpr std::array kParts = {0x1.921fb544p0, 0x1.0b4611a6p-34,
                                 0x1.3198a2ep-69, 0x1.b839a252049c1p-104};
  Number wide =
      isSingle(x) ? x.cast<arith::ExtFOp>(x.builder().getF64Type()) : x;
  Number rounded = multiplyAdd(wide, wide.constant(2 * std::numbers::inv_pi),
                               wide.constant(kDouble.rounder()));
  Number n = rounded - kDouble.rounder();
  auto less = [&](Number from, double part) {
    return multiplyAdd(n, n.constant(-part), from);
  };
  Number first = less(wide, kParts[0]);
  if (isSingle(x))
    return {
        less(first, kParts[1] + kParts[2]).cast<arith::TruncFOp>(x.element()),
        rounded.asInteger().cast<arith::TruncIOp>(x.builder().getI32Type())};
  Number second = less(first, kParts[1]), third = less(second, kParts[2]);
  Number lost =
      less(first - second, kParts[1]) + less(second - third, kParts[2]);
  return {third + less(lost, kParts[3]), rounded.asInteger()};
}

/// sin(|x| + quarters pi/2).
static Number shiftedSine(Number x, int quarters) {
  auto [r, n] = removeQuarterTurns(x.apply<math::AbsFOp>());
  n = n + quarters;
  Number square = -(r * r);
  int degree = isSingle(x) ? 9 : 17;
  Number sine = multiplyAdd(
      r * square, polynomial(square, inverseFactorials(degree, 3, 2)), r);
  Number cosine = polynomial(square, inverseFactorials(degree + 1, 0, 2));
  Number size = (n & 1).equals(0).choose(sine, cosine);
  return (n & 2).equals(0).choose(size, -size);
}

/// Beyond this, n has too many bits.
constexpr double kMaxAngle = 1e6;

Partial inlineSin(Number x) {
  Number y = shiftedSine(x, 0);
  return {(x.asInteger() < 0).choose(-y, y),
          x.apply<math::AbsFOp>() < kMaxAngle};
}

Partial inlineCos(Number x) {
  return {shiftedSine(x, 1), x.apply<math::AbsFOp>() < kMaxAngle};
}

Partial inlinePow(Number x, Number y) {
  auto widen = [](Number z) {
    return z.cast<arith::ExtFOp>(z.builder().getF64Type());
  };
  auto isWhole = [](Number z) { return z.equals(z.apply<math::FloorOp>()); };
  Number size = inlineExp(inlineLog(widen(x.apply<math::AbsFOp>())) * widen(y))
                    .cast<arith::TruncFOp>(x.element());
  return {isWhole(y * 0.5).choose(size, size.apply<math::CopySignOp>(x)),
          size.equals(size) & ((x.asInteger() > -1) | isWhole(y))};
}

} // namespace plait::kernels
