#include "StableHLO/Builders/Expansion.h"

#include "StableHLO/Builders/Bodies.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace plait::stablehlo {

Tensors asTensors(ImplicitLocOpBuilder &b, ValueRange values) {
  return llvm::map_to_vector<4>(values,
                                [&](Value value) { return Tensor(b, value); });
}

Tensor indexOf(ImplicitLocOpBuilder &b, const Size &size) {
  return {b, createSize(b, b.getLoc(), size, b.getI64Type())};
}

Tensors applyBody(Region &body, const Tensors &arguments) {
  ImplicitLocOpBuilder &b = arguments.front().builder();
  return asTensors(
      b, inlineBody(b, body.front(), llvm::to_vector_of<Value>(arguments)));
}

void replaceOp(Operation *op, ArrayRef<Tensor> results) {
  IRRewriter(op).replaceOp(op, llvm::to_vector_of<Value>(results));
}

} // namespace plait::stablehlo
