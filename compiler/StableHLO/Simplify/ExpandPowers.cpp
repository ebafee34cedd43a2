#include "StableHLO/Builders/Expansion.h"
#include "StableHLO/Builders/RealMath.h"
#include "StableHLO/Simplify/Matchers.h"
#include "StableHLO/Simplify/Passes.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDPOWERSPASS
#include "StableHLO/Simplify/Passes.h.inc"

namespace {

/// Beyond these, the roundings of the factors add up to more than 3 ULP.
constexpr double kMinExponent = -2, kMaxExponent = 3;

/// x to the power of `halves` / 2.
Tensor raise(Tensor x, int64_t halves) {
  bool hasRoot = halves % 2 != 0;
  // `pow` takes both -0 and -inf as positive, where a root does not.
  if (hasRoot)
    x = x.equals(-kInfinity).choose(x.constant(kInfinity), x + 0.0);
  // With the reciprocal first, no step overflows unless the result does. A lone
  // root must come before it, since the reciprocal of a subnormal is infinite.
  if (halves == -1)
    return x.apply<RsqrtOp>();
  if (halves < 0)
    x = x.constant(1) / x;
  Tensor result = hasRoot ? sqrt(x) : x;
  for (int64_t n = std::abs(halves); n > 2; n -= 2)
    result = result * x;
  return result;
}

Tensors expand(ImplicitLocOpBuilder &b, PowOp op) {
  Type element = op.getType().getElementType();
  Value scalar = asScalar(op.getRhs());
  APFloat exponent(0.0);
  if (!(element.isF32() || element.isF64()) || !scalar ||
      !matchPattern(scalar, m_ConstantFloat(&exponent)))
    return {};
  double halves = 2 * exponent.convertToDouble();
  if (halves == 0 || halves != std::round(halves) ||
      halves < 2 * kMinExponent || halves > 2 * kMaxExponent)
    return {};
  return {raise({b, op.getLhs()}, static_cast<int64_t>(halves))};
}

struct ExpandPowersPass : impl::ExpandPowersPassBase<ExpandPowersPass> {
  void runOnOperation() override { expandEach<PowOp>(getOperation(), expand); }
};

} // namespace
} // namespace plait::stablehlo
