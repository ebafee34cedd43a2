// One way of compiling a program, ready to be called.

#pragma once

#include "Driver/Pipeline.h"
#include "Driver/Verify/Array.h"
#include "Driver/Verify/SizeValues.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "plait/runtime.h"
#include "llvm/Support/MemoryBuffer.h"

namespace plait::verify {

using Module = mlir::OwningOpRef<mlir::ModuleOp>;

mlir::LogicalResult runStages(mlir::ModuleOp module, Stage first, Stage last,
                              const CompileOptions &options);

/// A kernel that has just run.
struct Launch {
  /// Its StableHLO, and its number among the functions of `Build::kernels`.
  mlir::func::FuncOp kernel;
  size_t number;
  /// Such as "map3 (f32[n] from 4 ops)".
  std::string name;
  mlir::Location location;
  /// For `kernel`: the sizes, and then the inputs as they were before it ran.
  Arrays arguments;
  Arrays results;
};

/// Compiles when it is first needed. Each failure has emitted an error.
class Build {
public:
  enum class Floats : uint8_t { AsWritten, F64 };

  /// `expanded` has been through Stage::Expand.
  Build(mlir::ModuleOp expanded, const CompileOptions &options,
        Floats floats = Floats::AsWritten);

  mlir::FailureOr<Arrays> call(llvm::ArrayRef<Array> arguments,
                               size_t function = 0);
  /// Also shows `observer` each launch, until it returns false.
  mlir::FailureOr<Arrays>
  observe(llvm::ArrayRef<Array> arguments,
          llvm::function_ref<bool(const Launch &)> observer);

  /// Checks the tensors by calling the program, and copies them.
  mlir::FailureOr<Arrays> adopt(llvm::ArrayRef<DLTensor> arguments);
  /// For a program that has been called.
  std::vector<DLTensor> viewsOf(llvm::ArrayRef<Array> arguments,
                                size_t function = 0) const;

  /// For a program that has been called: the result of `copyKernels`.
  mlir::ModuleOp kernels() const { return *kernelFunctions; }

private:
  mlir::LogicalResult compile();
  mlir::LogicalResult generate();
  mlir::LogicalResult load();
  mlir::FailureOr<Arrays> call(llvm::ArrayRef<DLTensor> arguments,
                               size_t function);
  mlir::LogicalResult copyBuffers(size_t kernel, mlir::TypeRange types,
                                  void *const *buffers, const SizeValues &sizes,
                                  Arrays &copies) const;
  mlir::LogicalResult check(plait_error *error) const;

  template <typename T, void (*Destroy)(T *)>
  using Handle =
      std::unique_ptr<T, std::integral_constant<void (*)(T *), Destroy>>;

  Module module, kernelFunctions;
  const CompileOptions &options;
  Floats floats;
  std::optional<mlir::LogicalResult> outcome;
  llvm::SmallVector<mlir::FunctionType> signatures;
  /// By the executable's numbers of kernels, all but a launch's arrays.
  std::vector<Launch> launches;
  std::unique_ptr<llvm::WritableMemoryBuffer> file;
  Handle<plait_executable, plait_executable_destroy> executable;
  Handle<plait_session, plait_session_destroy> session;
};

} // namespace plait::verify
