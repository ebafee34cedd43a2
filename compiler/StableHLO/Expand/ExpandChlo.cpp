#include "StableHLO/CHLO/Chlo.h"
#include "StableHLO/Expand/ComplexMath.h"
#include "StableHLO/Expand/Loops.h"
#include "StableHLO/Expand/Passes.h"
#include "StableHLO/Expand/RaggedDot.h"
#include "StableHLO/Expand/SpecialFunctions.h"
#include "StableHLO/IR/MissingCase.h"
#include "StableHLO/Shapes/TopK.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDCHLOPASS
#include "StableHLO/Expand/Passes.h.inc"

/// Replaces `chlo.broadcast_NAME` by the op NAME, which may be CHLO's too.
static Operation *makeBroadcastsExplicit(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  StringRef name = op->getName().stripDialect();
  name.consume_front("broadcast_");
  bool isChlo = isa<chlo::BroadcastNextAfterOp, chlo::BroadcastPolygammaOp,
                    chlo::BroadcastZetaOp>(op);
  OperationState state(op->getLoc(),
                       ((isChlo ? "chlo." : "stablehlo.") + name).str());
  for (OpOperand &operand : op->getOpOperands())
    state.addOperands(
        Value(Tensor(b, operand.get())
                  .broadcast(shapeOf(op->getResult(0)),
                             chlo::broadcastDimensionsOf(operand))));
  state.addTypes(op->getResultTypes());
  state.attributes = op->getAttrDictionary();
  state.attributes.erase("broadcast_dimensions");
  Operation *plain = b.create(state);
  IRRewriter(b).replaceOp(op, plain);
  return plain;
}

static Tensor multiplyHigh(Tensor x, Tensor y) {
  constexpr int kHalf = 32;
  Type type = x.element();
  auto wide = [&](unsigned width) {
    return IntegerType::get(type.getContext(), width,
                            cast<IntegerType>(type).getSignedness());
  };
  if (widthOf(x) <= kHalf) {
    Type twice = wide(2 * widthOf(x));
    return ((x.convert(twice) * y.convert(twice)) >> widthOf(x)).convert(type);
  }
  auto low = [](Tensor t) { return t & 0xffffffff; };
  Tensor first = (x >> kHalf) * low(y) + ((low(x) * low(y)) >> kHalf);
  Tensor second = low(x) * (y >> kHalf) + low(first);
  Tensor high =
      (x >> kHalf) * (y >> kHalf) + (first >> kHalf) + (second >> kHalf);
  if (type.isUnsignedInteger())
    return high;
  // As an unsigned number, a negative one is 2^64 too large.
  return high - (x < 0).choose(y, 0) - (y < 0).choose(x, 0);
}

/// Every narrower float converts to f32 exactly.
static Tensor atLeastF32(Tensor x) {
  return x.element().isF64() ? x : x.convert(x.builder().getF32Type());
}

static Tensor nextAfter(Tensor x, Tensor y) {
  Type type = x.element();
  const llvm::fltSemantics &semantics =
      cast<FloatType>(type).getFloatSemantics();
  Tensor from = atLeastF32(x), to = atLeastF32(y);
  double smallest = APFloat::getSmallest(semantics).convertToDouble();

  Tensor bits = x.bitcast(x.builder().getIntegerType(widthOf(x)));
  Tensor shrinks = (from < to) ^ (from > 0);
  Tensor neighbour =
      atLeastF32(shrinks.choose(bits - 1, bits + 1).bitcast(type));
  // Not every type has a negative zero, so zero is not reached through bits.
  Tensor result =
      (shrinks & abs(from).equals(smallest)).choose(from * 0, neighbour);
  result = from.equals(0).choose(copySign(from.constant(smallest), to), result);
  result = from.equals(to).choose(to, result);
  return (from.isNaN() | to.isNaN()).choose(from + to, result).convert(type);
}

/// CHLO defines sinh and cosh through e^(x - ln 2). In f32, upstream's tests
/// expect the rounding of that exponent, though it costs up to |x| ULP.
static Tensor halfExp(Tensor x) {
  return exp((x - std::numbers::ln2).convert(x.builder().getF64Type()))
      .convert(x.element());
}

static Complex partsOf(Tensor z) {
  ImplicitLocOpBuilder &b = z.builder();
  Type part =
      getTensorType(z.shape(), cast<ComplexType>(z.element()).getElementType());
  return {Tensor(b, RealOp::create(b, part, z)),
          Tensor(b, ImagOp::create(b, part, z))};
}

static Tensor expandComplexFunction(Operation *op, Tensor operand) {
  Complex z = partsOf(operand);
  auto wide = [&](Complex (*function)(Complex)) {
    return computeInF64(function, z);
  };
  Complex result =
      TypeSwitch<Operation *, Complex>(op)
          .Case([&](chlo::AcosOp) { return wide(acos); })
          .Case([&](chlo::AcoshOp) { return wide(acosh); })
          .Case([&](chlo::AsinAcosKernelOp) { return wide(asinAcosKernel); })
          .Case([&](chlo::AsinOp) { return wide(asin); })
          .Case([&](chlo::AsinhOp) { return wide(asinh); })
          .Case([&](chlo::AtanOp) { return wide(atan); })
          .Case([&](chlo::AtanhOp) { return wide(atanh); })
          .Case([&](chlo::ConjOp) { return z.conjugate(); })
          .Case([&](chlo::CoshOp) { return wide(cosh); })
          .Case([&](chlo::SinhOp) { return wide(sinh); })
          .Case([&](chlo::SquareOp) { return square(z); })
          .Case([&](chlo::TanOp) { return wide(tan); })
          .Default(missingCase<Complex>);
  ImplicitLocOpBuilder &b = operand.builder();
  return {b,
          ComplexOp::create(b, Value(operand).getType(), result.re, result.im)};
}

static Tensor expandRealFunction(Operation *op, Tensor x, Tensor y) {
  Type type = x.element(), f64 = x.builder().getF64Type();
  auto unary = [&](Tensor (*function)(Tensor)) {
    return function(x.convert(f64)).convert(type);
  };
  auto binary = [&](Tensor (*function)(Tensor, Tensor)) {
    return function(x.convert(f64), y.convert(f64)).convert(type);
  };
  return TypeSwitch<Operation *, Tensor>(op)
      .Case([&](chlo::AcosOp) { return unary(acos); })
      .Case([&](chlo::AcoshOp) { return unary(acosh); })
      .Case([&](chlo::AsinOp) { return unary(asin); })
      .Case([&](chlo::AsinhOp) { return unary(asinh); })
      .Case([&](chlo::AtanOp) { return unary(atan); })
      .Case([&](chlo::AtanhOp) { return unary(atanh); })
      .Case([&](chlo::BesselI1eOp) { return unary(besselI1e); })
      .Case([&](chlo::ConjOp) { return x; })
      .Case([&](chlo::CoshOp) {
        return type.isF32() ? halfExp(x) + halfExp(-x) : unary(cosh);
      })
      .Case([&](chlo::DigammaOp) { return unary(digamma); })
      .Case([&](chlo::ErfInvOp) { return unary(erfInv); })
      .Case([&](chlo::ErfOp) { return erf(atLeastF32(x)).convert(type); })
      .Case([&](chlo::ErfcOp) { return erfc(atLeastF32(x)).convert(type); })
      .Case([&](chlo::IsInfOp) { return isInfinite(atLeastF32(x)); })
      .Case([&](chlo::IsNegInfOp) { return atLeastF32(x).equals(-kInfinity); })
      .Case([&](chlo::IsPosInfOp) { return atLeastF32(x).equals(kInfinity); })
      .Case([&](chlo::LgammaOp) { return unary(lgamma); })
      .Case([&](chlo::MulhiOp) { return multiplyHigh(x, y); })
      .Case([&](chlo::NextAfterOp) { return nextAfter(x, y); })
      .Case([&](chlo::PolygammaOp) { return binary(polygamma); })
      .Case([&](chlo::SinhOp) {
        return type.isF32()
                   ? (abs(x) < 1).choose(unary(sinh), halfExp(x) - halfExp(-x))
                   : unary(sinh);
      })
      .Case([&](chlo::SquareOp) { return x * x; })
      .Case([&](chlo::TanOp) { return x.apply<TanOp>(); })
      .Case([&](chlo::ZetaOp) { return binary(zeta); })
      .Default(missingCase<Tensor>);
}

static Tensor expandConstantLike(ImplicitLocOpBuilder &b,
                                 chlo::ConstantLikeOp op) {
  ShapedType type = getTensorType({}, op.getType().getElementType());
  auto number = dyn_cast<complex::NumberAttr>(op.getValue());
  auto scalar =
      number
          ? DenseElementsAttr::get(
                type, std::complex<APFloat>(number.getReal(), number.getImag()))
          : DenseElementsAttr::get(type, op.getValue());
  return Tensor(b, ConstantOp::create(b, scalar)).broadcast(shapeOf(op), {});
}

static Tensors expandScan(ImplicitLocOpBuilder &b, chlo::ScanOp op) {
  int64_t dimension = op.getDimensionAttr().getInt();
  size_t outputs = op.getOutputs().size();
  Value anyStack = outputs > 0 ? op.getOutputs()[0] : op.getInputs()[0];
  Size length = shapeOf(anyStack)[dimension];
  Tensors state;
  for (Value output : op.getOutputs())
    state.push_back(
        Tensor::splat(b, shapeOf(output), getElementTypeOrSelf(output), 0));
  state.append(asTensors(b, op.getInits()));

  return repeat(b, length, state, [&](Tensor trip, Tensors carried) {
    Tensor at = op.getIsReverse() ? indexOf(b, length - 1) - trip : trip;
    auto sliceOf = [&](Value stack) {
      Shape sizes = shapeOf(stack);
      SmallVector<Value> starts(sizes.size(), at.constant(0));
      sizes[dimension] = 1;
      starts[dimension] = at;
      return std::pair(starts, sizes);
    };
    Tensors arguments;
    for (auto [input, argument] :
         llvm::zip(op.getInputs(), op.getBody().getArguments())) {
      auto [starts, sizes] = sliceOf(input);
      Value slice = DynamicSliceOp::create(
          b, getTensorType(sizes, getElementTypeOrSelf(input)), input, starts,
          sizes);
      arguments.push_back(Tensor(b, slice).reshape(shapeOf(argument)));
    }
    llvm::append_range(arguments, llvm::drop_begin(carried, outputs));

    Tensors next = applyBody(op.getBody(), arguments);
    for (size_t i = 0; i < outputs; ++i) {
      Value stack = carried[i];
      auto [starts, sizes] = sliceOf(stack);
      next[i] = {b,
                 DynamicUpdateSliceOp::create(b, stack.getType(), stack,
                                              next[i].reshape(sizes), starts)};
    }
    return next;
  });
}

static Tensors expand(ImplicitLocOpBuilder &b, Operation *op) {
  if (auto constant = dyn_cast<chlo::ConstantOp>(op))
    return {Tensor(b, ConstantOp::create(b, constant.getValue()))};
  if (auto constant = dyn_cast<chlo::ConstantLikeOp>(op))
    return {expandConstantLike(b, constant)};
  if (auto dot = dyn_cast<chlo::RaggedDotOp>(op))
    return {expandRaggedDot(b, dot)};
  if (auto scan = dyn_cast<chlo::ScanOp>(op))
    return expandScan(b, scan);
  Tensor x(b, op->getOperand(0)), y(b, op->getOperands().back());
  if (auto top = dyn_cast<chlo::TopKOp>(op))
    return asTensors(b,
                     createTopK(b, op->getLoc(), x, top.getKAttr().getInt()));
  return {isa<ComplexType>(x.element()) ? expandComplexFunction(op, x)
                                        : expandRealFunction(op, x, y)};
}

static LogicalResult replace(Operation *op) {
  if (op->hasTrait<chlo::Broadcasting>()) {
    op = makeBroadcastsExplicit(op);
    // The plain op knows which element types it can combine.
    if (failed(verify(op)))
      return failure();
  }
  if (!isa<chlo::ChloDialect>(op->getDialect()))
    return success();
  if (auto next = dyn_cast<chlo::NextAfterOp>(op);
      next && !llvm::isPowerOf2_32(next.getType().getElementTypeBitWidth()))
    return emitError(op->getLoc())
           << "chlo.next_after takes floats of 4, 8, 16, 32 or 64 bits, not "
           << next.getType().getElementType();
  ImplicitLocOpBuilder b(op->getLoc(), op);
  replaceOp(op, expand(b, op));
  return success();
}

namespace {
struct ExpandChloPass : impl::ExpandChloPassBase<ExpandChloPass> {
  void runOnOperation() override {
    // The body of a scan is expanded before the scan copies it.
    WalkResult result = getOperation()->walk(
        [](Operation *op) { return WalkResult(replace(op)); });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace

} // namespace plait::stablehlo
