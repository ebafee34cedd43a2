// Keeps each local symbol within its scope, since no type outside may use it.

#pragma once

#include "StableHLO/Shapes/SizeAnalysis.h"

namespace plait::stablehlo {

/// Once every type has its sizes: a tensor that leaves a symbol's scope becomes
/// a flat buffer of the largest size, with the size as a scalar beside it.
/// Then the rest of the block after each binding becomes that binding's scope.
void confineLocalSizes(mlir::func::FuncOp function, const VaryingSizes &varying,
                       const Ranges &ranges);

} // namespace plait::stablehlo
