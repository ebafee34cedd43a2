// Elementary functions of real tensors, as formulas on the specification's ops.

#pragma once

#include "StableHLO/Builders/Tensor.h"

#include <limits>

namespace plait::stablehlo {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

inline Tensor abs(Tensor x) { return x.apply<AbsOp>(); }
inline Tensor sqrt(Tensor x) { return x.apply<SqrtOp>(); }
inline Tensor exp(Tensor x) { return x.apply<ExpOp>(); }
inline Tensor log(Tensor x) { return x.apply<LogOp>(); }
inline Tensor log1p(Tensor x) { return x.apply<Log1pOp>(); }
inline Tensor sin(Tensor x) { return x.apply<SineOp>(); }
inline Tensor cos(Tensor x) { return x.apply<CosineOp>(); }
inline Tensor atan2(Tensor y, Tensor x) { return y.apply<Atan2Op>(x); }
inline Tensor isInfinite(Tensor x) { return abs(x).equals(kInfinity); }
inline Tensor isFinite(Tensor x) { return abs(x) < kInfinity; }

// For f32 and f64.

Tensor hasSignBit(Tensor x);
Tensor copySign(Tensor magnitude, Tensor sign);
/// `x*y`, but a zero times an infinity or a NaN is zero.
Tensor timesKeepingZero(Tensor x, Tensor y);
/// The rounded product, and what the rounding lost.
std::pair<Tensor, Tensor> exactProduct(Tensor x, Tensor y);
/// Adds from left to right, as if with twice the precision.
Tensor compensatedSum(llvm::ArrayRef<Tensor> terms);
/// The highest power comes first.
Tensor polynomial(Tensor x, llvm::ArrayRef<double> coefficients);

// For f64.

/// e^x as `first * second * e^rest`, none of which overflows. So a small number
/// times e^x is finite whenever it should be. Unless `rest` is x, it is so
/// large that its sinh and cosh equal half its exponential.
struct SplitExponent {
  explicit SplitExponent(Tensor x);
  Tensor scale(Tensor factor) const { return factor * first * second; }
  /// For a `rest` that is not negative.
  Tensor sinhOfRest() const;
  Tensor coshOfRest() const;

  Tensor first, second, rest;
};

Tensor sinh(Tensor x);
Tensor cosh(Tensor x);
Tensor asin(Tensor x);
Tensor acos(Tensor x);
Tensor atan(Tensor x);
Tensor asinh(Tensor x);
Tensor acosh(Tensor x);
Tensor atanh(Tensor x);

/// From here on, 1 is lost in a sum with the square.
constexpr double kDwarfsOne = 0x1p28;

} // namespace plait::stablehlo
