// Recognizes an argmax or an argmin.

#pragma once

#include "StableHLO/IR/Ops.h"

namespace plait::stablehlo {

/// For a reduction of floats and their positions that keeps the first NaN, or
/// else the first of the best values: whether those are the largest.
std::optional<bool> directionOfArgmax(ReduceOp op);

} // namespace plait::stablehlo
