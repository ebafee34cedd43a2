// Functions of complex tensors, as formulas on their parts. Branch cuts, signed
// zeros and infinities are those of Annex G of the C standard.

#pragma once

#include "StableHLO/Builders/RealMath.h"

namespace plait::stablehlo {

struct Complex {
  Tensor re, im;

  Complex convert(mlir::Type part) const {
    return {re.convert(part), im.convert(part)};
  }
  Complex operator-() const { return {-re, -im}; }
  Complex conjugate() const { return {re, -im}; }
  Complex timesI() const { return {-im, re}; }
  Complex overI() const { return {im, -re}; }
  Tensor isZero() const { return re.equals(0) & im.equals(0); }
  Tensor isNaN() const { return re.isNaN() | im.isNaN(); }
  /// The larger of the parts' magnitudes.
  Tensor size() const { return abs(re).apply<MaxOp>(abs(im)); }
};

inline Complex choose(Tensor condition, Complex a, Complex b) {
  return {condition.choose(a.re, b.re), condition.choose(a.im, b.im)};
}

// For parts of f32 or f64.

inline Complex operator+(Complex a, Complex b) {
  return {a.re + b.re, a.im + b.im};
}
Complex operator*(Complex a, Complex b);
Complex operator/(Complex a, Complex b);
Complex square(Complex z);
Tensor abs(Complex z);
Complex sign(Complex z);
/// Orders by the real part, and then by the imaginary part.
Tensor compare(ComparisonDirection direction, Complex a, Complex b);
/// `a` if it compares so with `b`, or else `b`. One with a NaN always wins.
Complex extreme(ComparisonDirection direction, Complex a, Complex b);

/// A number times a power of two, such that its square neither overflows nor
/// underflows. The factor's square root and cube root are exact.
struct Scaled {
  explicit Scaled(Complex z);
  /// Infinite if either part is, even if the other is NaN.
  Tensor squaredModulus() const;

  Tensor factor;
  Complex value;
};

// For parts of f64.

Complex sqrt(Complex z);
Complex rsqrt(Complex z);
Complex cbrt(Complex z);
Complex exp(Complex z);
Complex exp2(Complex z);
Complex expm1(Complex z);
Complex log(Complex z);
Complex log2(Complex z);
Complex log1p(Complex z);
Complex pow(Complex base, Complex exponent);
Complex logistic(Complex z);

Complex sinh(Complex z);
Complex cosh(Complex z);
Complex tanh(Complex z);
inline Complex sin(Complex z) { return sinh(z.timesI()).overI(); }
inline Complex cos(Complex z) { return cosh(z.timesI()); }
inline Complex tan(Complex z) { return tanh(z.timesI()).overI(); }

/// With a = (|z + 1| + |z - 1|)/2: sqrt(a^2 - Re(z)^2) + i acosh(a), from which
/// the inverse sines and cosines follow.
Complex asinAcosKernel(Complex z);
Complex asin(Complex z);
Complex acos(Complex z);
Complex acosh(Complex z);
Complex atanh(Complex z);
inline Complex asinh(Complex z) { return asin(z.timesI()).overI(); }
inline Complex atan(Complex z) { return atanh(z.timesI()).overI(); }
Complex atan2(Complex y, Complex x);

/// Computes `function` with parts of f64. For complex<f32> that leaves little
/// more than the error of the last rounding.
template <typename... Others>
Complex computeInF64(Complex (*function)(Complex, Others...), Complex z,
                     Others... others) {
  mlir::Type wide = z.re.builder().getF64Type();
  return function(z.convert(wide), others.convert(wide)...)
      .convert(z.re.element());
}

} // namespace plait::stablehlo
