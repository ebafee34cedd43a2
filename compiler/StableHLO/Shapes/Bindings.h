// A size that the program computes from data is a local symbol. A call of
// `kBindSize` gives it its value, for the rest of the block.

#pragma once

#include "StableHLO/Shapes/SizeAnalysis.h"

namespace plait::stablehlo {

/// On a call of `kBindSize`: the least and the greatest value of its operand.
inline constexpr llvm::StringLiteral kRange = "plait.range";

bool isBinding(mlir::Operation *op);
CustomCallOp createBinding(mlir::ImplicitLocOpBuilder &b, mlir::Value size,
                           Interval range = {});

/// The elements of arguments from which, apart from known sizes, `element` is
/// computed. None if it depends on anything else.
llvm::SmallVector<Element> argumentsBehind(Element element,
                                           const KnownValues &known);

/// Before sizes are known: has the op that `analysis` refused take each unknown
/// element from a binding. Returns whether anything changed.
bool bindUnknownElements(const SizeAnalysis &analysis, const Ranges &ranges);

} // namespace plait::stablehlo
