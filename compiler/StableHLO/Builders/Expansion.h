// What the passes share that replace an op by a formula on tensors.

#pragma once

#include "StableHLO/Builders/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

namespace plait::stablehlo {

using Tensors = llvm::SmallVector<Tensor, 4>;

Tensors asTensors(mlir::ImplicitLocOpBuilder &b, mlir::ValueRange values);
/// A rank-0 i64.
Tensor indexOf(mlir::ImplicitLocOpBuilder &b, const Size &size);
/// Copies an op's body to the insertion point, and returns its results.
Tensors applyBody(mlir::Region &body, const Tensors &arguments);

inline unsigned widthOf(mlir::Type element) {
  return element.getIntOrFloatBitWidth();
}
inline unsigned widthOf(Tensor x) { return widthOf(x.element()); }

void replaceOp(mlir::Operation *op, llvm::ArrayRef<Tensor> results);

/// Replaces each op of these types by what `expand(b, op)` builds before it:
/// `Tensors`, or one `Tensor`. The op stays if that gives none. Bodies come
/// before their ops, and new ops are not visited.
template <typename... Ops>
void expandEach(mlir::Operation *root, auto expand) {
  root->walk([&](mlir::Operation *any) {
    llvm::TypeSwitch<mlir::Operation *>(any).Case<Ops...>([&](auto op) {
      mlir::ImplicitLocOpBuilder b(op.getLoc(), op);
      if (Tensors results = {expand(b, op)}; !results.empty())
        replaceOp(op, results);
    });
  });
}

} // namespace plait::stablehlo
