#include "Kernels/Transforms/Passes.h"

#include "Kernels/Kernel.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::kernels {

#define GEN_PASS_DEF_FORMMULTIPLYADDSPASS
#include "Kernels/Transforms/Passes.h.inc"

namespace {

/// The longest chain of arithmetic that leads to each op.
using Depths = DenseMap<Operation *, int64_t>;

/// Of two products, the one that is ready later saves more by being joined.
MulOp chooseProduct(Operation *sum, const Depths &depths) {
  // Equal products must cancel, as in a complex number times its conjugate.
  if (isa<SubtractOp>(sum) && llvm::all_of(sum->getOperands(), [](Value term) {
        return term.getDefiningOp<MulOp>();
      }))
    return nullptr;
  MulOp best;
  for (Value term : sum->getOperands())
    if (auto product = term.getDefiningOp<MulOp>();
        product && product->hasOneUse() &&
        product->getBlock() == sum->getBlock() &&
        (!best || depths.lookup(product) > depths.lookup(best)))
      best = product;
  return best;
}

Operation *join(Operation *sum, MulOp product) {
  ImplicitLocOpBuilder b(sum->getLoc(), sum);
  bool isFirst = sum->getOperand(0) == product;
  Value factor = product.getLhs(), other = sum->getOperand(isFirst);
  if (isa<SubtractOp>(sum)) {
    Value &negated = isFirst ? other : factor;
    negated = NegOp::create(b, negated.getType(), negated);
  }
  auto joined =
      FmaOp::create(b, product.getType(), factor, product.getRhs(), other);
  joined->setAttr(kMaySplit, b.getUnitAttr());
  sum->replaceAllUsesWith(joined);
  sum->erase();
  product->erase();
  return joined;
}

struct FormMultiplyAddsPass
    : impl::FormMultiplyAddsPassBase<FormMultiplyAddsPass> {
  void runOnOperation() override {
    Depths depths;
    getOperation()->walk([&](Operation *op) {
      int64_t depth = 0;
      for (Value operand : op->getOperands())
        depth = std::max(depth, depths.lookup(operand.getDefiningOp()));
      if (isa<AddOp, SubtractOp>(op) &&
          isa<Float32Type, Float64Type>(getElementTypeOrSelf(op->getResult(0))))
        if (MulOp product = chooseProduct(op, depths))
          op = join(op, product);
      depths[op] = depth + isElementwise(op);
    });
  }
};

} // namespace
} // namespace plait::kernels
