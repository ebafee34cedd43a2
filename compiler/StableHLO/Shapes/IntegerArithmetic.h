// Evaluates elementwise ops on integers and booleans that are known as sizes.

#pragma once

#include "StableHLO/IR/Ops.h"

namespace plait::stablehlo {

/// A tensor's element at the index in question, if known. True is 1.
using ElementOf = llvm::function_ref<std::optional<Size>(mlir::Value)>;

/// The result's element at that index. Constants wrap as the op does. Symbolic
/// values never wrap, so compare them with `fitsIn`.
std::optional<Size> evaluate(mlir::Operation *op, ElementOf elementOf,
                             const Ranges &ranges);

/// The value of a constant of the integer type `type`.
std::optional<Size> toSize(const llvm::APInt &bits, mlir::Type type);

/// The values of an integer type, or of one like it with `mostBits` bits.
Interval rangeOfType(mlir::Type integer, unsigned mostBits = 64);

/// Whether the integer type `type` holds both ends of a finite `range`.
bool fitsIn(Interval range, mlir::Type type);
/// Whether the integer type `type` holds every value of `size`. A symbol with
/// no bound counts as at most 2^30, or not even `n + 1` would fit in an i32.
bool fitsIn(const Size &size, mlir::Type type, const Ranges &ranges);

/// For a comparison other than EQ and NE, the size that is non-negative exactly
/// when it holds.
Size marginOf(ComparisonDirection direction, const Size &lhs, const Size &rhs);

/// Rounds down, and spells JAX's `-(-a // b)` as `(a + b - 1) // b`.
Size divide(const Size &a, const Size &b, const Ranges &ranges);

} // namespace plait::stablehlo
