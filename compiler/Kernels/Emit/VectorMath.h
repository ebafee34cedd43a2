// Functions of f32 and f64 as straight-line code, since LLVM would call the C
// library for each lane. Each is within 3 ULP, subnormals and special values
// included.

#pragma once

#include "Kernels/Emit/Number.h"

namespace plait::kernels {

Number inlineExp(Number x);
Number inlineExpm1(Number x);
Number inlineLog(Number x);
Number inlineLog1p(Number x);
Number inlineTanh(Number x);

/// The result of a formula that leaves rare arguments to the C library.
struct Partial {
  Number value, isValid;
};

Partial inlineSin(Number x);
Partial inlineCos(Number x);
/// Only of f32.
Partial inlinePow(Number x, Number y);

} // namespace plait::kernels
