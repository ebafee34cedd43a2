#include "StableHLO/Shapes/RangeRules.h"

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Shapes/IntegerArithmetic.h"
#include "StableHLO/Shapes/ValueRanges.h"
#include "mlir/Interfaces/Utils/InferIntRangeCommon.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::intrange;

namespace plait::stablehlo {

using Operands = ArrayRef<ConstantIntRanges>;

static unsigned widthOf(Value tensor) {
  return getElementTypeOrSelf(tensor).getIntOrFloatBitWidth();
}

static bool isSigned(Value tensor) {
  return !isUnsigned(getElementTypeOrSelf(tensor));
}

Interval toInterval(const ConstantIntRanges &range, Value tensor) {
  constexpr int64_t kInfinity = Interval::kInfinity;
  if (isSigned(tensor))
    return {std::clamp(range.smin().getSExtValue(), -kInfinity, kInfinity - 1),
            std::max(range.smax().getSExtValue(), 1 - kInfinity)};
  return {static_cast<int64_t>(range.umin().getLimitedValue(INT64_MAX - 1)),
          static_cast<int64_t>(range.umax().getLimitedValue(INT64_MAX))};
}

BitRange fromInterval(Interval range, Value tensor) {
  unsigned width = widthOf(tensor);
  bool sign = isSigned(tensor);
  if (!fitsIn(range, getElementTypeOrSelf(tensor)))
    return std::nullopt;
  return ConstantIntRanges::range(APInt(width, range.min, sign),
                                  APInt(width, range.max, sign), sign);
}

BitRange uniteAll(int64_t count, function_ref<BitRange(int64_t)> rangeAt) {
  BitRange all;
  for (int64_t index : llvm::seq(count)) {
    BitRange one = rangeAt(index);
    if (!one)
      return std::nullopt;
    all = all ? all->rangeUnion(*one) : one;
  }
  return all;
}

/// A dimension is its constant, its declared range, or any index.
static Interval rangeOfDimension(Value tensor, size_t dimension,
                                 int64_t largest) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (hasSizes(type))
    return rangesOf(tensor.getParentRegion()->getParentOp())
        .rangeOf(shapeOf(type)[dimension]);
  if (!type.isDynamicDim(dimension))
    return {type.getDimSize(dimension), type.getDimSize(dimension)};
  auto limits = dyn_cast_or_null<TypeExtensionsAttr>(type.getEncoding());
  return {0, limits && ShapedType::isStatic(limits.getBounds()[dimension])
                 ? limits.getBounds()[dimension]
                 : largest};
}

/// For the ops that need no operand's range.
static BitRange inferSource(Operation *op) {
  Value result = op->getResult(0);
  return TypeSwitch<Operation *, BitRange>(op)
      .Case([&](SizeOp size) {
        return fromInterval(rangesOf(op).rangeOf(size.getValue()), result);
      })
      .Case([&](GetDimensionSizeOp size) {
        return fromInterval(
            rangeOfDimension(size.getOperand(), size.getDimension(), INT32_MAX),
            result);
      })
      .Case([&](IotaOp iota) {
        int64_t length = rangeOfDimension(result, iota.getIotaDimension(),
                                          Interval::kInfinity)
                             .max;
        return fromInterval({0, length == Interval::kInfinity
                                    ? length
                                    : std::max<int64_t>(length - 1, 0)},
                            result);
      })
      .Case([&](ConstantOp constant) -> BitRange {
        auto dense = dyn_cast<DenseIntElementsAttr>(constant.getValue());
        if (!dense || dense.empty())
          return std::nullopt;
        return uniteAll(dense.isSplat() ? 1 : dense.size(), [&](int64_t i) {
          return ConstantIntRanges::constant(*(dense.begin() + i));
        });
      })
      .Default(std::nullopt);
}

/// One element of a list, such as a dimension whose number is a value: the
/// union over those that the start can name.
static BitRange inferSlice(DynamicSliceOp op, Operands x) {
  auto list = op.getOperand().getType();
  if (!isSmallInteger(list) || list.getRank() != 1 ||
      op.getSliceSizes() != Shape{1})
    return x[0];
  Interval start = toInterval(x[1], op->getOperand(1));
  int64_t last = list.getNumElements() - 1;
  int64_t first = std::clamp<int64_t>(start.min, 0, last);
  int64_t count = std::clamp<int64_t>(start.max, first, last) - first + 1;
  auto rangeAt = [&](int64_t step) {
    Value tensor = originOf({op.getOperand(), first + step}).tensor;
    auto widening = tensor.getDefiningOp<ConvertOp>();
    if (widening && widening.getOperand().getDefiningOp<GetDimensionSizeOp>())
      tensor = widening.getOperand();
    BitRange source = tensor.getDefiningOp()
                          ? inferSource(tensor.getDefiningOp())
                          : BitRange();
    return source ? fromInterval(toInterval(*source, tensor), op) : BitRange();
  };
  return uniteAll(count, rangeAt).value_or(x[0]);
}

static BitRange inferComparison(CompareOp op, Operands x) {
  using enum CmpPredicate;
  // In the order of ComparisonDirection.
  constexpr CmpPredicate kSigned[] = {eq, ne, sge, sgt, sle, slt},
                         kUnsigned[] = {eq, ne, uge, ugt, ule, ult};
  std::optional<bool> truth = evaluatePred(
      (isSigned(op.getLhs())
           ? kSigned
           : kUnsigned)[static_cast<size_t>(op.getComparisonDirection())],
      x[0], x[1]);
  return truth ? ConstantIntRanges::constant(APInt(1, *truth)) : BitRange();
}

static BitRange inferConversion(ConvertOp op, Operands x) {
  return widthOf(op) == 1 ? BitRange()
                          : fromInterval(toInterval(x[0], op.getOperand()), op);
}

static BitRange unite(Operands x) {
  ConstantIntRanges all = x.front();
  for (const ConstantIntRanges &range : x.drop_front())
    all = all.rangeUnion(range);
  return all;
}

BitRange inferReduction(ReduceOp op, Operands x, ArrayRef<int64_t> shape) {
  Operation *combiner = combinerOf(op.getBody().front(), 0);
  Value input = op.getInputs().front();
  bool isBoolean = widthOf(input) == 1;
  if (isa_and_nonnull<MaxOp, MinOp>(combiner) ||
      (isBoolean && isa_and_nonnull<AndOp, OrOp>(combiner)))
    return unite(x);
  bool multiplies = isa_and_nonnull<MulOp>(combiner);
  if (isBoolean || !isa_and_nonnull<AddOp, MulOp>(combiner) ||
      x[1].getConstantValue() != APInt(widthOf(input), multiplies))
    return std::nullopt;
  Size count = 1;
  for (int64_t dimension : op.getDimensions())
    count *= shape.empty()
                 ? rangeOfDimension(input, dimension, Interval::kInfinity).max
                 : shape[dimension];
  auto [low, high] = toInterval(x[0], input);
  if (multiplies) {
    // With 64 factors above 1, it has overflowed anyway.
    Shape factors(std::min<int64_t>(count.constantTerm(), 64),
                  std::max<int64_t>(high, 1));
    return low < 0 ? BitRange()
                   : fromInterval({0, product(factors).constantTerm()},
                                  op.getResult(0));
  }
  return fromInterval({(count * std::min<int64_t>(low, 0)).constantTerm(),
                       (count * std::max<int64_t>(high, 0)).constantTerm()},
                      op.getResult(0));
}

/// MLIR's rules take a division by zero and a long shift never to happen.
static BitRange inferArithmetic(Operation *op, Operands x) {
  Value result = op->getResult(0);
  bool sign = isSigned(result);
  Interval first = toInterval(x[0], result);
  auto divides = [&] { return toInterval(x[1], result).min > 0; };
  auto shifts = [&] { return x[1].umax().ult(widthOf(result)); };
  return TypeSwitch<Operation *, BitRange>(op)
      .Case([&](AddOp) { return inferAdd(x); })
      .Case([&](SubtractOp) { return inferSub(x); })
      .Case([&](MulOp) { return inferMul(x); })
      .Case([&](DivOp div) -> BitRange {
        if (divides())
          return (sign ? inferDivS : inferDivU)(x);
        // By zero, every bit is set.
        int64_t most = std::max({-first.min, first.max, int64_t{1}});
        return sign ? fromInterval({-most, most}, div) : BitRange();
      })
      .Case([&](RemOp rem) -> BitRange {
        if (divides())
          return (sign ? inferRemS : inferRemU)(x);
        return fromInterval(
            {std::min<int64_t>(first.min, 0), std::max<int64_t>(first.max, 0)},
            rem);
      })
      .Case([&](ShiftLeftOp) { return shifts() ? inferShl(x) : BitRange(); })
      .Case([&](ShiftRightLogicalOp) {
        return shifts() ? inferShrU(x) : BitRange();
      })
      .Default(std::nullopt);
}

static BitRange infer(Operation *op, Operands x) {
  bool sign = isSigned(op->getResult(0));
  auto most = sign ? inferMaxS : inferMaxU,
       least = sign ? inferMinS : inferMinU;
  return TypeSwitch<Operation *, BitRange>(op)
      .Case<BroadcastInDimOp, GatherOp, ReshapeOp, ReverseOp, SliceOp,
            TransposeOp>([&](auto) { return x[0]; })
      .Case<ConcatenateOp, PadOp>([&](auto) { return unite(x); })
      .Case([&](SelectOp) -> BitRange {
        if (std::optional<APInt> choice = x[0].getConstantValue())
          return x[choice->isZero() ? 2 : 1];
        return unite(x.drop_front());
      })
      .Case([&](DynamicSliceOp slice) { return inferSlice(slice, x); })
      .Case([&](CompareOp compare) { return inferComparison(compare, x); })
      .Case([&](ConvertOp convert) { return inferConversion(convert, x); })
      .Case([&](ReduceOp reduce) { return inferReduction(reduce, x); })
      .Case([&](MaxOp) { return most(x); })
      .Case([&](MinOp) { return least(x); })
      .Case([&](ClampOp) { return least({most({x[0], x[1]}), x[2]}); })
      .Case([&](AndOp) { return inferAnd(x); })
      .Case([&](OrOp) { return inferOr(x); })
      .Default([&](Operation *) {
        return widthOf(op->getResult(0)) > 1 ? inferArithmetic(op, x)
                                             : BitRange();
      });
}

namespace {
template <typename Op>
struct Model : InferIntRangeInterface::ExternalModel<Model<Op>, Op> {
  void inferResultRanges(Operation *op, Operands operands,
                         SetIntRangeFn setRange) const {
    intrange::detail::defaultInferResultRangesFromOptional(
        cast<InferIntRangeInterface>(op), operands, setRange);
  }

  void inferResultRangesFromOptional(Operation *op,
                                     ArrayRef<IntegerValueRange> operands,
                                     SetIntLatticeFn setRange) const {
    auto isInteger = [](Value x) {
      return getElementTypeOrSelf(x).isInteger();
    };
    BitRange range;
    if (op->getNumResults() != 1 || !isInteger(op->getResult(0))) {
      // Nothing is known.
    } else if (isa<ConstantOp, GetDimensionSizeOp, IotaOp, SizeOp>(op)) {
      range = inferSource(op);
    } else if (llvm::all_of(op->getOperands(), isInteger)) {
      // The analysis comes back when the operands have been seen.
      if (llvm::any_of(operands,
                       std::mem_fn(&IntegerValueRange::isUninitialized)))
        return;
      range =
          infer(op, llvm::map_to_vector(
                        operands, std::mem_fn(&IntegerValueRange::getValue)));
    }
    for (Value result : op->getResults())
      if (isInteger(result))
        setRange(result,
                 range.value_or(ConstantIntRanges::maxRange(widthOf(result))));
  }
};
} // namespace

template <typename... Ops>
static void attachModels(MLIRContext &context) {
  (Ops::template attachInterface<Model<Ops>>(context), ...);
}

void registerRangeModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, SizesDialect *) {
    attachModels<SizeOp>(*context);
  });
  registry.addExtension(+[](MLIRContext *context, StablehloDialect *) {
    attachModels<AddOp, AndOp, BroadcastInDimOp, ClampOp, CompareOp,
                 ConcatenateOp, ConstantOp, ConvertOp, DivOp, DynamicSliceOp,
                 GatherOp, GetDimensionSizeOp, IotaOp, MaxOp, MinOp, MulOp,
                 OrOp, PadOp, ReduceOp, RemOp, ReshapeOp, ReverseOp, SelectOp,
                 ShiftLeftOp, ShiftRightLogicalOp, SliceOp, SubtractOp,
                 TransposeOp>(*context);
  });
}

} // namespace plait::stablehlo
