// Which backends a file is compiled for. The programs decide where the options
// are silent.

#pragma once

#include "Driver/Options.h"
#include "Plan/IR/Plan.h"
#include "mlir/IR/BuiltinOps.h"

namespace plait {

/// The dialect that a program is written in.
Input inputOf(mlir::ModuleOp program);
plan::InputKind inputKindOf(Input input);

/// Settles the targets, which all functions of a file share: those of the
/// options or else of the programs, less any that cannot take one's dialect.
mlir::LogicalResult chooseTargets(llvm::ArrayRef<mlir::ModuleOp> programs,
                                  CompileOptions &options);

/// Whether it comes before the CPU, after which no target gets anything.
bool usesTensorRT(const CompileOptions &options);

/// The backends as an array of attributes, in order of preference. The CPU
/// takes whatever is left, so none after it would get anything.
std::string backendsFor(const CompileOptions &options);

} // namespace plait
