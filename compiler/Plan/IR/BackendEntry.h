// What the driver knows of a backend that users can name as a target.

#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace plait::plan {

struct BackendOptions {
  /// Each op should be a plain loop, as the reference of `verify` is.
  bool plain;
  bool keepsDeviceIR;
  /// For TensorRT.
  llvm::StringRef precision;
  int64_t workspaceBytes;
};

struct BackendEntry {
  /// That of its dialect.
  llvm::StringLiteral name;
  void (*addDialect)(mlir::DialectRegistry &registry);
  /// Makes its passes known by their names.
  void (*registerPasses)();
  /// The text of its attribute.
  std::string (*spell)(const BackendOptions &options);
};

} // namespace plait::plan
