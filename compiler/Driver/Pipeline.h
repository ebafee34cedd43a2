#pragma once

#include "Driver/Options.h"
#include "mlir/Pass/PassManager.h"

namespace plait {

/// Names both the compilation task and the pipeline in plait-opt.
constexpr llvm::StringLiteral kPipelineName = "stablehlo-to-executable";

/// The same for a program in the dialect tensorrt.
constexpr llvm::StringLiteral kLayersPipelineName = "tensorrt-to-executable";

/// The pipeline's parts, in order. `verify` and `explain` look between them.
enum class Stage : uint8_t {
  Legalize,
  Size,
  Expand,
  Simplify,
  Partition,
  Fuse,
  Place,
  Generate,
  Sequence,
  Emit
};

/// From `first` to `last`, both included.
void addStages(mlir::OpPassManager &passes, Stage first, Stage last,
               const CompileOptions &options);

/// Adds every pass between an imported module and one that is ready to be
/// written as an executable file.
void buildPipeline(mlir::OpPassManager &passes, const CompileOptions &options);
void buildLayersPipeline(mlir::OpPassManager &passes,
                         const CompileOptions &options);

} // namespace plait
