#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Expand/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_WIDENFLOATSPASS
#include "StableHLO/Expand/Passes.h.inc"

/// Whether `op` would mean something else on another type of float.
static bool keepsTypes(Operation *op) {
  return isa<BitcastConvertOp, ConstantOp, func::FuncOp, func::ReturnOp,
             LibraryCallOp, ReinterpretOp>(op);
}

static bool isBelowF64(Value tensor) {
  Type element = getElementTypeOrSelf(tensor);
  return isa<FloatType>(element) && !element.isF64();
}

static SmallVector<Value> narrowValuesOf(Operation *op) {
  return llvm::filter_to_vector(valuesDefinedBy(op), isBelowF64);
}

namespace {
struct WidenFloatsPass : impl::WidenFloatsPassBase<WidenFloatsPass> {
  void runOnOperation() override {
    SmallVector<Value> widened, kept;
    SmallVector<std::pair<OpOperand *, Type>> narrowUses;
    getOperation()->walk([&](Operation *op) {
      (keepsTypes(op) ? kept : widened).append(narrowValuesOf(op));
      for (OpOperand &use : op->getOpOperands())
        if (keepsTypes(op) && isBelowF64(use.get()))
          narrowUses.emplace_back(&use, getElementTypeOrSelf(use.get()));
    });

    OpBuilder builder(&getContext());
    Type wide = builder.getF64Type();
    for (Value value : widened)
      setElement(value, wide);
    for (Value value : kept) {
      builder.setInsertionPointAfterValue(value);
      auto convert = ConvertOp::create(builder, value.getLoc(), value, wide);
      value.replaceUsesWithIf(convert, [&](OpOperand &use) {
        return use.getOwner() != convert && !keepsTypes(use.getOwner());
      });
    }
    for (auto [use, narrow] : narrowUses)
      if (getElementTypeOrSelf(use->get()) != narrow) {
        builder.setInsertionPoint(use->getOwner());
        use->set(ConvertOp::create(builder, use->getOwner()->getLoc(),
                                   use->get(), narrow));
      }
  }
};
} // namespace

} // namespace plait::stablehlo
