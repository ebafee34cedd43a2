// Rewrites StableHLO ops as layers. Each family of ops has a file.

#pragma once

#include "Backends/TensorRT/Convert/Layer.h"
#include "StableHLO/IR/Ops.h"

namespace plait::tensorrt {

namespace hlo = stablehlo;

/// Once it has met an obstacle, the layers that it gives may be null.
class Converter {
public:
  /// `products` is the type in which products of floats are computed.
  Converter(mlir::ImplicitLocOpBuilder &b, const Ranges &ranges,
            mlir::Type products)
      : b(b), ranges(ranges), products(products) {}

  /// Adds the op's layers, or sets `obstacle`.
  void convert(mlir::Operation *op);
  /// Converts the ops of a block, and gives what its last op takes.
  mlir::ValueRange convertBlock(mlir::Block &block);
  /// Applies a body of scalar arithmetic to whole tensors: the `earlier` ones
  /// and then the `later` ones.
  Layers combine(mlir::Region &body, llvm::ArrayRef<Layer> earlier,
                 llvm::ArrayRef<Layer> later);

  /// In its type for computing, with 1 for the dimensions that only repeat.
  Layer compact(mlir::Value value);
  Layer full(mlir::Value value) {
    return compact(value).expand(shapeOf(value));
  }
  Layers full(mlir::ValueRange values);
  /// In its own type and shape.
  Layer stored(mlir::Value value);
  void define(mlir::Value value, Layer layer) { layers[value] = layer; }

  /// Returns `holds`, and else makes `reason` the obstacle.
  bool require(bool holds, llvm::StringRef reason) {
    if (!holds && obstacle.empty())
      obstacle = reason;
    return holds;
  }
  Layer refuse(llvm::StringRef reason) {
    require(false, reason);
    return {};
  }
  /// The length along `axis`, for a body that is repeated along it.
  std::optional<int64_t> requireFixedRow(Layer rows, int64_t axis);

  mlir::ImplicitLocOpBuilder &b;
  const Ranges &ranges;
  mlir::Type products;
  llvm::StringRef obstacle;

private:
  Layer lookup(mlir::Value value);
  void dispatch(mlir::Operation *op);

  llvm::DenseMap<mlir::Value, Layer> layers;
};

// Obstacles.cpp. Each reason is empty if there is no obstacle.

inline constexpr llvm::StringLiteral kHasComputedSize =
    "it has a size that the program computes";

/// Why TensorRT cannot take `op`, by a trial of its conversion.
llvm::StringRef findObstacle(mlir::Operation *op, const Ranges &ranges);
/// Why no network can have a tensor of this type.
llvm::StringRef findObstacleIn(mlir::Type tensor, const Ranges &ranges);

// Casts.cpp

/// Integers of 8 bits are computed as i32.
mlir::Type computingTypeOf(mlir::Type element);
/// Takes a result that may lie outside the range of `element` modulo that.
Layer wrap(Layer x, mlir::Type element);
/// As `stablehlo.convert`.
Layer convertTo(Layer x, mlir::Type element);
Layer lower(Converter &c, hlo::QuantizeOp op);
Layer lower(Converter &c, hlo::DequantizeOp op);

// Elementwise.cpp

Layer lowerElementwise(Converter &c, mlir::Operation *op,
                       llvm::ArrayRef<Layer> operands);

// Movement.cpp

Layer lower(Converter &c, hlo::ConstantOp op);
Layer lower(Converter &c, hlo::IotaOp op);
Layer lower(Converter &c, SizeOp op);
Layer lower(Converter &c, hlo::BroadcastInDimOp op);
Layer lower(Converter &c, hlo::ReshapeOp op);
Layer lower(Converter &c, hlo::TransposeOp op);
Layer lower(Converter &c, hlo::ReverseOp op);
Layer lower(Converter &c, hlo::SliceOp op);
Layer lower(Converter &c, hlo::PadOp op);
Layer lower(Converter &c, hlo::ConcatenateOp op);

// Indexing.cpp

Layer lower(Converter &c, hlo::DynamicSliceOp op);
Layer lower(Converter &c, hlo::DynamicUpdateSliceOp op);
Layer lower(Converter &c, hlo::GatherOp op);
Layers lower(Converter &c, hlo::ScatterOp op);

// Products.cpp

Layer lower(Converter &c, hlo::DotGeneralOp op);
Layer lower(Converter &c, hlo::ConvolutionOp op);

// Reductions.cpp

Layers lower(Converter &c, hlo::ReduceOp op);
Layers lower(Converter &c, hlo::ReduceWindowOp op);
/// Along one dimension, which it keeps as 1.
Layer sumIntegers(Converter &c, Layer x, int64_t axis);

// Rows.cpp

Layers lower(Converter &c, hlo::ScanOp op);
Layers lower(Converter &c, hlo::SortOp op);

// ControlFlow.cpp

Layers lower(Converter &c, hlo::WhileOp op);
Layers lower(Converter &c, hlo::CaseOp op);

// Raise.cpp

/// Replaces the parts of a softmax, a layer norm or a ReLU by that layer.
void raiseLayers(mlir::Operation *network);

// NaNs.cpp

/// Marks the layer that gives this maximum or minimum.
Layer keepingNaN(Layer extreme);
/// Adds a test for NaN to each marked layer that is left.
void propagateNaNs(mlir::Operation *network);

} // namespace plait::tensorrt
