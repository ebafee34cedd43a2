#include "StableHLO/Shapes/ValueRanges.h"

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Shapes/Counters.h"
#include "mlir/Analysis/DataFlow/DeadCodeAnalysis.h"
#include "mlir/Analysis/DataFlow/IntegerRangeAnalysis.h"
#include "mlir/Interfaces/Utils/InferIntRangeCommon.h"

using namespace mlir;
using namespace mlir::intrange;

namespace plait::stablehlo {
namespace {

using Range = std::optional<ConstantIntRanges>;
using Operands = ArrayRef<ConstantIntRanges>;

unsigned widthOf(Value tensor) {
  return getElementTypeOrSelf(tensor).getIntOrFloatBitWidth();
}

bool isSigned(Value tensor) {
  return getElementTypeOrSelf(tensor).isSignlessInteger() &&
         widthOf(tensor) > 1;
}

Interval toInterval(const ConstantIntRanges &range, bool isSigned) {
  constexpr int64_t kInfinity = Interval::kInfinity;
  if (isSigned)
    return {std::clamp(range.smin().getSExtValue(), -kInfinity, kInfinity - 1),
            std::max(range.smax().getSExtValue(), 1 - kInfinity)};
  return {static_cast<int64_t>(range.umin().getLimitedValue(INT64_MAX - 1)),
          static_cast<int64_t>(range.umax().getLimitedValue(INT64_MAX))};
}

/// Nothing if the numbers might wrap in the type of `tensor`.
Range fromInterval(Interval range, Value tensor) {
  unsigned width = widthOf(tensor);
  bool sign = isSigned(tensor);
  auto fits = [&](int64_t end) {
    return !Size(end).overflowed() &&
           (sign ? llvm::isIntN(width, end)
                 : end >= 0 && llvm::isUIntN(width, end));
  };
  if (!fits(range.min) || !fits(range.max))
    return std::nullopt;
  return ConstantIntRanges::range(APInt(width, range.min, sign),
                                  APInt(width, range.max, sign), sign);
}

/// A dimension is its constant, its declared range, or any index.
Interval rangeOfDimension(Value tensor, size_t dimension, int64_t largest) {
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
Range inferSource(Operation *op) {
  Value result = op->getResult(0);
  return TypeSwitch<Operation *, Range>(op)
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
      .Case([&](ConstantOp constant) {
        Range all;
        if (auto dense = dyn_cast<DenseIntElementsAttr>(constant.getValue()))
          for (const APInt &bits : dense) {
            auto one = ConstantIntRanges::constant(bits);
            all = all ? all->rangeUnion(one) : one;
            if (dense.isSplat())
              break;
          }
        return all;
      })
      .Default(std::nullopt);
}

/// One element of a list, such as a dimension whose number is a value: the
/// union over those that the start can name.
Range inferSlice(DynamicSliceOp op, Operands x) {
  auto list = op.getOperand().getType();
  if (!isSmallInteger(list) || list.getRank() != 1 ||
      op.getSliceSizes() != Shape{1})
    return x[0];
  Interval start = toInterval(x[1], isSigned(op->getOperand(1)));
  int64_t last = list.getNumElements() - 1;
  Range all;
  for (int64_t index = std::clamp<int64_t>(start.min, 0, last);
       index <= std::clamp<int64_t>(start.max, 0, last); ++index) {
    auto [tensor, position] = originOf({op.getOperand(), index});
    auto widening = tensor.getDefiningOp<ConvertOp>();
    if (widening && widening.getOperand().getDefiningOp<GetDimensionSizeOp>())
      tensor = widening.getOperand();
    Range source =
        tensor.getDefiningOp() ? inferSource(tensor.getDefiningOp()) : Range();
    Range one = source ? fromInterval(toInterval(*source, isSigned(tensor)), op)
                       : Range();
    if (!one)
      return x[0];
    all = all ? all->rangeUnion(*one) : one;
  }
  return all;
}

Range inferComparison(CompareOp op, Operands x) {
  using enum CmpPredicate;
  // In the order of ComparisonDirection.
  constexpr CmpPredicate kSigned[] = {eq, ne, sge, sgt, sle, slt},
                         kUnsigned[] = {eq, ne, uge, ugt, ule, ult};
  std::optional<bool> truth = evaluatePred(
      (isSigned(op.getLhs())
           ? kSigned
           : kUnsigned)[static_cast<size_t>(op.getComparisonDirection())],
      x[0], x[1]);
  return truth ? ConstantIntRanges::constant(APInt(1, *truth)) : Range();
}

Range inferConversion(ConvertOp op, Operands x) {
  return widthOf(op) == 1
             ? Range()
             : fromInterval(toInterval(x[0], isSigned(op.getOperand())), op);
}

Range unite(Operands x) {
  ConstantIntRanges all = x.front();
  for (const ConstantIntRanges &range : x.drop_front())
    all = all.rangeUnion(range);
  return all;
}

/// `shape` is the input's, if its type does not say.
Range inferReduction(ReduceOp op, Operands x, ArrayRef<int64_t> shape = {}) {
  Operation *combiner = combinerOf(op.getBody().front(), 0);
  Value input = op.getInputs().front();
  bool isBoolean = widthOf(input) == 1, sign = isSigned(input);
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
  auto [low, high] = toInterval(x[0], sign);
  if (multiplies) {
    // With 64 factors above 1, it has overflowed anyway.
    Shape factors(std::min<int64_t>(count.constantTerm(), 64),
                  std::max<int64_t>(high, 1));
    return low < 0 ? Range()
                   : fromInterval({0, product(factors).constantTerm()},
                                  op.getResult(0));
  }
  return fromInterval({(count * std::min<int64_t>(low, 0)).constantTerm(),
                       (count * std::max<int64_t>(high, 0)).constantTerm()},
                      op.getResult(0));
}

/// MLIR's rules take a division by zero and a long shift never to happen.
Range inferArithmetic(Operation *op, Operands x) {
  bool sign = isSigned(op->getResult(0));
  Interval first = toInterval(x[0], sign);
  auto divides = [&] { return toInterval(x[1], sign).min > 0; };
  auto shifts = [&] { return x[1].umax().ult(widthOf(op->getResult(0))); };
  return TypeSwitch<Operation *, Range>(op)
      .Case([&](AddOp) { return inferAdd(x); })
      .Case([&](SubtractOp) { return inferSub(x); })
      .Case([&](MulOp) { return inferMul(x); })
      .Case([&](DivOp div) -> Range {
        if (divides())
          return (sign ? inferDivS : inferDivU)(x);
        // By zero, every bit is set.
        int64_t most = std::max({-first.min, first.max, int64_t{1}});
        return sign ? fromInterval({-most, most}, div) : Range();
      })
      .Case([&](RemOp rem) -> Range {
        if (divides())
          return (sign ? inferRemS : inferRemU)(x);
        return fromInterval(
            {std::min<int64_t>(first.min, 0), std::max<int64_t>(first.max, 0)},
            rem);
      })
      .Case([&](ShiftLeftOp) { return shifts() ? inferShl(x) : Range(); })
      .Case([&](ShiftRightLogicalOp) {
        return shifts() ? inferShrU(x) : Range();
      })
      .Default(std::nullopt);
}

Range infer(Operation *op, Operands x) {
  bool sign = isSigned(op->getResult(0));
  auto most = sign ? inferMaxS : inferMaxU,
       least = sign ? inferMinS : inferMinU;
  return TypeSwitch<Operation *, Range>(op)
      .Case<BroadcastInDimOp, GatherOp, ReshapeOp, ReverseOp, SliceOp,
            TransposeOp>([&](auto) { return x[0]; })
      .Case<ConcatenateOp, PadOp>([&](auto) { return unite(x); })
      .Case([&](SelectOp) -> Range {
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
        return widthOf(op->getResult(0)) > 1 ? inferArithmetic(op, x) : Range();
      });
}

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
    Range range;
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

/// Before sizes are in the types, it starts from what is known of them.
class SeededAnalysis : public dataflow::IntegerRangeAnalysis {
public:
  using Lattice = dataflow::IntegerValueRangeLattice;

  SeededAnalysis(DataFlowSolver &solver, const SizeFacts &facts)
      : IntegerRangeAnalysis(solver), facts(facts) {}

  void setToEntryState(Lattice *lattice) override {
    if (!set(lattice, knownRangeOf(lattice->getAnchor())) && !carry(lattice))
      IntegerRangeAnalysis::setToEntryState(lattice);
  }

  LogicalResult visitOperation(Operation *op, ArrayRef<const Lattice *> inputs,
                               ArrayRef<Lattice *> results) override {
    if (results.size() == 1 &&
        (set(results[0], knownRangeOf(op->getResult(0))) ||
         set(results[0], reduce(op, inputs))))
      return success();
    return IntegerRangeAnalysis::visitOperation(op, inputs, results);
  }

private:
  bool set(Lattice *lattice, const Range &range) {
    if (range)
      propagateIfChanged(lattice, lattice->join(IntegerValueRange(range)));
    return range.has_value();
  }

  /// Nothing until the analysis has reached `tensor`. It then comes back to
  /// `block`.
  Range await(Block *block, Value tensor) {
    const IntegerValueRange &range =
        getLatticeElementFor(getProgramPointBefore(block), tensor)->getValue();
    return range.isUninitialized() ? Range() : range.getValue();
  }

  /// Takes on an integer that a loop leaves unchanged, or moves in one
  /// direction until it reaches a limit.
  bool carry(Lattice *lattice) {
    auto carried = dyn_cast<BlockArgument>(lattice->getAnchor());
    Block *block = carried ? carried.getOwner() : nullptr;
    auto loop = block ? dyn_cast<WhileOp>(block->getParentOp()) : nullptr;
    if (!loop || !getElementTypeOrSelf(carried).isInteger())
      return false;
    unsigned number = carried.getArgNumber();
    Range first = await(block, loop->getOperand(number));
    if (isPassedOnUnchanged(loop, number)) {
      set(lattice, first);
      return true;
    }
    std::optional<Counter> counter = findCounter(loop);
    if (!counter || counter->value != carried)
      return false;
    Range limit = await(block, counter->limit);
    if (!first || !limit)
      return true;
    return set(lattice,
               fromInterval(counter->rangeInBody(toInterval(*first, true),
                                                 toInterval(*limit, true)),
                            carried));
  }

  Range knownRangeOf(Value tensor) const {
    if (!isSmallInteger(tensor.getType()) || facts.known.mayWrap(tensor))
      return std::nullopt;
    Range all;
    for (int64_t index :
         llvm::seq(cast<ShapedType>(tensor.getType()).getNumElements())) {
      std::optional<Size> size = facts.known.lookup({tensor, index});
      Range one =
          size ? fromInterval(facts.ranges.rangeOf(*size), tensor) : Range();
      if (!one)
        return std::nullopt;
      all = all ? all->rangeUnion(*one) : one;
    }
    return all;
  }

  Range reduce(Operation *op, ArrayRef<const Lattice *> inputs) const {
    if (!isa<ReduceOp>(op) || !facts.shapes.contains(op->getOperand(0)) ||
        !getElementTypeOrSelf(op->getOperand(0)).isInteger() ||
        llvm::any_of(inputs, [](const Lattice *input) {
          return input->getValue().isUninitialized();
        }))
      return std::nullopt;
    return inferReduction(
        cast<ReduceOp>(op),
        {inputs[0]->getValue().getValue(), inputs[1]->getValue().getValue()},
        llvm::map_to_vector(
            facts.shapes.at(op->getOperand(0)),
            [&](const Size &size) { return facts.ranges.rangeOf(size).max; }));
  }

  SizeFacts facts;
};

template <typename... Ops>
void attachModels(MLIRContext &context) {
  (Ops::template attachInterface<Model<Ops>>(context), ...);
}

} // namespace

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

ValueRanges::ValueRanges(Operation *root, const SizeFacts *facts)
    : solver(DataFlowConfig().setInterprocedural(false)) {
  solver.load<dataflow::DeadCodeAnalysis>();
  if (facts)
    solver.load<SeededAnalysis>(*facts);
  else
    solver.load<dataflow::IntegerRangeAnalysis>();
  // Without a state, a value is taken to be anything.
  std::ignore = solver.initializeAndRun(root);
}

Interval ValueRanges::of(Value tensor) const {
  const auto *state =
      solver.lookupState<dataflow::IntegerValueRangeLattice>(tensor);
  if (!getElementTypeOrSelf(tensor).isInteger() || !state ||
      state->getValue().isUninitialized())
    return {};
  return toInterval(state->getValue().getValue(), isSigned(tensor));
}

} // namespace plait::stablehlo
