// What the programs decide where the options are silent.

#pragma once

#include "Driver/Options.h"
#include "mlir/IR/BuiltinOps.h"

namespace plait {

/// The dialect that a program is written in.
Input inputOf(mlir::ModuleOp program);

/// Settles the targets, which all functions of a file share: those of the
/// options or else of the programs, less any that cannot take one's dialect.
mlir::LogicalResult chooseTargets(llvm::ArrayRef<mlir::ModuleOp> programs,
                                  CompileOptions &options);

} // namespace plait
