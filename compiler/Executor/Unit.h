#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace plait::executor {

/// A module that becomes one body in a file: a function's code for one
/// processor, and maybe for some fixed sizes.
struct Unit {
  mlir::ModuleOp module;
  /// Its numbers in the file. A function's first unit has no fixed sizes. If
  /// the module exports several functions, they take the following numbers.
  unsigned function = 0, variant = 0;
  /// The numbers of symbols, and their values.
  llvm::SmallVector<std::pair<unsigned, int64_t>> fixed = {};
};

} // namespace plait::executor
