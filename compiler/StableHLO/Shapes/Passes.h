// The passes that make every dimension an expression over symbols.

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
