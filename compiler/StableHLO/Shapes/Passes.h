// The passes that make every dimension an expression over symbols.
//
// In `stablehlo-infer-sizes`, `Solution` alternates two steps. `SizeAnalysis`
// walks the function with the shape rules, and collects `Requirements`.
// `SizeSolver` learns from those. Where a size is still unknown, Bindings.h
// adds a symbol. At the end StaticTwins.h and Scopes.h rewrite the function.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace plait::stablehlo {

/// What `stablehlo-fix-sizes` does.
void fixSizes(mlir::ModuleOp module, const llvm::StringMap<int64_t> &values);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "StableHLO/Shapes/Passes.h.inc"

} // namespace plait::stablehlo
