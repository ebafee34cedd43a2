#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace plait::stablehlo {

/// The attribute that names an argument or a result of a public function.
constexpr llvm::StringLiteral kName = "plait.name";
/// The attribute of such a function that the file keeps as its `tree`.
constexpr llvm::StringLiteral kTree = "plait.tree";
/// On an argument or a result: "host" or "device", where the code takes it.
constexpr llvm::StringLiteral kSpace = "plait.space";
/// On the module: the names of the targets, unless the options name some.
constexpr llvm::StringLiteral kTargets = "plait.targets";
/// On each of its last arguments: it is state, with this name. On a result: it
/// is that state's next value.
constexpr llvm::StringLiteral kState = "executor.state";
/// On an argument that is state: its first value, unless that is zero.
constexpr llvm::StringLiteral kFirstValue = "executor.first_value";
/// On a result whose sizes the program decides: those sizes. The result's type
/// has their limits, and the actual elements lie densely at its start.
constexpr llvm::StringLiteral kActualSizes = "plait.actual_sizes";

/// Reads a program as one verified module of StableHLO, with the ops that
/// producers mix in. The content tells the form: StableHLO text, portable VHLO
/// bytecode, or the container that `jax.export` serializes. Large constants
/// stay in `program`, which must outlive their use. On failure it is null, and
/// the context has had a diagnostic.
mlir::OwningOpRef<mlir::ModuleOp> importProgram(llvm::MemoryBufferRef program,
                                                mlir::MLIRContext *context);

} // namespace plait::stablehlo
