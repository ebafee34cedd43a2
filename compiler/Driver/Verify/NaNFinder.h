// Finds the op that first makes a NaN, in plain code, where each is a kernel.

#pragma once

#include "Driver/Verify/Build.h"
#include "Driver/Verify/Judge.h"

namespace plait::verify {

class NaNFinder {
public:
  /// `expanded` has been through Stage::Expand, and `options` are those of
  /// plain code. Both must outlive this.
  NaNFinder(mlir::ModuleOp expanded, const CompileOptions &options);

  mlir::FailureOr<Finding> find(llvm::ArrayRef<Array> arguments);

private:
  mlir::ModuleOp expanded;
  Build plain;
};

} // namespace plait::verify
