// Ops that backends know, but only in some of their forms.

#pragma once

#include "StableHLO/IR/Ops.h"

namespace plait::stablehlo {

/// Rewrites a gather, a scatter or a product in place, and replaces a
/// `reduce_window` that is a running total by a scan. Other ops stay as they
/// are.
void bringToKernelForm(mlir::Operation *op, const Ranges &ranges);

} // namespace plait::stablehlo
