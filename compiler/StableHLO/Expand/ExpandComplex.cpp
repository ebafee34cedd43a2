#include "StableHLO/Builders/Expansion.h"
#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Expand/ComplexMath.h"
#include "StableHLO/Expand/Passes.h"
#include "Support/Dataflow.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDCOMPLEXPASS
#include "StableHLO/Expand/Passes.h.inc"

static bool isComplex(Value value) {
  return isa<ComplexType>(getElementTypeOrSelf(value));
}

static Type partOf(Value value) {
  Type element = getElementTypeOrSelf(value);
  auto complex = dyn_cast<ComplexType>(element);
  return complex ? complex.getElementType() : element;
}

static RankedTensorType partType(Value value) {
  return getTensorType(shapeOf(value), partOf(value));
}

static Shape withLast(Shape shape, int64_t size) {
  shape.push_back(size);
  return shape;
}

/// The real type with the bytes of a complex value.
static RankedTensorType pairsType(Value value) {
  return getTensorType(withLast(shapeOf(value), 2), partOf(value));
}

/// Whether each part of the op's results comes from that part of its operands
/// alone. For a reduction or a scatter, its body decides.
static bool treatsPartsAlike(Operation *op) {
  if (isa<ReduceOp, ReduceWindowOp, ScatterOp>(op))
    return llvm::all_of(op->getResults(), isComplex) &&
           llvm::all_of(op->getRegion(0).front(), [](Operation &inner) {
             return isa<AddOp, SubtractOp, NegOp, ReturnOp>(inner);
           });
  return isa<AddOp, SubtractOp, NegOp, SelectOp, BroadcastInDimOp, ReshapeOp,
             TransposeOp, ReverseOp, SliceOp, DynamicSliceOp,
             DynamicUpdateSliceOp, PadOp, ConcatenateOp, GatherOp>(op);
}

/// A short contraction, such as a quantum gate's, is cheaper as one sum of
/// products than as four real contractions.
static Tensors expandIfShort(ImplicitLocOpBuilder &b, DotGeneralOp op) {
  constexpr int64_t kShort = 4;
  DotDimensionNumbersAttr roles = op.getDotDimensionNumbers();
  Shape domain = shapeOf(op);
  int64_t rank = std::ssize(domain);
  for (int64_t dimension : roles.getLhsContractingDimensions())
    domain.push_back(shapeOf(op.getLhs())[dimension]);
  std::optional<int64_t> length =
      product(ArrayRef(domain).drop_front(rank)).constant();
  if (!isComplex(op.getLhs()) || !isComplex(op) || !length || *length > kShort)
    return {};

  int64_t nextFree = std::ssize(roles.getLhsBatchingDimensions());
  auto spread = [&](Value operand, ArrayRef<int64_t> batching,
                    ArrayRef<int64_t> contracting) {
    SmallVector<int64_t> places(shapeOf(operand).size(), -1);
    for (auto [place, dimension] : llvm::enumerate(batching))
      places[dimension] = static_cast<int64_t>(place);
    for (auto [place, dimension] : llvm::enumerate(contracting))
      places[dimension] = rank + static_cast<int64_t>(place);
    for (int64_t &place : places)
      if (place < 0)
        place = nextFree++;
    return Tensor(b, operand)
        .convert(getElementTypeOrSelf(op))
        .broadcast(domain, places);
  };
  Tensor lhs = spread(op.getLhs(), roles.getLhsBatchingDimensions(),
                      roles.getLhsContractingDimensions());
  Tensor rhs = spread(op.getRhs(), roles.getRhsBatchingDimensions(),
                      roles.getRhsContractingDimensions());
  auto summed = llvm::to_vector(llvm::seq<int64_t>(rank, std::ssize(domain)));
  return {(lhs * rhs).sum(summed)};
}

namespace {
/// Visits ops in order, and leaves those that it has replaced unused.
class Splitter {
public:
  explicit Splitter(MLIRContext *context)
      : b(UnknownLoc::get(context), context) {}

  LogicalResult visit(Block &block);
  void eraseReplaced();

private:
  LogicalResult visit(Operation *op);
  LogicalResult visitRegions(Operation *op);
  LogicalResult splitArithmetic(Operation *op);
  void splitConstant(ConstantOp op);
  void splitProduct(Operation *op);
  void repeatForEachPart(Operation *op);
  Operation *carryBothParts(Operation *op);
  void splitArguments(Block &block, unsigned groupSize);
  void keepWhole(Operation *op);

  Complex partsOf(Value value);
  Complex unpack(Value pairs, const Shape &shape);
  void define(Value value, Complex z) { parts.try_emplace(value, z); }
  /// Takes the real part where `result` is not complex.
  void replace(Value result, Complex z);

  ImplicitLocOpBuilder b;
  DenseMap<Value, Complex> parts;
  /// The complex values that go on existing: arguments, and library results.
  DenseSet<Value> whole;
  SmallVector<Operation *> replacedOps;
  SmallVector<BlockArgument> replacedArguments;
};
} // namespace

Complex Splitter::unpack(Value pairs, const Shape &shape) {
  auto part = [&](int64_t which) {
    return Tensor(b, pairs).slice(std::ssize(shape), which, 1).reshape(shape);
  };
  return {part(0), part(1)};
}

Complex Splitter::partsOf(Value value) {
  if (!isComplex(value))
    return {Tensor(b, value), Tensor(b, value).constant(0)};
  if (!parts.contains(value)) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointAfterValue(value);
    whole.insert(value);
    define(value, unpack(ReinterpretOp::create(b, pairsType(value), value),
                         shapeOf(value)));
  }
  return parts.at(value);
}

void Splitter::replace(Value result, Complex z) {
  if (isComplex(result))
    define(result, z);
  else
    result.replaceAllUsesWith(z.re);
}

void Splitter::keepWhole(Operation *op) {
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    if (!parts.contains(value) || whole.contains(value))
      continue;
    auto [re, im] = parts.at(value);
    Shape column = withLast(shapeOf(value), 1);
    Tensor pairs = Tensor::concatenate({re.reshape(column), im.reshape(column)},
                                       std::ssize(column) - 1);
    operand.set(ReinterpretOp::create(b, value.getType(), pairs));
  }
}

void Splitter::splitConstant(ConstantOp op) {
  auto constant = [&](Attribute value) {
    return Tensor(b, ConstantOp::create(b, value));
  };
  Shape shape = shapeOf(op);
  // The bytes are not copied: slices of a constant are taken when preparing.
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue()))
    return define(op, unpack(constant(DenseResourceElementsAttr::get(
                                 pairsType(op), resource.getRawHandle())),
                             shape));
  auto dense = cast<DenseElementsAttr>(op.getValue());
  if (!dense.isSplat())
    return define(op, unpack(constant(DenseElementsAttr::getFromRawBuffer(
                                 pairsType(op), dense.getRawData())),
                             shape));
  auto splat = [&](ArrayRef<char> bytes) {
    return constant(DenseElementsAttr::getFromRawBuffer(
                        getTensorType({}, partOf(op)), bytes))
        .broadcast(shape, {});
  };
  ArrayRef<char> bytes = dense.getRawData();
  define(op, {splat(bytes.take_front(bytes.size() / 2)),
              splat(bytes.take_back(bytes.size() / 2))});
}

void Splitter::splitProduct(Operation *op) {
  Value result = op->getResult(0);
  auto product = [&](Value x, Value y) {
    Operation *copy = b.clone(*op);
    copy->setOperands({x, y});
    copy->getResult(0).setType(partType(result));
    return Tensor(b, copy->getResult(0));
  };
  Complex x = partsOf(op->getOperand(0)), y = partsOf(op->getOperand(1));
  Tensor re = product(x.re, y.re);
  if (!isComplex(op->getOperand(0)))
    return replace(result, {re, re.constant(0)});
  replace(result, {re - product(x.im, y.im),
                   product(x.re, y.im) + product(x.im, y.re)});
}

void Splitter::repeatForEachPart(Operation *op) {
  auto repeat = [&](Tensor Complex::*part) {
    IRMapping mapping;
    op->walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        if (isComplex(operand) &&
            !op->isAncestor(operand.getParentBlock()->getParentOp()))
          mapping.map(operand, Value(partsOf(operand).*part));
    });
    Operation *copy = b.clone(*op, mapping);
    copy->walk([](Operation *inner) {
      for (Value value : valuesDefinedBy(inner))
        value.setType(partType(value));
    });
    return copy->getResults();
  };
  ResultRange res = repeat(&Complex::re), ims = repeat(&Complex::im);
  for (auto [result, re, im] : llvm::zip(op->getResults(), res, ims))
    define(result, {Tensor(b, re), Tensor(b, im)});
}

/// The imaginary parts of a group of arguments follow its real parts.
void Splitter::splitArguments(Block &block, unsigned groupSize) {
  SmallVector<BlockArgument> old(block.getArguments());
  for (size_t first = 0; first < old.size(); first += groupSize) {
    ArrayRef<BlockArgument> group = ArrayRef(old).slice(first, groupSize);
    if (!isComplex(group.front()))
      continue;
    auto insert = [&] {
      return llvm::map_to_vector(group, [&](BlockArgument argument) {
        return Tensor(b, block.insertArgument(group.front().getArgNumber(),
                                              partType(argument),
                                              argument.getLoc()));
      });
    };
    SmallVector<Tensor> res = insert(), ims = insert();
    for (auto [argument, re, im] : llvm::zip(group, res, ims))
      define(argument, {re, im});
    llvm::append_range(replacedArguments, group);
  }
}

/// For an op that takes and gives any number of values.
Operation *Splitter::carryBothParts(Operation *op) {
  SmallVector<Value> operands;
  for (Value operand : op->getOperands()) {
    if (isComplex(operand))
      operands.append({partsOf(operand).re, partsOf(operand).im});
    else
      operands.push_back(operand);
  }
  SmallVector<Type> types;
  for (Value result : op->getResults())
    types.append(isComplex(result) ? 2 : 1, partType(result));
  Operation *wide = b.insert(Operation::create(
      op->getLoc(), op->getName(), types, operands, op->getRawDictionaryAttrs(),
      op->getPropertiesStorage(), {}, op->getNumRegions()));

  for (auto [from, to] : llvm::zip(op->getRegions(), wide->getRegions())) {
    to.takeBody(from);
    // A comparator takes two elements of each input in turn.
    splitArguments(to.front(), isa<SortOp>(op) ? 2 : 1);
  }
  unsigned next = 0;
  for (Value result : op->getResults()) {
    Tensor re(b, wide->getResult(next++));
    replace(result,
            {re, isComplex(result) ? Tensor(b, wide->getResult(next++)) : re});
  }
  return wide;
}

/// What an elementwise op gives. A real result is the real part.
static std::optional<Complex> formulaOf(Operation *op,
                                        ArrayRef<Complex> operands) {
  Complex z = operands.front(), w = operands.back();
  auto real = [](Tensor x) { return Complex{x, x}; };
  auto unary = [&](Complex (*function)(Complex)) {
    return computeInF64(function, z);
  };
  auto binary = [&](Complex (*function)(Complex, Complex)) {
    return computeInF64(function, z, w);
  };
  constexpr auto kLarger = ComparisonDirection::GE;
  constexpr auto kSmaller = ComparisonDirection::LE;

  return TypeSwitch<Operation *, std::optional<Complex>>(op)
      .Case([&](AbsOp) { return real(abs(z)); })
      .Case([&](Atan2Op) { return binary(atan2); })
      .Case([&](CbrtOp) { return unary(cbrt); })
      .Case([&](ClampOp) {
        return extreme(kSmaller, extreme(kLarger, operands[1], z), w);
      })
      .Case([&](CompareOp test) {
        return real(compare(test.getComparisonDirection(), z, w));
      })
      .Case([&](ComplexOp) { return Complex{z.re, w.re}; })
      .Case([&](ConvertOp) { return z.convert(partOf(op->getResult(0))); })
      .Case([&](CosineOp) { return unary(cos); })
      .Case([&](DivOp) { return z / w; })
      .Case([&](Exp2Op) { return unary(exp2); })
      .Case([&](ExpOp) { return unary(exp); })
      .Case([&](Expm1Op) { return unary(expm1); })
      .Case([&](ImagOp) { return real(z.im); })
      .Case([&](Log1pOp) { return unary(log1p); })
      .Case([&](Log2Op) { return unary(log2); })
      .Case([&](LogOp) { return unary(log); })
      .Case([&](LogisticOp) { return unary(logistic); })
      .Case([&](MaxOp) { return extreme(kLarger, z, w); })
      .Case([&](MinOp) { return extreme(kSmaller, z, w); })
      .Case([&](MulOp) { return z * w; })
      .Case([&](PowOp) { return binary(pow); })
      .Case([&](RealOp) { return z; })
      .Case([&](RsqrtOp) { return unary(rsqrt); })
      .Case([&](SignOp) { return sign(z); })
      .Case([&](SineOp) { return unary(sin); })
      .Case([&](SqrtOp) { return unary(sqrt); })
      .Case([&](TanOp) { return unary(tan); })
      .Case([&](TanhOp) { return unary(tanh); })
      .Default(std::nullopt);
}

LogicalResult Splitter::splitArithmetic(Operation *op) {
  Value result = op->getResult(0);
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    auto [re, im] = partsOf(operand);
    if (!re.shape().empty())
      return Complex{re, im};
    return Complex{re.broadcast(shapeOf(result), {}),
                   im.broadcast(shapeOf(result), {})};
  });
  std::optional<Complex> value = formulaOf(op, operands);
  if (!value)
    return emitError(op->getLoc()) << "the specification does not define "
                                   << op->getName() << " for complex numbers";
  replace(result, *value);
  return success();
}

LogicalResult Splitter::visitRegions(Operation *op) {
  return failure(llvm::any_of(op->getRegions(), [&](Region &region) {
    return failed(visit(region.front()));
  }));
}

LogicalResult Splitter::visit(Operation *op) {
  if (llvm::none_of(op->getOperands(), isComplex) &&
      llvm::none_of(op->getResults(), isComplex) && !isa<RealOp, ImagOp>(op))
    return visitRegions(op);

  b.setLoc(op->getLoc());
  b.setInsertionPoint(op);
  Operation *wide = nullptr;
  if (treatsPartsAlike(op)) {
    repeatForEachPart(op);
  } else if (op->getNumRegions() > 0 || isa<ReturnOp>(op)) {
    wide = carryBothParts(op);
  } else if (auto constant = dyn_cast<ConstantOp>(op)) {
    splitConstant(constant);
  } else if (auto iota = dyn_cast<IotaOp>(op)) {
    define(iota, partsOf(Tensor::iota(b, shapeOf(iota), partOf(iota),
                                      iota.getIotaDimensionAttr().getInt())));
  } else if (isa<DotGeneralOp, ConvolutionOp>(op)) {
    splitProduct(op);
  } else if (!op->hasTrait<Elementwise>()) {
    keepWhole(op);
    return success();
  } else if (failed(splitArithmetic(op))) {
    return failure();
  }
  replacedOps.push_back(op);
  return wide ? visitRegions(wide) : success();
}

LogicalResult Splitter::visit(Block &block) {
  auto ops = llvm::to_vector(llvm::make_pointer_range(block));
  return failure(
      llvm::any_of(ops, [&](Operation *op) { return failed(visit(op)); }));
}

void Splitter::eraseReplaced() {
  for (Operation *op : llvm::reverse(replacedOps))
    op->erase();
  for (BlockArgument argument : replacedArguments)
    argument.getOwner()->eraseArgument(argument.getArgNumber());
}

namespace {
struct ExpandComplexPass : impl::ExpandComplexPassBase<ExpandComplexPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      expandEach<DotGeneralOp>(function, expandIfShort);
      Splitter splitter(&getContext());
      if (failed(splitter.visit(function.front())))
        return signalPassFailure();
      splitter.eraseReplaced();
      // A formula gives both parts, where the program may use one.
      eraseDeadOps(function.getBody());
    }
  }
};
} // namespace

} // namespace plait::stablehlo
