// The sizes of one call, and a way to pass them to any function.

#pragma once

#include "Driver/Verify/Array.h"
#include "Sizes/SizesDialect.h"

namespace plait::verify {

/// The value of each of a module's symbols, in the order of declaration.
struct SizeValues {
  /// Those that a call of the module's function with `arguments` implies.
  static SizeValues of(mlir::ModuleOp module, llvm::ArrayRef<Array> arguments);

  int64_t operator()(const Size &size) const;
  llvm::SmallVector<int64_t> shapeOf(mlir::Type tensor) const;
  /// What to pass for the argument that `addSizesArgument` adds.
  Array asArgument(mlir::MLIRContext *context) const;

  llvm::SmallVector<SymbolAttr> symbols;
  llvm::SmallVector<int64_t> values;
};

/// Gives each function a first argument without elements, whose shape is 0 and
/// then the symbols. The symbols are read from it, so that the other arguments
/// can have any shapes.
void addSizesArgument(mlir::ModuleOp module);

/// Replaces each symbol by its value.
void makeStatic(mlir::ModuleOp module, const SizeValues &sizes);

/// If so, an observer cannot tell the shapes of a kernel's buffers.
bool hasLocalSizes(mlir::ModuleOp module);

} // namespace plait::verify
