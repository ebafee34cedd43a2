// The steps of `importProgram`. Each reports its errors as diagnostics.

#pragma once

#include "StableHLO/Import/Import.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace plait::stablehlo {

/// Where an error about the whole program is reported.
mlir::Location locationOf(llvm::MemoryBufferRef program,
                          mlir::MLIRContext *context);

/// Nothing is verified.
mlir::OwningOpRef<mlir::ModuleOp> readText(llvm::MemoryBufferRef program,
                                           mlir::MLIRContext *context);

/// Reads portable bytecode. Ops that Plait does not know get the names that
/// they have in text, and nothing is verified.
mlir::OwningOpRef<mlir::ModuleOp> readVhlo(llvm::MemoryBufferRef bytecode,
                                           mlir::MLIRContext *context);

/// Makes a module that was just read into what the passes expect: hints
/// dropped, every op and type supported, verified, and arguments named.
mlir::LogicalResult normalize(mlir::ModuleOp module);

/// Whether the first argument chooses among the platforms of an export.
bool takesPlatformIndex(mlir::func::FuncOp function);

bool isJaxExport(llvm::StringRef bytes);
/// The module is normalized, and `main` takes the function's flat arguments.
mlir::OwningOpRef<mlir::ModuleOp>
importJaxExport(llvm::MemoryBufferRef container, mlir::MLIRContext *context);

} // namespace plait::stablehlo
