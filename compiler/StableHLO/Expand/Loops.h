// Lets an expansion be written as loops over single elements.

#pragma once

#include "StableHLO/Builders/Expansion.h"

namespace plait::stablehlo {

/// A `while`. Returns the carried values after the last trip.
Tensors repeatWhile(mlir::ImplicitLocOpBuilder &b, const Tensors &carried,
                    llvm::function_ref<Tensor(Tensors)> condition,
                    llvm::function_ref<Tensors(Tensors)> body);

using LoopBody = llvm::function_ref<Tensors(Tensor index, Tensors carried)>;
/// Runs `body` for each index below `count`, a rank-0 i64.
Tensors repeat(Tensor count, Tensors carried, LoopBody body);
/// Builds nothing for a count that is always zero.
Tensors repeat(mlir::ImplicitLocOpBuilder &b, const Size &count,
               Tensors carried, LoopBody body);

/// The element of each tensor at a position in row-major order.
Tensors elementsAt(const Tensors &tensors, Tensor position);
/// Each vector, with one element replaced.
Tensors withElementsAt(Tensors vectors, Tensor position,
                       const Tensors &elements);
/// The index of a position in row-major order.
Tensors coordinatesOf(Tensor position, llvm::ArrayRef<Size> shape);

} // namespace plait::stablehlo
