// A dot's weights that follow from bf16, f16 or integers of 16 bits or fewer
// stay narrow in the file, and the product widens them.

#pragma once

#include "StableHLO/Builders/Tensor.h"

namespace plait::cpu {

/// The same as `pack(weight)`, but with the narrow numbers and their scales
/// packed apart, and the arithmetic on them left for run time. Null if `weight`
/// is of another kind.
mlir::Value packNarrow(mlir::ImplicitLocOpBuilder &b, mlir::Value weight,
                       llvm::function_ref<mlir::Value(mlir::Value)> pack);

} // namespace plait::cpu
