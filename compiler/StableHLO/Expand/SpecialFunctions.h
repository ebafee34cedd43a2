// CHLO's special functions, as formulas. At poles and outside their domains
// they give what XLA does.

#pragma once

#include "StableHLO/Builders/RealMath.h"

namespace plait::stablehlo {

// For f32 and f64.

Tensor erf(Tensor x);
Tensor erfc(Tensor x);

// For f64.

Tensor erfInv(Tensor x);
Tensor lgamma(Tensor x);
Tensor digamma(Tensor x);
Tensor polygamma(Tensor n, Tensor x);
/// Hurwitz's: the sum of (q + k)^-s over all k from 0.
Tensor zeta(Tensor s, Tensor q);
/// I1(x) exp(-|x|)
Tensor besselI1e(Tensor x);

} // namespace plait::stablehlo
