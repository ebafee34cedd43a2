#include "StableHLO/Shapes/ShapeRules.h"

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/CHLO/Chlo.h"
#include "StableHLO/Shapes/CompoundShapes.h"
#include "StableHLO/Shapes/Dimensions.h"
#include "StableHLO/Shapes/IntegerArithmetic.h"
#include "StableHLO/Shapes/Windows.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using llvm::createStringError;
using llvm::Expected;

namespace plait::stablehlo {

Expected<Shape> statedShapeOf(OpResult result) {
  auto type = cast<ShapedType>(result.getType());
  if (!type.hasStaticShape())
    return createStringError(result.getOwner()->getName().getStringRef() +
                             " needs a result type with a static shape");
  return Shape(type.getShape());
}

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
/// For the ops whose results all have one shape.
class Rules {
public:
  Rules(Operation *op, MutableArrayRef<Shape> operands,
        const KnownValues &known, Requirements &requirements)
      : op(op), operands(operands), known(known), require(requirements),
        ranges(requirements.getRanges()),
        declared(cast<RankedTensorType>(op->getResult(0).getType())) {}

  Expected<Shape> infer() {
    if (op->hasTrait<Elementwise>())
      return elementwise();
    if (isa<chlo::ChloDialect>(op->getDialect()))
      return inferChloShape(op, operands, require);
    return TypeSwitch<Operation *, Expected<Shape>>(op)
        .Case<ConstantOp, SizeOp, GetDimensionSizeOp, IotaOp, PartitionIdOp,
              ReceiveOp, ReplicaIdOp>([&](auto) { return statedShape(); })
        .Case([&](DynamicIotaOp) { return shapeIn(0); })
        .Case([&](SetDimensionSizeOp typed) { return rule(typed); })
        .Case([&](RngOp) { return shapeIn(2); })
        .Case<MapOp, SortOp>(
            [&](auto) { return unifyOperands(0, operands.size()); })
        .Case([&](SelectAndScatterOp typed) { return rule(typed); })
        .Case([&](ReverseOp) { return operands[0]; })
        .Case([&](FftOp typed) { return rule(typed); })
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
              GatherOp, DynamicGatherOp, ScatterOp, ReduceOp, ReduceWindowOp,
              DotGeneralOp, ConvolutionOp, DynamicConvOp, CustomCallOp>(
            [&](auto typed) { return rule(typed); })
        .Default([&](Operation *) {
          return createStringError(op->getName().getStringRef() +
                                   " is not supported yet");
        });
  }

private:
  llvm::Error dependsOnData() const {
    return createStringError(
        "the sizes of " + op->getName().getStringRef() +
        " must come in a tensor of fixed shape, with one for each dimension");
  }

  Expected<Shape> statedShape() const {
    return statedShapeOf(op->getResult(0));
  }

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

  Shape nonNegative(Shape shape) {
    for (const Size &size : shape)
      require.atMost(op, 0, size, "sizes that are not negative");
    return shape;
  }

  /// Makes the shapes identical, apart from dimension `except`.
  void unifyShapes(ArrayRef<Shape *> shapes, int64_t except = -1) {
    for (int64_t i : otherDimensions(shapes.front()->size(), except))
      require.unify(op,
                    llvm::map_to_vector(
                        shapes, [&](Shape *shape) { return &(*shape)[i]; }),
                    "equal sizes in dimension " + Twine(i));
  }
  const Shape &unifyOperands(size_t first, size_t count, int64_t except = -1) {
    unifyShapes(
        llvm::to_vector(llvm::make_pointer_range(operands.slice(first, count))),
        except);
    return operands[first];
  }
  void unifyPairs(Shape &a, ArrayRef<int64_t> inA, Shape &b,
                  ArrayRef<int64_t> inB, StringRef what) {
    for (auto [i, j] : llvm::zip(inA, inB))
      require.unify(op, {&a[i], &b[j]}, "equal sizes in its " + what);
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

  Shape countWindows(const SymbolicWindow &window) {
    nonNegative(window.padding.interior);
    return window.countIn(window.padding.applyTo(operands[0], ranges), ranges);
  }

  Shape rule(ReduceWindowOp typed) {
    unifyOperands(0, typed.getInputs().size());
    return countWindows(windowOf(typed));
  }

  Shape rule(SelectAndScatterOp typed) {
    for (auto [source, windows] :
         llvm::zip(operands[1], countWindows(windowOf(typed)))) {
      require.equal(op, source, windows, "one source element for each window");
      source = windows;
    }
    return operands[0];
  }

  Expected<Shape> rule(CustomCallOp call) {
    unsigned count = countWindowInputs(call);
    auto hasResultRank = [&](const Shape &input) {
      return std::ssize(input) == declared.getRank();
    };
    if (count == 0 || !llvm::all_of(operands.take_front(count), hasResultRank))
      return createStringError("the custom call '" + call.getCallTargetName() +
                               "' is unknown; if you have a handler for it, "
                               "name it in the option custom-call");
    std::optional<SymbolicWindow> window = windowOf(call, known);
    if (!window)
      return dependsOnData();
    for (const Size &size :
         llvm::concat<Size>(window->sizes, window->strides, window->dilations))
      require.atMost(op, 1, size, "positive windows, strides and dilations");
    SmallVector<Type> scalars = scalarTypesOf(call.getResults());
    SmallVector<Type> pairs = scalars;
    pairs.append(scalars);
    if (scalarTypesOf(call.getOperands().take_front(count)) != scalars ||
        call.getOperands().slice(count, count).getTypes() != TypeRange(scalars))
      return createStringError("the custom call '" + call.getCallTargetName() +
                               "' needs inputs and rank-0 initial values of "
                               "its results' element types");
    if (llvm::Error error = checkCalledBody(call, pairs, scalars))
      return error;
    unifyOperands(0, count);
    return countWindows(*window);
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

  Size divideIntoGroups(const Size &size, int64_t groups, StringRef what) {
    Size perGroup = divide(size, groups, ranges);
    require.equal(op, size, perGroup * groups, "whole groups of " + what);
    return perGroup;
  }

  template <typename Op>
  Shape convolve(Op typed, const SymbolicWindow &window) {
    ConvDimensionNumbersAttr layouts = typed.getDimensionNumbers();
    Shape &input = operands[0], &kernel = operands[1];
    auto featureGroups = static_cast<int64_t>(typed.getFeatureGroupCount());
    auto batchGroups = static_cast<int64_t>(typed.getBatchGroupCount());
    Size &features = input[layouts.getInputFeatureDimension()];
    Size expected =
        kernel[layouts.getKernelInputFeatureDimension()] * featureGroups;
    require.unify(op, {&expected, &features},
                  "as many input features as its kernel has");
    const Size &outputs = kernel[layouts.getKernelOutputFeatureDimension()];
    divideIntoGroups(outputs, featureGroups, "output features");
    divideIntoGroups(outputs, batchGroups, "output features");

    Shape shape(input.size()), counts = countWindows(window);
    shape[layouts.getOutputFeatureDimension()] = outputs;
    shape[layouts.getOutputBatchDimension()] = divideIntoGroups(
        input[layouts.getInputBatchDimension()], batchGroups, "batch entries");
    for (auto [to, from] : llvm::zip(layouts.getOutputSpatialDimensions(),
                                     layouts.getInputSpatialDimensions()))
      shape[to] = counts[from];
    return shape;
  }

  Shape rule(ConvolutionOp typed) {
    return convolve(typed, windowOf(typed, operands[1]));
  }

  Expected<Shape> rule(DynamicConvOp typed) {
    std::optional<SymbolicWindow> window = windowOf(typed, operands[1], known);
    if (!window)
      return dependsOnData();
    return convolve(typed, *window);
  }

  Operation *op;
  MutableArrayRef<Shape> operands;
  const KnownValues &known;
  Requirements &require;
  const Ranges &ranges;
  RankedTensorType declared;
};
} // namespace

Expected<SmallVector<Shape>> inferShapes(Operation *op,
                                         MutableArrayRef<Shape> operands,
                                         const KnownValues &known,
                                         Requirements &requirements) {
  if (isCompound(op))
    return inferCompoundShapes(op, operands, known, requirements);
  if (auto shapes = inferCollectiveShapes(op, operands, requirements))
    return *shapes;
  Expected<Shape> shape = Rules(op, operands, known, requirements).infer();
  if (!shape)
    return shape.takeError();
  return SmallVector<Shape>(op->getNumResults(), *shape);
}

} // namespace plait::stablehlo
