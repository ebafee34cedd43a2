// Creates ops whose result types follow from symbolic sizes.

#pragma once

#include "StableHLO/IR/Ops.h"

namespace plait::stablehlo {

/// A rank-0 integer: a constant, or else a `plait.size`.
mlir::Value createSize(mlir::OpBuilder &builder, mlir::Location location,
                       const Size &size, mlir::Type element);
/// A rank-0 zero.
mlir::Value createZero(mlir::OpBuilder &builder, mlir::Location location,
                       mlir::Type element);

// Each of these returns its operand where the op would change nothing.

mlir::Value createReshape(mlir::OpBuilder &builder, mlir::Location location,
                          mlir::Value operand, llvm::ArrayRef<Size> shape);
mlir::Value createBroadcast(mlir::OpBuilder &builder, mlir::Location location,
                            mlir::Value operand, llvm::ArrayRef<Size> shape,
                            llvm::ArrayRef<int64_t> dimensions);
mlir::Value createTranspose(mlir::OpBuilder &builder, mlir::Location location,
                            mlir::Value operand,
                            llvm::ArrayRef<int64_t> permutation);
/// With unit strides.
mlir::Value createSlice(mlir::OpBuilder &builder, mlir::Location location,
                        mlir::Value operand, llvm::ArrayRef<Size> starts,
                        llvm::ArrayRef<Size> sizes);
/// Element `index`, counted in row-major order, with rank 0.
mlir::Value createElement(mlir::OpBuilder &builder, mlir::Location location,
                          mlir::Value tensor, int64_t index);

struct Padding {
  explicit Padding(size_t rank) : low(rank), high(rank), interior(rank) {}
  Padding(Shape low, Shape high, Shape interior)
      : low(std::move(low)), high(std::move(high)),
        interior(std::move(interior)) {}

  bool isEmpty() const;
  Shape applyTo(llvm::ArrayRef<Size> shape, const Ranges &ranges) const;

  Shape low, high, interior;
};

mlir::Value createPad(mlir::OpBuilder &builder, mlir::Location location,
                      mlir::Value operand, mlir::Value fill,
                      const Padding &padding, const Ranges &ranges);

} // namespace plait::stablehlo
