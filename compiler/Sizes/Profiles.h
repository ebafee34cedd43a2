// The attributes with which MLIR-TensorRT's users bound a function's arguments.

#pragma once

#include "Sizes/SizesDialect.h"

namespace plait {

/// Each holds a `ProfileAttr`: of an argument's shape, or of its elements.
inline constexpr llvm::StringLiteral kShapeProfiles[] = {
    "plan.shape_bounds", "tensorrt.shape_profile"};
inline constexpr llvm::StringLiteral kValueProfiles[] = {
    "plan.value_bounds", "tensorrt.value_bounds"};
/// A dictionary from the number of a dimension to its symbol's name.
inline constexpr llvm::StringLiteral kDimensionNames =
    "tensorrt.dimension_names";

/// What follows `#plan.bounds`: `<shape, [1, 64], [32, 64]>`, `<value, dense<2>
/// : tensor<i32>, dense<9> : tensor<i32>>` or `<none>`.
mlir::Attribute parsePlanBounds(mlir::AsmParser &parser);
/// What follows `#tensorrt.shape_profile`: `<min = [1], opt = [8], max =
/// [32]>`.
mlir::Attribute parseShapeProfile(mlir::AsmParser &parser);

} // namespace plait
