#include "StableHLO/Builders/Expansion.h"
#include "StableHLO/Expand/Passes.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDBITSPASS
#include "StableHLO/Expand/Passes.h.inc"

/// The unsigned integers that hold the bits of `element`. There is no ui6.
static Type bitsType(Type element) {
  if (element.isInteger(1))
    return element;
  return IntegerType::get(element.getContext(),
                          llvm::bit_ceil(widthOf(element)),
                          IntegerType::Unsigned);
}

/// Between a type and its `bitsType`.
static Tensor sameBits(Tensor x, Type to) {
  if (widthOf(x) == widthOf(to))
    return x.bitcast(to);
  ImplicitLocOpBuilder &b = x.builder();
  return {b, ReinterpretOp::create(b, getTensorType(x.shape(), to), x)};
}

static Tensor splitBits(Tensor bits, Type part, ArrayRef<Size> shape) {
  auto last = std::ssize(shape) - 1;
  Tensor shifts =
      Tensor::iota(bits.builder(), shape, bits.element(), last) * widthOf(part);
  Tensor parts =
      bits.broadcast(shape, llvm::to_vector(llvm::seq(last))) >> shifts;
  if (part.isInteger(1))
    parts = parts & 1;
  return parts.convert(bitsType(part));
}

static Tensor joinBits(Tensor parts, Type whole, ArrayRef<Size> shape) {
  auto last = std::ssize(shape);
  auto partAt = [&](int64_t number) {
    return parts.slice(last, number, 1).reshape(shape).convert(bitsType(whole));
  };
  Tensor bits = partAt(0);
  for (int64_t number : llvm::seq<int64_t>(1, *parts.shape()[last].constant()))
    bits =
        bits | (partAt(number) << static_cast<double>(number * widthOf(parts)));
  return bits;
}

static Tensors expand(ImplicitLocOpBuilder &b, BitcastConvertOp op) {
  Tensor x(b, op.getOperand());
  Type to = op.getType().getElementType();
  if (isa<ComplexType>(to))
    return {Tensor(b, ReinterpretOp::create(b, op.getType(), x))};
  if (widthOf(x) == widthOf(to))
    return {};
  Tensor bits = sameBits(x, bitsType(x.element()));
  bits = widthOf(to) < widthOf(x) ? splitBits(bits, to, shapeOf(op))
                                  : joinBits(bits, to, shapeOf(op));
  return {sameBits(bits, to)};
}

static Tensor expand(ImplicitLocOpBuilder &b, ReducePrecisionOp op) {
  Type given = op.getType().getElementType();
  // The smallest floats have no infinity, or not IEEE's layout.
  auto type = cast<FloatType>(widthOf(given) < 16 ? b.getF32Type() : given);
  unsigned width = type.getWidth(), mantissa = type.getFPMantissaWidth() - 1;
  unsigned exponent = width - 1 - mantissa;
  Tensor x = Tensor(b, op.getOperand()).convert(type);
  Tensor bits = x.bitcast(bitsType(type));
  auto ones = [&](unsigned from, unsigned to) {
    return bits.constant(APInt::getBitsSet(width, from, to));
  };

  if (op.getMantissaBits() < mantissa) {
    unsigned dropped = mantissa - op.getMantissaBits();
    Tensor isOdd = (bits >> dropped) & 1;
    bits = (bits + ones(0, dropped - 1) + isOdd) & ones(dropped, width);
  }
  Tensor infinity = ones(mantissa, width - 1);
  if (op.getExponentBits() < exponent) {
    int bias = (1 << (exponent - 1)) - 1;
    int reach = (1 << (op.getExponentBits() - 1)) - 1;
    Tensor stored = (bits & infinity) >> mantissa;
    Tensor zero = bits & ones(width - 1, width);
    bits = (stored > bias + reach)
               .choose(zero | infinity,
                       (stored > bias - reach).choose(bits, zero));
  }
  // With no mantissa there is no NaN.
  Tensor forNaN = op.getMantissaBits() > 0 ? x : infinity.bitcast(type);
  return x.isNaN().choose(forNaN, bits.bitcast(type)).convert(given);
}

namespace {
struct ExpandBitsPass : impl::ExpandBitsPassBase<ExpandBitsPass> {
  void runOnOperation() override {
    expandEach<BitcastConvertOp, ReducePrecisionOp>(
        getOperation(), [](auto &b, auto op) { return expand(b, op); });
  }
};
} // namespace

} // namespace plait::stablehlo
