#include "Backends/CPU/CPU.h"

#include "StableHLO/Builders/Tensor.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::cpu {

#define GEN_PASS_DEF_EXPANDMATMULSPASS
#include "Backends/CPU/Passes.h.inc"

namespace {

/// The runs of the left operand, as [batch..., row..., tap..., depth].
Tensor gatherRuns(ImplicitLocOpBuilder &b, MatmulOp op) {
  Shape counts(ArrayRef<Size>(shapeOf(op.getResult())).drop_back()), strides;
  llvm::append_range(counts, op.getTapCounts().getValues());
  for (SizesAttr list :
       {op.getBatchStrides(), op.getRowStrides(), op.getTapStrides()})
    llvm::append_range(strides, list.getValues());

  Type index = b.getI64Type();
  Tensor starts = Tensor::splat(b, counts, index, 0);
  for (auto [d, stride] : llvm::enumerate(strides))
    starts = starts + Tensor::iota(b, counts, index, d) *
                          Tensor(b, createSize(b, b.getLoc(), stride, index));

  auto rank = static_cast<int64_t>(counts.size());
  Tensor lhs(b, op.getLhs());
  counts.push_back(op.getDepth());
  // A gather's slice must fit, even if it is never taken.
  if (product(counts) == 0)
    return Tensor::splat(b, counts, lhs.element(), 0);
  return {b, GatherOp::create(b, getTensorType(counts, lhs.element()),
                              lhs.reshape(product(lhs.shape())), starts,
                              GatherDimensionNumbersAttr::get(b.getContext(),
                                                              rank, {}, {}, {},
                                                              int64_t{0}, rank),
                              Shape{op.getDepth()})};
}

/// The low halves, and after them along `dimension` the high ones.
Tensor splitPairs(Tensor words, int64_t dimension, Type wide) {
  constexpr double kHalf = 16;
  auto high = [&](Tensor x) {
    x = x.apply<ShiftRightArithmeticOp>(kHalf);
    return wide.isInteger() ? x : (x << kHalf).bitcast(wide);
  };
  return Tensor::concatenate({high(words << kHalf), high(words)}, dimension);
}

void expand(MatmulOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Tensor packed(b, op.getPacked());
  Shape result = shapeOf(op.getResult()), panels = packed.shape();
  size_t batches = op.getBatchStrides().getValues().size();
  Size batch = product(ArrayRef(result).take_front(batches));
  Size rows = product(ArrayRef(result).drop_front(batches).drop_back());
  Size count = panels[batches], depth = panels[batches + 1];
  Size width = panels.back(), columns = result.back();

  Tensor lhs = gatherRuns(b, op).reshape({batch, rows, depth});
  Tensor rhs = packed.reshape({batch, count, depth, width})
                   .transpose({0, 2, 1, 3})
                   .reshape({batch, depth, count * width})
                   .slice(2, 0, columns);
  Type element = op.getType().getElementType();
  if (lhs.element().isInteger()) {
    lhs = splitPairs(lhs, 2, element);
    rhs = splitPairs(rhs, 1, element);
  }
  Value dot = DotGeneralOp::create(
      b, getTensorType({batch, rows, columns}, element), lhs, rhs,
      DotDimensionNumbersAttr::get(b.getContext(), {0}, {0}, {2}, {1}), nullptr,
      nullptr);
  op.replaceAllUsesWith(Value(Tensor(b, dot).reshape(result)));
  op.erase();
}

struct ExpandMatmulsPass : impl::ExpandMatmulsPassBase<ExpandMatmulsPass> {
  void runOnOperation() override { getOperation()->walk(expand); }
};

} // namespace
} // namespace plait::cpu
