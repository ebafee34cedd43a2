// Rewrites StableHLO ops as layers. Each family of ops has a file.

#pragma once

#include "Backends/TensorRT/Convert/Layer.h"
#include "StableHLO/IR/Ops.h"

namespace plait::tensorrt {

namespace hlo = stablehlo;

/// On a layer that takes a maximum or a minimum: it must give NaN for a NaN.
inline constexpr llvm::StringLiteral kKeepsNaN = "tensorrt.keeps_nan";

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
  /// Applies a body of scalar arithmetic to whole tensors.
  Layers applyBody(mlir::Region &body, llvm::ArrayRef<Layer> arguments);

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

  mlir::ImplicitLocOpBuilder &b;
  const Ranges &ranges;
  mlir::Type products;
  llvm::StringRef obstacle;

private:
  Layer lookup(mlir::Value value);
  void dispatch(mlir::Operation *op);

  llvm::DenseMap<mlir::Value, Layer> layers;
};

/// Why TensorRT cannot take `op`, by a trial of its conversion. Empty if it
/// can.
llvm::StringRef findObstacle(mlir::Operation *op, const Ranges &ranges);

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
Layer keepingNaN(Layer extreme);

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
/// The body on the `earlier` tensors and the `later` ones.
Layers combine(Converter &c, mlir::Region &body, llvm::ArrayRef<Layer> earlier,
               llvm::ArrayRef<Layer> later);

// Rows.cpp

Layers lower(Converter &c, hlo::ScanOp op);
Layers lower(Converter &c, hlo::SortOp op);

// ControlFlow.cpp

Layers lower(Converter &c, hlo::WhileOp op);
Layers lower(Converter &c, hlo::CaseOp op);

// Raise.cpp

/// Replaces the parts of a softmax, a layer norm or a ReLU by that layer.
void raiseLayers(mlir::Operation *network);
/// Adds the tests that `kKeepsNaN` asks for.
void propagateNaNs(mlir::Operation *network);

} // namespace plait::tensorrt
