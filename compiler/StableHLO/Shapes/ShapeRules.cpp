#include "StableHLO/Shapes/ShapeRules.h"

#include "StableHLO/Builders/Builders.h"
#include "StableHLO/Builders/Dimensions.h"
#include "StableHLO/CHLO/Chlo.h"
#include "StableHLO/IR/Processes.h"
#include "StableHLO/Shapes/IntegerArithmetic.h"
#include "StableHLO/Shapes/RuleContext.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using llvm::createStringError;
using llvm::Expected;

namespace plait::stablehlo {

Shape refineShape(Operation *origin, Shape shape, Type declared,
                  Requirements &requirements) {
  for (auto [size, fixed] :
       llvm::zip(shape, cast<ShapedType>(declared).getShape()))
    if (ShapedType::isStatic(fixed)) {
      requirements.equal(origin, size, fixed, "the size that its type states");
      size = fixed;
    }
  if (auto limits = dyn_cast_or_null<TypeExtensionsAttr>(
          cast<RankedTensorType>(declared).getEncoding()))
    for (auto [size, limit] : llvm::zip(shape, limits.getBounds()))
      if (ShapedType::isStatic(limit) && requirements.getRanges().isLocal(size))
        requirements.atMost(origin, size, limit, "a size within its bound");
  return shape;
}

namespace {
/// For the ops that compute on elements or move them.
class CoreRules : RuleContext {
public:
  explicit CoreRules(const RuleContext &context) : RuleContext(context) {}

  Expected<Shape> infer() {
    if (op->hasTrait<Elementwise>())
      return elementwise();
    return TypeSwitch<Operation *, Expected<Shape>>(op)
        .Case<ConstantOp, SizeOp, GetDimensionSizeOp, IotaOp, PartitionIdOp,
              ReceiveOp, ReplicaIdOp>([&](auto) { return statedShape(); })
        .Case([&](DynamicIotaOp) { return shapeIn(0); })
        .Case([&](RngOp) { return shapeIn(2); })
        .Case<MapOp, SortOp>(
            [&](auto) { return unifyOperands(0, operands.size()); })
        .Case([&](ReverseOp) { return operands[0]; })
        .Case([&](TransposeOp transpose) {
          return pick(operands[0], transpose.getPermutation());
        })
        .Case([&](ReshapeOp) { return reshape(statedShape()); })
        .Case([&](DynamicReshapeOp) { return reshape(shapeIn(1)); })
        .Case([&](BroadcastInDimOp typed) {
          return broadcast(statedShape(), typed.getBroadcastDimensions(), {});
        })
        .Case([&](DynamicBroadcastInDimOp typed) {
          return broadcast(shapeIn(1), typed.getBroadcastDimensions(),
                           typed.getKnownExpandingDimensions().value_or(
                               ArrayRef<int64_t>()));
        })
        .Case<BitcastConvertOp, SliceOp, RealDynamicSliceOp, DynamicSliceOp,
              DynamicUpdateSliceOp, PadOp, DynamicPadOp, ConcatenateOp,
              GatherOp, DynamicGatherOp, ScatterOp, ReduceOp, DotGeneralOp,
              SetDimensionSizeOp, FftOp>(
            [&](auto typed) { return rule(typed); })
        .Default([&](Operation *) {
          return createStringError(op->getName().getStringRef() +
                                   " is not supported yet");
        });
  }

private:
  /// The `count` values of an operand.
  std::optional<Shape> valuesIn(unsigned operand, size_t count) const {
    std::optional<Shape> values = known.lookupAll(op->getOperand(operand));
    return values && values->size() == count ? values : std::nullopt;
  }

  Expected<Shape> shapeIn(unsigned operand) {
    std::optional<Shape> shape = valuesIn(operand, declared.getRank());
    if (!shape)
      return dependsOnData();
    return nonNegative(refineShape(op, *shape, declared, require));
  }

  void requireInside(const Size &size, const Size &limit, size_t dimension) {
    require.atMost(op, size, limit,
                   "a slice within dimension " + Twine(dimension));
  }

  Shape elementwise() {
    SmallVector<Shape *> shapes;
    for (Shape &shape : operands)
      if (std::ssize(shape) == declared.getRank())
        shapes.push_back(&shape);
    *shapes.front() = refineShape(op, *shapes.front(), declared, require);
    unifyShapes(shapes);
    return *shapes.front();
  }

  Shape rule(BitcastConvertOp) {
    Shape shape = operands[0];
    if (declared.getRank() < std::ssize(shape))
      shape.pop_back();
    else if (declared.getRank() > std::ssize(shape))
      shape.push_back(std::max<int64_t>(declared.getShape().back(), 1));
    return shape;
  }

  Expected<Shape> reshape(Expected<Shape> shape) {
    if (shape)
      require.equal(op, product(operands[0]), product(*shape),
                    "as many elements in its result as in its operand");
    return shape;
  }

  /// Whether a dimension is repeated or copied is decided here, once, for all
  /// sizes. Unless it is known to be 1, it is copied.
  Expected<Shape> broadcast(Expected<Shape> shape, ArrayRef<int64_t> dimensions,
                            ArrayRef<int64_t> expanding) {
    if (!shape)
      return shape;
    for (auto [i, size] : llvm::enumerate(operands[0])) {
      if (size == 1)
        continue;
      bool repeats = llvm::is_contained(expanding, static_cast<int64_t>(i));
      Size target = repeats ? 1 : (*shape)[dimensions[i]];
      require.equal(op, size, target,
                    "dimension " + Twine(i) + " of its operand to " +
                        (repeats ? "be 1" : "match its result"),
                    Requirement::Kind::ProbablyZero);
      if (!repeats && size.constant() && !target.constant())
        (*shape)[dimensions[i]] = size;
      else
        size = target;
    }
    return shape;
  }

  Size countSteps(const Size &length, const Size &stride) {
    require.atMost(op, 0, length, "a start that is not beyond the limit");
    require.atMost(op, 1, stride, "positive strides");
    return divide(length + stride - 1, stride, ranges);
  }

  Shape slice(ArrayRef<Size> starts, ArrayRef<Size> limits,
              ArrayRef<Size> strides) {
    Shape shape;
    for (auto [i, size] : llvm::enumerate(operands[0])) {
      requireInside(0, starts[i], i);
      requireInside(limits[i], size, i);
      shape.push_back(countSteps(limits[i] - starts[i], strides[i]));
    }
    return shape;
  }

  Shape rule(SliceOp typed) {
    return slice(typed.getStartIndices(), typed.getLimitIndices(),
                 typed.getStrides());
  }

  Expected<Shape> rule(RealDynamicSliceOp typed) {
    size_t rank = operands[0].size();
    std::optional<Shape> starts = valuesIn(1, rank), limits = valuesIn(2, rank);
    std::optional<Shape> strides = valuesIn(3, rank);
    if (!strides)
      return dependsOnData();
    if (starts && limits)
      return slice(*starts, *limits, *strides);

    Shape shape;
    for (int64_t i : llvm::seq<int64_t>(rank)) {
      std::optional<Size> length = known.difference(
          {typed.getLimitIndices(), i}, {typed.getStartIndices(), i});
      if (!length)
        return dependsOnData();
      requireInside(*length, operands[0][i], i);
      shape.push_back(countSteps(*length, (*strides)[i]));
    }
    return shape;
  }

  Shape rule(DynamicSliceOp typed) {
    Shape sizes = nonNegative(typed.getSliceSizes());
    for (auto [i, size] : llvm::enumerate(sizes))
      requireInside(size, operands[0][i], i);
    return sizes;
  }

  Shape rule(DynamicUpdateSliceOp) {
    for (auto [i, size] : llvm::enumerate(operands[1]))
      requireInside(size, operands[0][i], i);
    return operands[0];
  }

  Shape pad(const Padding &padding) {
    nonNegative(padding.interior);
    return nonNegative(padding.applyTo(operands[0], ranges));
  }

  Shape rule(PadOp typed) {
    return pad({typed.getEdgePaddingLow(), typed.getEdgePaddingHigh(),
                typed.getInteriorPadding()});
  }

  Expected<Shape> rule(DynamicPadOp) {
    size_t rank = operands[0].size();
    std::optional<Shape> low = valuesIn(2, rank), high = valuesIn(3, rank);
    std::optional<Shape> interior = valuesIn(4, rank);
    if (!low || !high || !interior)
      return dependsOnData();
    return pad({*low, *high, *interior});
  }

  Expected<Shape> rule(SetDimensionSizeOp typed) {
    std::optional<Shape> size = valuesIn(1, 1);
    if (!size)
      return dependsOnData();
    size_t axis = typed.getDimension();
    int64_t limit = typed.getOperand().getType().getDimSize(axis);
    if (auto bounds =
            dyn_cast_or_null<TypeExtensionsAttr>(declared.getEncoding());
        bounds && ShapedType::isDynamic(limit))
      limit = bounds.getBounds()[axis];
    if (ShapedType::isStatic(limit))
      require.atMost(op, size->front(), limit, "a size within its bound");
    else if (ranges.isLocal(size->front()))
      require.atMost(op, size->front(), ranges.upperBound(operands[0][axis]),
                     "a size within its operand's");
    else if (int64_t most = ranges.rangeOf(operands[0][axis]).max;
             most != Interval::kInfinity)
      require.atMost(op, size->front(), most,
                     "a size within its operand's bound");
    Shape shape = operands[0];
    shape[axis] = size->front();
    return nonNegative(shape);
  }

  Shape rule(ConcatenateOp typed) {
    auto axis = static_cast<int64_t>(typed.getDimension());
    Shape shape = unifyOperands(0, operands.size(), axis);
    for (const Shape &operand : operands.drop_front())
      shape[axis] += operand[axis];
    return shape;
  }

  /// The dimensions of `indices` other than the one along its index vectors.
  SmallVector<int64_t> batchDimensions(Shape &indices, int64_t vectorDimension,
                                       Size vectorLength) {
    if (vectorDimension < std::ssize(indices))
      require.unify(op, {&vectorLength, &indices[vectorDimension]},
                    "index vectors as long as its dimension numbers say");
    return otherDimensions(indices.size(), vectorDimension);
  }

  Shape gather(GatherDimensionNumbersAttr numbers, const Shape &sizes) {
    Shape &operand = operands[0], &indices = operands[1];
    ArrayRef<int64_t> batching = numbers.getOperandBatchingDims();
    ArrayRef<int64_t> collapsed = numbers.getCollapsedSliceDims();
    unifyPairs(operand, batching, indices,
               numbers.getStartIndicesBatchingDims(), "batching dimensions");
    SmallVector<int64_t> batch =
        batchDimensions(indices, numbers.getIndexVectorDim(),
                        std::ssize(numbers.getStartIndexMap()));

    Shape shape = pick(indices, batch);
    for (auto [at, i] :
         llvm::zip(numbers.getOffsetDims(),
                   otherDimensions(sizes.size(), collapsed, batching)))
      shape.insert(shape.begin() + at, sizes[i]);
    for (int64_t i : otherDimensions(sizes.size(), batching))
      requireInside(sizes[i], operand[i], i);
    for (int64_t i : collapsed)
      require.atMost(op, sizes[i], 1, "collapsed slice sizes of at most 1");
    return nonNegative(shape);
  }

  Shape rule(GatherOp typed) {
    return gather(typed.getDimensionNumbers(), typed.getSliceSizes());
  }

  Expected<Shape> rule(DynamicGatherOp typed) {
    std::optional<Shape> sizes = valuesIn(2, operands[0].size());
    if (!sizes)
      return dependsOnData();
    return gather(typed.getDimensionNumbers(), *sizes);
  }

  Shape rule(ScatterOp typed) {
    ScatterDimensionNumbersAttr numbers = typed.getScatterDimensionNumbers();
    size_t count = typed.getInputs().size();
    Shape &input = operands[0], &indices = operands[count];
    Shape &updates = operands[count + 1];
    ArrayRef<int64_t> windows = numbers.getUpdateWindowDims();

    unifyPairs(input, numbers.getInputBatchingDims(), indices,
               numbers.getScatterIndicesBatchingDims(), "batching dimensions");
    SmallVector<int64_t> batch =
        batchDimensions(indices, numbers.getIndexVectorDim(),
                        std::ssize(numbers.getScatterDimsToOperandDims()));
    unifyPairs(indices, batch, updates,
               otherDimensions(updates.size(), windows), "indices and updates");
    for (auto [window, i] : llvm::zip(windows, spannedDimensions(typed)))
      requireInside(updates[window], input[i], i);
    unifyOperands(count + 1, count);
    return unifyOperands(0, count);
  }

  Shape rule(ReduceOp typed) {
    const Shape &input = unifyOperands(0, typed.getInputs().size());
    return pick(input, otherDimensions(input.size(), typed.getDimensions()));
  }

  Shape rule(DotGeneralOp typed) {
    DotDimensionNumbersAttr numbers = typed.getDotDimensionNumbers();
    Shape &lhs = operands[0], &rhs = operands[1];
    ArrayRef<int64_t> lhsBatch = numbers.getLhsBatchingDimensions();
    ArrayRef<int64_t> rhsBatch = numbers.getRhsBatchingDimensions();
    ArrayRef<int64_t> lhsSum = numbers.getLhsContractingDimensions();
    ArrayRef<int64_t> rhsSum = numbers.getRhsContractingDimensions();
    unifyPairs(lhs, lhsBatch, rhs, rhsBatch, "batching dimensions");
    unifyPairs(lhs, lhsSum, rhs, rhsSum, "contracting dimensions");

    Shape shape = pick(lhs, lhsBatch);
    shape.append(pick(lhs, otherDimensions(lhs.size(), lhsBatch, lhsSum)));
    shape.append(pick(rhs, otherDimensions(rhs.size(), rhsBatch, rhsSum)));
    return shape;
  }

  Shape rule(FftOp typed) {
    Shape signal = operands[0];
    signal.truncate(signal.size() - typed.getFftLength().size());
    llvm::append_range(signal, typed.getFftLength());
    Shape spectrum = signal;
    FftType kind = typed.getFftType();
    if ((kind == FftType::RFFT || kind == FftType::IRFFT) && signal.back() != 0)
      spectrum.back() = floorDiv(signal.back(), 2) + 1;
    bool givesSignal = kind == FftType::IRFFT;
    unifyShapes({givesSignal ? &spectrum : &signal, &operands[0]});
    return givesSignal ? signal : spectrum;
  }
};
} // namespace

Expected<Shapes> inferShapes(Operation *op, MutableArrayRef<Shape> operands,
                             const KnownValues &known,
                             Requirements &requirements) {
  RuleContext context(op, operands, known, requirements);
  if (isCompound(op))
    return inferCompoundShapes(context);
  if (isCollective(op) || isa<ShardOp, UnshardOp>(op))
    return inferCollectiveShapes(context);

  // All results of any other op have one shape.
  auto inferOne = [&]() -> Expected<Shape> {
    if (isa<chlo::ChloDialect>(op->getDialect()) &&
        !op->hasTrait<Elementwise>())
      return inferChloShape(context);
    if (isa<ConvolutionOp, CustomCallOp, DynamicConvOp, ReduceWindowOp,
            SelectAndScatterOp>(op))
      return inferWindowShape(context);
    return CoreRules(context).infer();
  };
  Expected<Shape> shape = inferOne();
  if (!shape)
    return shape.takeError();
  return Shapes(op->getNumResults(), *shape);
}

} // namespace plait::stablehlo
