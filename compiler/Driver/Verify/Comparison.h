// Compares a program's optimized code with plain loops.

#pragma once

#include "Driver/Verify/Build.h"
#include "Driver/Verify/Judge.h"

namespace plait::verify {

struct Levels {
  CompileOptions optimized, plain;
  /// As `optimized`, but loops launch each kernel, where it can be observed.
  CompileOptions launching;
};

/// The optimized code is exactly what `plait compile` makes: to return its
/// intermediate values would change the fusions, and could hide a fault.
/// Instead each kernel is observed as it runs, and its ops are run again, as
/// plain loops, on the inputs that it had. So rounding does not add up either.
class Comparison {
public:
  /// `sized` has been through Stage::Size. Null after an error.
  static std::unique_ptr<Comparison> create(mlir::ModuleOp sized,
                                            const Levels &levels);

  mlir::FailureOr<Finding> compare(llvm::ArrayRef<Array> arguments);

  mlir::ModuleOp getExpanded() const { return *expanded; }

  Build optimized;

private:
  Comparison(Module expanded, const Levels &levels);

  mlir::FailureOr<Finding> judgeLaunch(const Launch &launch);
  mlir::FailureOr<Finding> judgeResults(llvm::ArrayRef<Array> results,
                                        llvm::ArrayRef<Array> arguments);

  Build &observed() { return launching ? *launching : optimized; }

  Build plain, optimizedInF64, plainInF64;
  /// Only for a program with loops.
  std::optional<Build> launching;
  std::optional<Build> plainKernels, plainKernelsInF64;
  Module expanded;
  const Levels &levels;
};

} // namespace plait::verify
