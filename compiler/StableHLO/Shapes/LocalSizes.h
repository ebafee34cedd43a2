// Sizes that the program computes from data, or that differ between branches or
// trips. Each is a local symbol, which no type outside its scope may use.

#pragma once

#include "StableHLO/Shapes/SizeAnalysis.h"

namespace plait::stablehlo {

/// On a call of `kBindSize`: the least and the greatest value of its operand.
inline constexpr llvm::StringLiteral kRange = "plait.range";

bool isBinding(mlir::Operation *op);

/// The elements of arguments from which, apart from known sizes, `element` is
/// computed. None if it depends on anything else.
llvm::SmallVector<Element> argumentsBehind(Element element,
                                           const KnownValues &known);

/// Before sizes are known: has the op that `analysis` refused take each unknown
/// element from a binding. Returns whether anything changed.
bool bindUnknownElements(const SizeAnalysis &analysis, const Ranges &ranges);

/// Once every type has its sizes: a tensor that leaves a symbol's scope becomes
/// a flat buffer of the largest size, with the size as a scalar beside it.
/// Then the rest of the block after each binding becomes that binding's scope.
void confineLocalSizes(mlir::func::FuncOp function, const VaryingSizes &varying,
                       const Ranges &ranges);

} // namespace plait::stablehlo
