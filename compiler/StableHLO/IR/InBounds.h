// Starts of windows that are known to need no clamp.

#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

namespace plait::stablehlo {

/// On a dynamic slice, an update or a gather: the dimensions whose start keeps
/// the window inside the operand.
inline constexpr llvm::StringLiteral kInBounds = "plait.in_bounds";

inline llvm::ArrayRef<int64_t> dimensionsInBounds(mlir::Operation *op) {
  auto dimensions = op->getAttrOfType<mlir::DenseI64ArrayAttr>(kInBounds);
  return dimensions ? dimensions.asArrayRef() : llvm::ArrayRef<int64_t>();
}

/// Notes that the op's start in this dimension needs no clamp.
inline void markInBounds(mlir::Operation *op, int64_t dimension) {
  auto marked = llvm::to_vector(dimensionsInBounds(op));
  if (llvm::is_contained(marked, dimension))
    return;
  marked.insert(llvm::lower_bound(marked, dimension), dimension);
  op->setAttr(kInBounds,
              mlir::DenseI64ArrayAttr::get(op->getContext(), marked));
}

} // namespace plait::stablehlo
