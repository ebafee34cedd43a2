// The shape of each op's results, and what the op requires of its operands.

#pragma once

#include "StableHLO/Shapes/KnownValues.h"
#include "StableHLO/Shapes/Requirements.h"

namespace plait::stablehlo {

/// The shape of each result of `op`. The requirements are enough to
/// keep every read within its operand. Where two dimensions must be equal, they
/// get one spelling in `operands`. Loops and branches have no rule here.
llvm::Expected<llvm::SmallVector<Shape>>
inferShapes(mlir::Operation *op, llvm::MutableArrayRef<Shape> operands,
            const KnownValues &known, Requirements &requirements);

/// `shape`, but with each static dimension of `declared`.
Shape refineShape(mlir::Operation *origin, Shape shape, mlir::Type declared,
                  Requirements &requirements);

} // namespace plait::stablehlo
