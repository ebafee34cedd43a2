// Creates ops before size inference, where a size is still a value.

#pragma once

#include "StableHLO/IR/Ops.h"

namespace plait::stablehlo {

/// A rank-0 integer, of 64 bits unless `element` is given.
mlir::Value createInteger(mlir::ImplicitLocOpBuilder &builder, int64_t value,
                          mlir::Type element = {});
/// A small integer as a rank-0 tensor of any element type.
mlir::Value createScalar(mlir::ImplicitLocOpBuilder &builder, int32_t value,
                         mlir::Type element);
/// A dimension, or each of them, as a rank-0 tensor of `i64`.
mlir::Value createDimension(mlir::ImplicitLocOpBuilder &builder,
                            mlir::Value tensor, int64_t dimension);
llvm::SmallVector<mlir::Value>
createDimensions(mlir::ImplicitLocOpBuilder &builder, mlir::Value tensor);
/// A rank-1 tensor of these rank-0 ones. Without any, it holds `i64`.
mlir::Value createList(mlir::ImplicitLocOpBuilder &builder,
                       llvm::ArrayRef<mlir::Value> scalars);

/// Converts or quantizes, unless the elements already have this type.
mlir::Value createCast(mlir::ImplicitLocOpBuilder &builder, mlir::Value tensor,
                       mlir::Type element);
/// Broadcasts to the shape that the rank-0 `sizes` give.
mlir::Value createDynamicBroadcast(mlir::ImplicitLocOpBuilder &builder,
                                   mlir::Type type, mlir::Value operand,
                                   llvm::ArrayRef<mlir::Value> sizes,
                                   llvm::ArrayRef<int64_t> dimensions = {});
/// Repeats a rank-0 tensor up to the shape of `like`.
mlir::Value createSplatLike(mlir::ImplicitLocOpBuilder &builder,
                            mlir::Value scalar, mlir::Value like);
mlir::Value createZerosLike(mlir::ImplicitLocOpBuilder &builder,
                            mlir::Value like);

/// One of the custom calls that size inference reads. Without results it gets a
/// side effect, so that it stays until then.
CustomCallOp createSizeCall(mlir::ImplicitLocOpBuilder &builder,
                            llvm::StringRef target, mlir::ValueRange operands,
                            mlir::TypeRange results = {});

} // namespace plait::stablehlo
