#include "StableHLO/Builders/Tensor.h"
#include "StableHLO/IR/InBounds.h"
#include "StableHLO/Shapes/ValueRanges.h"
#include "StableHLO/Simplify/Matchers.h"
#include "StableHLO/Simplify/Passes.h"
#include "Support/Dataflow.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_APPLYRANGESPASS
#include "StableHLO/Simplify/Passes.h.inc"

namespace {

/// Erases nothing while it runs, so that no new value has an analyzed address.
class RangeUser {
public:
  explicit RangeUser(func::FuncOp function)
      : values(function), sizes(rangesOf(function)) {}

  void visit(Operation *op);

private:
  Interval rangeOf(Value value) const {
    return values.of(originals.lookup_or(value, value));
  }
  bool isAtMost(Value a, Value b) const {
    return rangeOf(a).max != Interval::kInfinity &&
           rangeOf(a).max <= rangeOf(b).min;
  }
  Value fold(ImplicitLocOpBuilder &b, Operation *op) const;
  Value narrow(ImplicitLocOpBuilder &b, Operation *op);
  void markStarts(Operation *op, ValueRange starts,
                  ArrayRef<int64_t> dimensions, const Shape &window) const;

  ValueRanges values;
  Ranges sizes;
  /// What each new value stands for, and the 32-bit form of a 64-bit one.
  DenseMap<Value, Value> originals, narrowed;
};

Value RangeUser::fold(ImplicitLocOpBuilder &b, Operation *op) const {
  return TypeSwitch<Operation *, Value>(op)
      .Case<AndOp, CompareOp, OrOp, ReduceOp>([&](auto) -> Value {
        Value result = op->getResult(0);
        auto [low, high] = rangeOf(result);
        if (low != high || !getElementTypeOrSelf(result).isInteger(1))
          return nullptr;
        return Tensor::splat(b, shapeOf(result), b.getI1Type(),
                             static_cast<double>(low));
      })
      .Case([&](SelectOp select) -> Value {
        auto [low, high] = rangeOf(select.getPred());
        if (low != high)
          return nullptr;
        return low == 0 ? select.getOnFalse() : select.getOnTrue();
      })
      .Case<MaxOp, MinOp>([&](auto extreme) -> Value {
        for (int lesser : {0, 1})
          if (isAtMost(op->getOperand(lesser), op->getOperand(1 - lesser)))
            return op->getOperand(isa<MinOp>(op) ? lesser : 1 - lesser);
        return nullptr;
      })
      .Case([&](ClampOp clamp) -> Value {
        Value x = clamp.getOperand();
        return isAtMost(clamp.getMin(), x) && isAtMost(x, clamp.getMax())
                   ? x
                   : Value();
      })
      .Default(Value());
}

/// A vector has twice as many lanes of 32 bits, and multiplies them at once.
Value RangeUser::narrow(ImplicitLocOpBuilder &b, Operation *op) {
  auto fits = [&](Value value) {
    // Without the least, no division overflows.
    return rangeOf(value).min > INT32_MIN && rangeOf(value).max <= INT32_MAX;
  };
  // A cheap op repays no conversion of its own.
  bool gains = isa<DivOp, MulOp, RemOp>(op) ||
               (isa<AddOp, MaxOp, MinOp, SubtractOp>(op) &&
                llvm::any_of(op->getOperands(),
                             [&](Value x) { return narrowed.contains(x); }));
  Value result = op->getResult(0);
  if (!gains || !getElementTypeOrSelf(result).isSignlessInteger(64) ||
      shapeOf(result).empty() || !fits(result) ||
      !llvm::all_of(op->getOperands(), fits))
    return nullptr;
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value wide) {
    Value known = narrowed.lookup(wide);
    return known ? known : ConvertOp::create(b, wide, b.getI32Type());
  });
  Value small = b.OpBuilder::create(b.getLoc(), op->getName().getIdentifier(),
                                    operands, operands[0].getType())
                    ->getResult(0);
  Value wide = ConvertOp::create(b, small, b.getI64Type());
  narrowed[wide] = small;
  return wide;
}

void RangeUser::markStarts(Operation *op, ValueRange starts,
                           ArrayRef<int64_t> dimensions,
                           const Shape &window) const {
  Shape whole = shapeOf(op->getOperand(0));
  for (auto [start, d] : llvm::zip(starts, dimensions))
    if (auto [low, high] = rangeOf(start);
        low >= 0 && high != Interval::kInfinity &&
        !matchPattern(start, m_Constant()) &&
        sizes.provesAtMost(high + window[d], whole[d]))
      markInBounds(op, d);
}

void RangeUser::visit(Operation *op) {
  if (auto gather = dyn_cast<GatherOp>(op)) {
    ArrayRef<int64_t> map = gather.getDimensionNumbers().getStartIndexMap();
    return markStarts(op, SmallVector<Value>(map.size(), op->getOperand(1)),
                      map, gather.getSliceSizes());
  }
  if (isa<DynamicSliceOp, DynamicUpdateSliceOp>(op)) {
    Shape window = movedShapeOf(op);
    return markStarts(op, op->getOperands().take_back(window.size()),
                      llvm::to_vector(llvm::seq(std::ssize(window))), window);
  }
  if (op->getNumResults() != 1)
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value result = op->getResult(0), better = fold(b, op);
  if (!better)
    better = narrow(b, op);
  if (!better)
    return;
  if (!llvm::is_contained(op->getOperands(), better))
    originals[better] = result;
  result.replaceAllUsesWith(better);
}

void showRanges(func::FuncOp function) {
  ValueRanges values(function);
  function.walk([&](Operation *op) {
    if (op->getNumResults() != 1 ||
        !getElementTypeOrSelf(op->getResult(0)).isInteger())
      return;
    auto [low, high] = values.of(op->getResult(0));
    op->setAttr("range", DenseI64ArrayAttr::get(op->getContext(), {low, high}));
  });
}

struct ApplyRangesPass : impl::ApplyRangesPassBase<ApplyRangesPass> {
  using Base::Base;

  void runOnOperation() override {
    if (annotate)
      return getOperation().walk(showRanges);
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      RangeUser user(function);
      // A combiner is recognized by its form, so bodies stay as they are.
      function.walk([&](Operation *op) {
        if (isa<func::FuncOp, CaseOp, WhileOp>(op->getParentOp()))
          user.visit(op);
      });
      eraseDeadOps(function.getBody());
    }
  }
};

} // namespace
} // namespace plait::stablehlo
