#include "Backends/TensorRT/IR/LayerRules.h"

#include "StableHLO/Builders/Dimensions.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace plait::tensorrt {

bool isUnknown(const Size &size) {
  return llvm::any_of(size.symbols(),
                      [](StringRef name) { return name.starts_with('?'); });
}

Shape gatheredShape(ArrayRef<Size> data, size_t axis, ArrayRef<Size> indices) {
  return llvm::to_vector_of<Size, 4>(llvm::concat<const Size>(
      data.take_front(axis), indices, data.drop_front(axis + 1)));
}

namespace {

/// Each layer has a `visit`, which checks it and gives its results' shapes.
class Rules {
public:
  Rules(Operation *op, Knowledge &knowledge) : op(op), knowledge(knowledge) {}
  FailureOr<SmallVector<Shape>> run();

private:
  /// Returns `holds`. Only the first problem is reported.
  template <typename... Values>
  bool check(bool holds, const char *problem, Values &&...values) {
    if (!holds && !std::exchange(hasFailed, true))
      op->emitOpError(
          llvm::formatv(problem, std::forward<Values>(values)...).str());
    return holds;
  }
  bool checkAxis(int64_t axis, size_t rank) {
    return check(axis >= 0 && std::cmp_less(axis, rank),
                 "has the axis {0}, but the rank is {1}", axis, rank);
  }
  bool checkCount(StringRef what, size_t count, size_t wanted) {
    return check(count == wanted, "needs {0} for {1}, but has {2}", wanted,
                 what, count);
  }

  /// A size that agrees with any other.
  Size unknown() { return Size::symbol("?" + std::to_string(unknowns++)); }
  Shape shape(Value tensor);
  /// The elements of a shape tensor.
  Shape values(Value tensor);
  void requireAtMost(const Size &a, const Size &b);
  /// Requires the two to be equal, and gives the one that says more.
  Size unify(const Size &a, const Size &b);
  Shape unify(ArrayRef<Size> a, ArrayRef<Size> b);
  Shape repeat(ArrayRef<Size> a, ArrayRef<Size> b);
  /// The shape that an operand holds, or without one the result's.
  Shape given(Value optionalShape) {
    return optionalShape ? values(optionalShape) : shape(op->getResult(0));
  }
  /// The image, with the number of the window's places in each spatial
  /// dimension.
  Shape slide(Shape image, ArrayRef<Size> window, ArrayRef<int64_t> strides,
              ArrayRef<int64_t> before, ArrayRef<int64_t> after,
              ArrayRef<int64_t> dilations);
  void unifyWithResults(ValueRange tensors);
  void give(Shape result) { results.push_back(std::move(result)); }

  void visit(ShapeOp op) { give({std::ssize(shape(op.getInput()))}); }
  void visit(IotaOp op) { give(given(op.getShape())); }
  void visit(UnaryOp op);
  void visit(ElementWiseOp op);
  void visit(SelectOp op);
  void visitQuantization(std::optional<uint32_t> axis);
  void visit(QuantizeOp op) { visitQuantization(op.getAxis()); }
  void visit(DequantizeOp op) { visitQuantization(op.getAxis()); }
  void visit(MatrixMultiplyOp op);
  void visit(ConvolutionOp op);
  void visit(PoolingOp op);
  void visit(ReduceOp op);
  void visit(NormalizationOp op);
  void visit(TopKOp op);
  void visit(TransposeOp op);
  void visit(ReshapeOp op);
  void visit(BroadcastOp op);
  void visit(SliceOp op);
  void visit(PadOp op);
  void visit(ConcatenationOp op);
  void visit(GatherOp op);
  void visit(GatherElementsOp op);
  void visit(ScatterNDOp op);
  void visit(OpaquePluginOp op);
  void visit(IfOp op);
  void visit(WhileOp op);

  Operation *op;
  Knowledge &knowledge;
  SmallVector<Shape> results;
  int unknowns = 0;
  bool hasFailed = false;
};

Shape Rules::shape(Value tensor) {
  if (hasSizes(tensor.getType()))
    return shapeOf(tensor);
  return llvm::map_to_vector<4>(
      cast<ShapedType>(tensor.getType()).getShape(), [&](int64_t size) {
        return ShapedType::isDynamic(size) ? unknown() : Size(size);
      });
}

Shape Rules::values(Value tensor) {
  if (std::optional<Shape> known = knowledge.valuesOf(tensor))
    return *known;
  auto type = cast<ShapedType>(tensor.getType());
  Shape all;
  if (check(type.hasStaticShape() &&
                std::cmp_less_equal(type.getNumElements(), kMaxRank),
            "needs a shape tensor of at most {0} elements, not {1}", kMaxRank,
            type))
    for ([[maybe_unused]] int64_t i : llvm::seq(type.getNumElements()))
      all.push_back(unknown());
  return all;
}

void Rules::requireAtMost(const Size &a, const Size &b) {
  if (std::optional<int64_t> margin = (b - a).constant())
    check(*margin >= 0, "needs {0} to be at most {1}", a.str(), b.str());
  else if (!isUnknown(b - a))
    knowledge.require(b - a, "needs {0} to be at most {1}", {a, b});
}

Size Rules::unify(const Size &a, const Size &b) {
  if (isUnknown(a) || isUnknown(b))
    return isUnknown(a) ? b : a;
  if ((a - b).constant())
    check(a == b, "needs the sizes {0} and {1} to be equal", a.str(), b.str());
  else
    for (const Size &margin : {a - b, b - a})
      knowledge.require(margin, "needs the sizes {0} and {1} to be equal",
                        {a, b});
  return b.constant() ? b : a;
}

Shape Rules::unify(ArrayRef<Size> a, ArrayRef<Size> b) {
  Shape both(a);
  if (check(a.size() == b.size(), "needs the ranks {0} and {1} to be equal",
            a.size(), b.size()))
    for (auto [size, other] : llvm::zip(both, b))
      size = unify(size, other);
  return both;
}

/// As `unify`, but a 1 stands for any size.
Shape Rules::repeat(ArrayRef<Size> a, ArrayRef<Size> b) {
  Shape first(a), second(b);
  for (auto [x, y] : llvm::zip(first, second))
    if (x == 1 || y == 1)
      x = y = x * y;
  return unify(first, second);
}

void Rules::visit(UnaryOp op) {
  using enum UnaryOperation;
  UnaryOperation kind = op.getUnaryOperation();
  Type element = op.getType().getElementType();
  bool takesIntegers = llvm::is_contained({kABS, kNEG, kSIGN}, kind);
  check(kind == kNOT    ? element.isInteger(1)
        : takesIntegers ? !element.isInteger(1)
                        : element.isFloat(),
        "cannot apply {0} to {1}", stringifyEnum(kind), element);
  give(shape(op.getInput()));
}

void Rules::visit(ElementWiseOp op) {
  using enum ElementWiseOperation;
  ElementWiseOperation kind = op.getOperationKind();
  Type element = op.getInput1().getType().getElementType();
  bool isLogic = llvm::is_contained({kAND, kOR, kXOR}, kind);
  check(element.isInteger(1) == isLogic && (kind != kPOW || element.isFloat()),
        "cannot apply {0} to {1}", stringifyEnum(kind), element);
  Type wanted =
      isComparison(kind) ? IntegerType::get(op.getContext(), 1) : element;
  check(op.getType().getElementType() == wanted, "must give {0}", wanted);
  give(repeat(shape(op.getInput1()), shape(op.getInput2())));
}

void Rules::visit(SelectOp op) {
  give(repeat(shape(op.getCondition()),
              repeat(shape(op.getThenInput()), shape(op.getElseInput()))));
}

void Rules::visitQuantization(std::optional<uint32_t> axis) {
  Shape input = shape(op->getOperand(0));
  if (axis && !checkAxis(*axis, input.size()))
    return;
  unify(shape(op->getOperand(1)), axis ? Shape{input[*axis]} : Shape());
  give(input);
}

void Rules::visit(MatrixMultiplyOp op) {
  Shape a = shape(op.getInput0()), b = shape(op.getInput1());
  if (!check(a.size() >= 2 && b.size() >= 2, "needs ranks of 2 or more"))
    return;
  if (op.getOp0() == MatrixOperation::kTRANSPOSE)
    std::swap(a.back(), a.end()[-2]);
  if (op.getOp1() == MatrixOperation::kTRANSPOSE)
    std::swap(b.back(), b.end()[-2]);
  unify(a.back(), b.end()[-2]);
  Shape result = repeat(ArrayRef(a).drop_back(2), ArrayRef(b).drop_back(2));
  result.append({a.end()[-2], b.back()});
  give(result);
}

Shape Rules::slide(Shape image, ArrayRef<Size> window,
                   ArrayRef<int64_t> strides, ArrayRef<int64_t> before,
                   ArrayRef<int64_t> after, ArrayRef<int64_t> dilations) {
  size_t count = window.size();
  if (!checkCount("the rank", image.size(), count + 2) ||
      !checkCount("the strides", strides.size(), count) ||
      !checkCount("the padding before", before.size(), count) ||
      !checkCount("the padding after", after.size(), count) ||
      !checkCount("the dilations", dilations.size(), count))
    return image;
  for (size_t d : llvm::seq(count)) {
    if (!check(std::min(strides[d], dilations[d]) > 0 &&
                   std::min(before[d], after[d]) >= 0,
               "needs positive strides and dilations, and no negative padding"))
      break;
    Size padded = image[d + 2] + before[d] + after[d];
    Size reach = (window[d] - 1) * dilations[d] + 1;
    requireAtMost(1, window[d]);
    requireAtMost(reach, padded);
    image[d + 2] = floorDiv(padded - reach, strides[d]) + 1;
  }
  return image;
}

void Rules::visit(ConvolutionOp op) {
  Shape input = shape(op.getInput()), kernel = shape(op.getKernel());
  if (!check(kernel.size() >= 3 && kernel.size() <= 5,
             "needs a kernel of rank 3 to 5, not {0}", kernel.size()) ||
      !check(op.getNumGroups() > 0, "needs at least one group"))
    return;
  SmallVector<int64_t> ones(kernel.size() - 2, 1);
  Shape result = slide(input, ArrayRef(kernel).drop_front(2), op.getStride(),
                       op.getPrePadding(), op.getPostPadding(),
                       op.getDilation().value_or(ones));
  if (hasFailed)
    return;
  unify(input[1], kernel[1] * op.getNumGroups());
  if (Value bias = op.getBias()) {
    unify(shape(bias), Shape{kernel[0]});
    check(getElementTypeOrSelf(bias) == op.getType().getElementType(),
          "needs a bias of its result's type");
  }
  result[1] = kernel[0];
  give(result);
}

void Rules::visit(PoolingOp op) {
  size_t count = op.getWindowSize().size();
  check(count == 2 || count == 3, "needs a window of rank 2 or 3, not {0}",
        count);
  give(slide(shape(op.getInput()), Shape(op.getWindowSize()), op.getStride(),
             op.getPrePadding(), op.getPostPadding(),
             SmallVector<int64_t>(count, 1)));
}

void Rules::visit(ReduceOp op) {
  Shape result = shape(op.getInput());
  check(!op.getReduceAxes().empty(), "needs an axis");
  for (int64_t axis : op.getReduceAxes())
    if (checkAxis(axis, result.size()))
      result[axis] = 1;
  give(op.getKeepDimensions()
           ? result
           : stablehlo::pick(result, stablehlo::otherDimensions(
                                         result.size(), op.getReduceAxes())));
}

void Rules::visit(NormalizationOp op) {
  Shape input = shape(op.getInput()), weights = input;
  int64_t first = std::ssize(input) - std::ssize(op.getAxis());
  if (!check(first >= 0 && !op.getAxis().empty() &&
                 llvm::equal(op.getAxis(), llvm::seq(first, std::ssize(input))),
             "must normalize over its last dimensions"))
    return;
  std::fill_n(weights.begin(), first, 1);
  unify(shape(op.getScale()), weights);
  unify(shape(op.getBias()), weights);
  give(input);
}

void Rules::visit(TopKOp op) {
  Shape result = shape(op.getInput());
  int64_t count = op.getKAttr().getInt(), axis = op.getAxisAttr().getInt();
  if (!checkAxis(axis, result.size()) ||
      !check(count > 0 && count <= TopKOp::kMaxCount,
             "has k = {0}, outside 1..{1}", count, TopKOp::kMaxCount))
    return;
  requireAtMost(count, std::exchange(result[axis], count));
  results = {result, result};
}

void Rules::visit(TransposeOp op) {
  Shape input = shape(op.getInput());
  if (check(op.getPermutation().isPermutation() &&
                op.getPermutation().getNumDims() == input.size(),
            "needs a permutation of {0} dimensions", input.size()))
    give(stablehlo::pick(input, op.getOrder()));
}

/// One size may be left open, as `?` or as -1.
void Rules::visit(ReshapeOp op) {
  Shape result = given(op.getShape());
  Size elements = product(shape(op.getInput()));
  auto isOpen = [&](const Size &size) {
    return op.getShape() ? size == -1 : isUnknown(size);
  };
  if (llvm::count_if(result, isOpen) == 1) {
    Size &open = *llvm::find_if(result, isOpen) = 1;
    open = floorDiv(elements, product(result));
  }
  unify(elements, product(result));
  give(result);
}

void Rules::visit(BroadcastOp op) {
  Shape input = shape(op.getInput()), result = given(op.getShape());
  ArrayRef<int64_t> dimensions = op.getBroadcastDims();
  if (!checkCount("the dimensions", dimensions.size(), input.size()) ||
      !check(std::ranges::adjacent_find(dimensions, std::greater_equal()) ==
                 dimensions.end(),
             "needs its dimensions in rising order"))
    return;
  for (auto [size, d] : llvm::zip(input, dimensions))
    if (checkAxis(d, result.size()) && size != 1)
      result[d] = unify(result[d], size);
  give(result);
}

void Rules::visit(SliceOp op) {
  if (!check(!op.getStart() != !op.getStaticStartAttr() &&
                 !op.getSize() != !op.getStaticSizeAttr(),
             "needs one start and one size"))
    return;
  Shape input = shape(op.getInput());
  Shape starts = op.getStart() ? values(op.getStart()) : *op.getStaticStart();
  Shape sizes = op.getSize() ? values(op.getSize()) : *op.getStaticSize();
  if (!checkCount("the starts", starts.size(), input.size()) ||
      !checkCount("the sizes", sizes.size(), input.size()) ||
      !checkCount("the strides", op.getStride().size(), input.size()))
    return;
  for (auto [start, size, stride, length] :
       llvm::zip(starts, sizes, op.getStride(), input)) {
    check(stride != 0, "cannot have a stride of 0");
    Size reach = (size - 1) * stride;
    requireAtMost(0, size);
    requireAtMost(0, stride > 0 ? start : start + reach);
    requireAtMost((stride > 0 ? start + reach : start) + 1, length);
  }
  give(sizes);
}

void Rules::visit(PadOp op) {
  Shape result = shape(op.getInput()), before = op.getBefore(),
        after = op.getAfter();
  checkCount("the padding before", before.size(), result.size());
  checkCount("the padding after", after.size(), result.size());
  for (auto [size, low, high] : llvm::zip(result, before, after)) {
    requireAtMost(0, low);
    requireAtMost(0, high);
    size += low + high;
  }
  give(result);
}

void Rules::visit(ConcatenationOp op) {
  Shape result = shape(op.getResult());
  Size total;
  if (!checkAxis(op.getAxis(), result.size()))
    return;
  for (Value input : op.getInputs()) {
    Shape part = shape(input);
    if (part.size() == result.size())
      total += std::exchange(part[op.getAxis()], result[op.getAxis()]);
    result = unify(result, part);
  }
  result[op.getAxis()] = total;
  give(result);
}

void Rules::visit(GatherOp op) {
  Shape data = shape(op.getData());
  if (checkAxis(op.getAxisAttr().getInt(), data.size()))
    give(gatheredShape(data, op.getAxis(), shape(op.getIndices())));
}

void Rules::visit(GatherElementsOp op) {
  Shape data = shape(op.getData()), indices = shape(op.getIndices());
  if (!checkAxis(op.getAxisAttr().getInt(), data.size()) ||
      !checkCount("the rank of its indices", indices.size(), data.size()))
    return;
  for (size_t d : llvm::seq(data.size()))
    if (d != op.getAxis())
      requireAtMost(indices[d], data[d]);
  give(indices);
}

void Rules::visit(ScatterNDOp op) {
  Shape data = shape(op.getData()), updates = shape(op.getIndices());
  int64_t depth =
      updates.empty() ? 0 : updates.pop_back_val().constant().value_or(0);
  if (!check(depth > 0 && depth <= std::ssize(data),
             "needs 1 to {0} numbers in the last dimension of its indices",
             data.size()))
    return;
  updates.append(data.begin() + depth, data.end());
  unify(updates, shape(op.getUpdates()));
  give(data);
}

void Rules::visit(OpaquePluginOp op) {
  for (NamedAttribute field : op.getCreatorParams()) {
    Attribute value = field.getValue();
    auto array = dyn_cast<DenseArrayAttr>(value);
    check(isa<IntegerAttr, FloatAttr, StringAttr, DenseIntOrFPElementsAttr>(
              value) ||
              (array && array.getElementType().isIntOrFloat()),
          "has the field {0} = {1}; it must be a number, a string or an array "
          "of numbers",
          field.getName().getValue(), value);
  }
  for (Value result : op.getResults())
    give(shape(result));
}

void Rules::unifyWithResults(ValueRange tensors) {
  if (!checkCount("the values of a region", tensors.size(),
                  op->getNumResults()))
    return;
  for (auto [number, tensor] : llvm::enumerate(tensors)) {
    Value result = op->getResult(number);
    check(getElementTypeOrSelf(tensor) == getElementTypeOrSelf(result),
          "has {0} in place of its result's {1}", tensor.getType(),
          result.getType());
    if (number == results.size())
      give(shape(tensor));
    results[number] = unify(results[number], shape(tensor));
  }
}

template <typename Exit>
Exit exitOf(Region &region) {
  return region.front().empty() ? nullptr
                                : dyn_cast<Exit>(region.front().back());
}

void Rules::visit(IfOp op) {
  for (Region &branch : op->getRegions())
    if (auto exit = exitOf<YieldOp>(branch);
        check(exit && branch.getNumArguments() == 0,
              "needs branches that take nothing, and end in a yield"))
      unifyWithResults(exit.getValues());
}

void Rules::visit(WhileOp op) {
  auto test = exitOf<ConditionOp>(op.getCondRegion());
  auto exit = exitOf<YieldOp>(op.getBodyRegion());
  if (check(test && exit &&
                llvm::equal(test.getArgs(), op.getCondRegion().getArguments()),
            "needs a condition that hands on its own arguments, and a body "
            "that ends in a yield"))
    for (ValueRange carried :
         {ValueRange(op.getInputs()), ValueRange(test.getArgs()),
          ValueRange(op.getBodyRegion().getArguments()),
          ValueRange(exit.getValues())})
      unifyWithResults(carried);
}

FailureOr<SmallVector<Shape>> Rules::run() {
  TypeSwitch<Operation *>(op)
      .Case<BroadcastOp, ConcatenationOp, ConvolutionOp, DequantizeOp,
            ElementWiseOp, GatherElementsOp, GatherOp, IfOp, IotaOp,
            MatrixMultiplyOp, NormalizationOp, OpaquePluginOp, PadOp, PoolingOp,
            QuantizeOp, ReduceOp, ReshapeOp, ScatterNDOp, SelectOp, ShapeOp,
            SliceOp, TopKOp, TransposeOp, UnaryOp, WhileOp>(
          [&](auto op) { visit(op); })
      .Case([&](ConstantOp op) { give(shape(op)); })
      .Case<CumulativeSumOp, SoftmaxOp>([&](auto op) {
        give(shape(op.getInput()));
        checkAxis(op.getAxisAttr().getInt(), results[0].size());
      })
      .Case<ActivationOp, CastOp, IsNaNOp>(
          [&](auto op) { give(shape(op.getInput())); });
  for (auto [inferred, result] : llvm::zip(results, op->getResults()))
    inferred = unify(inferred, shape(result));
  if (hasFailed)
    return failure();
  return results;
}

} // namespace

FailureOr<SmallVector<Shape>> inferShapes(Operation *layer,
                                          Knowledge &knowledge) {
  return Rules(layer, knowledge).run();
}

LogicalResult verifyLayer(Operation *layer) {
  Knowledge none;
  return inferShapes(layer, none);
}

} // namespace plait::tensorrt
