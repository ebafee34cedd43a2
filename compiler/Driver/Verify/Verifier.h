// What plait_verifier is made of.

#pragma once

#include "Driver/Verify/NaNFinder.h"
#include "Driver/Verify/Shrink.h"
#include "plait/compiler.h"

namespace plait::verify {

/// Owns a program and its context, and words what is found. After a bug in
/// Plait it only repeats that.
class Verifier {
public:
  struct Reproducer {
    std::string program;
    std::vector<DLTensor> arguments;
  };

  Verifier(llvm::MemoryBufferRef program, const CompileOptions &options);
  ~Verifier();

  plait_verdict compare(llvm::ArrayRef<DLTensor> arguments);
  plait_verdict findNaN(llvm::ArrayRef<DLTensor> arguments);
  /// For the fault that `compare` found last. Null if there is none.
  const Reproducer *shrink();

  /// Lines about the latest of the calls above.
  const std::string &getReport() const { return report; }

private:
  /// Runs `work` under a crash guard, and words its outcome in the report.
  plait_verdict guarded(llvm::function_ref<mlir::FailureOr<Finding>()> work);
  mlir::LogicalResult load(llvm::MemoryBufferRef program);
  /// Checks and copies the arguments of a new search, and forgets the last.
  mlir::FailureOr<Arrays> startSearch(llvm::ArrayRef<DLTensor> tensors);

  struct State {
    std::unique_ptr<llvm::MemoryBuffer> program;
    std::unique_ptr<mlir::MLIRContext> context;
    Levels levels;
    Module sized;
    std::unique_ptr<Comparison> comparison;
    std::optional<NaNFinder> nanFinder;
    std::optional<Arrays> faultyArguments;
    Example shrunk;
    Reproducer reproducer;
  };

  std::unique_ptr<State> state;
  /// Set if no call can succeed.
  std::optional<plait_verdict> broken;
  std::string report;
};

} // namespace plait::verify
