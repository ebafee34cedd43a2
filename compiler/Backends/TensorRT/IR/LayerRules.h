// What each layer asks of its operands, and the shapes that it gives. Verifying
// and size inference differ only in what they know.

#pragma once

#include "Backends/TensorRT/IR/Layers.h"

namespace plait::tensorrt {

class Knowledge {
public:
  virtual ~Knowledge() = default;

  /// The elements of a small tensor of integers, or nothing.
  virtual std::optional<Shape> valuesOf(mlir::Value) { return std::nullopt; }
  /// Hears of a size that must not be negative, and is no constant.
  virtual void require(const Size &, llvm::StringRef /*message*/,
                       llvm::ArrayRef<Size> /*values*/) {}
};

/// Whether a size depends on a `?` that nothing has explained.
bool isUnknown(const Size &size);

/// The shapes of a layer's results, or failure after an error.
mlir::FailureOr<llvm::SmallVector<Shape>> inferShapes(mlir::Operation *layer,
                                                      Knowledge &knowledge);

Shape gatheredShape(llvm::ArrayRef<Size> data, size_t axis,
                    llvm::ArrayRef<Size> indices);

mlir::LogicalResult verifyLayer(mlir::Operation *layer);

} // namespace plait::tensorrt
