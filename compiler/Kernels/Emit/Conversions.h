// How each element type is held in memory and in registers, and conversions.
//
// In registers integers are signless and narrow floats are f32. A narrow float
// is rounded after each op, so that it always holds a value of its own type.

#pragma once

#include "Kernels/Emit/Number.h"

namespace plait::kernels {

mlir::Type registerType(mlir::Type element);
mlir::Type memoryType(mlir::Type element);

Number fromMemory(Number stored, mlir::Type element);
Number toMemory(Number x, mlir::Type element);
/// The same number, but if it is an f16 NaN, perhaps a quieter one. That is
/// less code, and all that arithmetic needs.
Number withAnyNaN(Number x);
/// Rounds the result of an operation to the precision of `element`.
Number roundTo(Number x, mlir::Type element);
/// Floats saturate on the way to integers, and NaN becomes zero.
Number convert(Number x, mlir::Type from, mlir::Type to);
/// The value of a splat constant, in its register type.
Number emitSplat(mlir::ImplicitLocOpBuilder &b, mlir::Operation *constant);

} // namespace plait::kernels
