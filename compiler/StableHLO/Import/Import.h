#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace plait::stablehlo {

/// Reads a program as one verified module of StableHLO, with the ops that
/// producers mix in. The content tells the form: StableHLO text, portable VHLO
/// bytecode, or the container that `jax.export` serializes. Large constants
/// stay in `program`, which must outlive their use. On failure it is null, and
/// the context has had a diagnostic.
mlir::OwningOpRef<mlir::ModuleOp> importProgram(llvm::MemoryBufferRef program,
                                                mlir::MLIRContext *context);

} // namespace plait::stablehlo
