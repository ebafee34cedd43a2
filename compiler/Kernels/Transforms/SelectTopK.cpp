#include "Kernels/Transforms/Passes.h"

#include "Kernels/Rows.h"
#include "Kernels/SortKey.h"
#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Tensor.h"
#include "StableHLO/Shapes/TopK.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::kernels {

#define GEN_PASS_DEF_SELECTTOPKPASS
#include "Kernels/Transforms/Passes.h.inc"

namespace {

constexpr int64_t kChunk = 32;
/// A row must have this many chunks for each that is sorted in the end.
constexpr int64_t kMinChunksPerChosen = 4;
constexpr unsigned kMinKeyBits = 16;

/// For each of [rows, n] `places`, that slice of its row of `table`.
Tensor pickInRows(Tensor table, Tensor places) {
  ImplicitLocOpBuilder &b = table.builder();
  Shape window = table.shape(), shape = places.shape();
  window[0] = window[1] = 1;
  shape.append(window.begin() + 2, window.end());
  auto numbers = GatherDimensionNumbersAttr::get(
      b.getContext(), llvm::to_vector(llvm::seq<int64_t>(2, std::ssize(shape))),
      1, int64_t{0}, int64_t{0}, 1, 2);
  return {b, GatherOp::create(b, getTensorType(shape, table.element()), table,
                              places, numbers, window)};
}

/// Signed integers, of which the sort puts the largest first.
Tensor keysOf(ImplicitLocOpBuilder &b, SortOp op, const SortKey &key) {
  Operation *exit = op.getComparator().front().getTerminator();
  exit->setOperand(0, key.value);
  SmallVector<Value> arguments;
  for (Value input : op.getInputs())
    arguments.append(2, input);
  Tensor values(b, applyToEachElement(b, op.getComparator(), arguments));
  unsigned width = values.element().getIntOrFloatBitWidth();
  Tensor bits = values.bitcast(b.getIntegerType(width));
  if (isa<FloatType>(values.element()))
    bits = (bits < 0).choose(
        bits ^ bits.constant(APInt::getSignedMaxValue(width)), bits);
  else if (values.element().isUnsignedInteger())
    bits = bits ^ bits.constant(APInt::getSignMask(width));
  return key.descends ? bits : ~bits;
}

/// Where the `count` largest of each row are, in order.
Tensor findLargest(Tensor keys, int64_t count) {
  ImplicitLocOpBuilder &b = keys.builder();
  Size rows = keys.shape()[0];
  int64_t length = keys.shape()[1].constantTerm();
  Tensor lowest = Tensor::splat(b, {}, keys.element(), 0)
                      .constant(APInt::getSignedMinValue(
                          keys.element().getIntOrFloatBitWidth()));
  int64_t chunks = llvm::divideCeilSigned(length, kChunk);
  Padding padding(2);
  padding.high[1] = chunks * kChunk - length;
  keys = Tensor(b, createPad(b, b.getLoc(), keys, lowest, padding, Ranges()))
             .reshape({rows, chunks, kChunk});
  auto maxima =
      ReduceOp::create(b, getTensorType({rows, chunks}, keys.element()),
                       Value(keys), Value(lowest), int64_t{2});
  buildBody(b, maxima.getBody(), SmallVector<Type>(2, Value(lowest).getType()),
            [&](ValueRange x) -> SmallVector<Value> {
              return {Tensor(b, x[0]).apply<MaxOp>(Tensor(b, x[1]))};
            });

  // In their first order, so that the earlier of equal values still wins.
  Value best = createTopK(b, b.getLoc(), maxima.getResult(0), count)[1];
  Tensor chosen(
      b, createTopK(b, b.getLoc(), best, count, /*wantsLargest=*/false)[0]);
  Tensor ranks(
      b, createTopK(b, b.getLoc(),
                    pickInRows(keys, chosen).reshape({rows, count * kChunk}),
                    count)[1]);
  return pickInRows(chosen, ranks / kChunk) * kChunk + (ranks & (kChunk - 1));
}

/// How many leading elements of each row anything reads, if that is a constant.
std::optional<int64_t> countRead(SortOp op) {
  int64_t count = 1;
  for (Operation *user : op->getUsers()) {
    auto slice = dyn_cast<SliceOp>(user);
    if (!slice || !slice.getLimitIndices().back().constant())
      return std::nullopt;
    count = std::max(count, slice.getLimitIndices().back().constantTerm());
  }
  return count;
}

void select(SortOp op, const Ranges &ranges) {
  Rows rows(op);
  std::optional<SortKey> key = sortKeyOf(op);
  std::optional<int64_t> count = countRead(op);
  int64_t length = rows.length.constant().value_or(0);
  if (!key || !count || rows.dimension != rows.others.size() ||
      length < kMinChunksPerChosen * kChunk * *count ||
      !llvm::isInt<31>(length) ||
      ranges.rangeOf(product(rows.others)).min == 0 ||
      getElementTypeOrSelf(key->value).getIntOrFloatBitWidth() < kMinKeyBits)
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Shape flat = {product(rows.others), length}, kept = rows.others;
  kept.push_back(*count);
  Tensor positions = findLargest(keysOf(b, op, *key).reshape(flat), *count);
  for (auto [input, result] : llvm::zip(op.getInputs(), op.getResults()))
    result.replaceAllUsesWith(
        pickInRows(Tensor(b, input).reshape(flat), positions).reshape(kept));
  op->erase();
}

struct SelectTopKPass : impl::SelectTopKPassBase<SelectTopKPass> {
  void runOnOperation() override {
    Ranges ranges = rangesOf(getOperation());
    getOperation()->walk([&](SortOp op) { select(op, ranges); });
  }
};

} // namespace
} // namespace plait::kernels
