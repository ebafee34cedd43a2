// Ops are told by name, and read through `Operation`, because their operands
// have changed type by the time that they are converted.

#include "StableHLO/Builders/ShapeOperands.h"
#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/IR/TensorTypes.h"
#include "StableHLO/Legalize/ConvertArithmetic.h"
#include "StableHLO/Legalize/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_CONVERTMIXEDOPSPASS
#include "StableHLO/Legalize/Passes.h.inc"

/// A scalar becomes a tensor of rank 0, `index` becomes `i64`, and the witness
/// of a constraint becomes a boolean.
static Type convertType(Type type) {
  Builder builder(type.getContext());
  if (type.isIntOrIndexOrFloat())
    type = RankedTensorType::get({}, type);
  else if (type.getAbstractType().getName() == "shape.witness")
    type = RankedTensorType::get({}, builder.getI1Type());
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getElementType().isIndex()
             ? tensor.clone(builder.getI64Type())
             : type;
}

namespace {
class Converter : ImplicitLocOpBuilder {
public:
  explicit Converter(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op), op(op) {}

  /// Null if the op, or this use of it, has no conversion.
  Value convert() {
    using Method = Value (Converter::*)();
    static const llvm::StringMap<Method> kMethods = {
        {"shape.assuming_all", &Converter::satisfied},
        {"shape.broadcast", &Converter::broadcastShapes},
        {"shape.const_shape", &Converter::constantShape},
        {"shape.const_witness", &Converter::constantWitness},
        {"shape.cstr_broadcastable", &Converter::requireBroadcastable},
        {"shape.cstr_eq", &Converter::requireEqualShapes},
        {"shape.cstr_require", &Converter::requirePredicate},
        {"shape.dim", &Converter::dimension},
        {"shape.get_extent", &Converter::extract},
        {"shape.num_elements", &Converter::countElements},
        {"shape.shape_of", &Converter::shape},
        {"shape.to_extent_tensor", &Converter::cast},
        {"tensor.cast", &Converter::cast},
        {"tensor.dim", &Converter::dimension},
        {"tensor.empty", &Converter::empty},
        {"tensor.extract", &Converter::extract},
        {"tensor.from_elements", &Converter::fromElements},
        {"tensor.rank", &Converter::rank}};
    if (op->getNumResults() != 1 ||
        !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) ||
        !isa<RankedTensorType>(op->getResult(0).getType()))
      return {};
    type = typeOf(op->getResult(0));
    if (llvm::is_contained<StringRef>({"arith", "math"},
                                      op->getName().getDialectNamespace()))
      return convertArithmetic(*this, op);
    Method method = kMethods.lookup(op->getName().getStringRef());
    return method ? (this->*method)() : Value();
  }

private:
  using Sizes = SmallVector<Value>;

  Value operand(unsigned index = 0) const { return op->getOperand(index); }

  Value toScalar(Value tensor) {
    return ReshapeOp::create(
        *this, RankedTensorType::get({}, getElementTypeOrSelf(tensor)), tensor);
  }

  Value elementAt(Value tensor, Dimensions position) {
    Shape starts(position), ones(position.size(), 1);
    Shape limits = llvm::map_to_vector<4>(
        starts, [](const Size &start) { return start + 1; });
    return toScalar(SliceOp::create(
        *this, getTensorType(ones, getElementTypeOrSelf(tensor)), tensor,
        starts, limits, ones));
  }

  /// The sizes in each operand, if all are shapes of a known rank.
  std::optional<SmallVector<Sizes>> operandShapes() {
    SmallVector<Sizes> shapes;
    for (Value list : op->getOperands()) {
      if (!typeOf(list).hasStaticShape())
        return std::nullopt;
      Sizes &sizes = shapes.emplace_back();
      for (int64_t i : llvm::seq(typeOf(list).getNumElements()))
        sizes.push_back(elementAt(list, i));
    }
    return shapes;
  }

  /// Size inference checks assertions on entry, so a witness carries nothing.
  Value satisfied() { return createInteger(*this, 1, getI1Type()); }

  Value require(ValueRange predicateAndValues, const Twine &message) {
    createSizeCall(*this, kShapeAssertion, predicateAndValues)
        ->setAttr("error_message", getStringAttr(message));
    return satisfied();
  }

  Value requirePredicate() {
    return require(operand(), op->getAttrOfType<StringAttr>("msg").getValue());
  }

  Value constantWitness() {
    return op->getAttrOfType<BoolAttr>("passing").getValue() ? satisfied()
                                                             : Value();
  }

  Value requireEqualShapes() {
    std::optional<SmallVector<Sizes>> shapes = operandShapes();
    if (!shapes)
      return {};
    for (const Sizes &sizes : *shapes) {
      if (sizes.size() != shapes->front().size())
        return {};
      for (auto [a, b] : llvm::zip(shapes->front(), sizes))
        require({CompareOp::create(*this, a, b, ComparisonDirection::EQ), a, b},
                "shape.cstr_eq needs equal sizes, but {0} differs from {1}");
    }
    return satisfied();
  }

  Value requireBroadcastable() {
    return broadcastShapes() ? satisfied() : Value();
  }

  Value broadcastShapes() {
    std::optional<SmallVector<Sizes>> shapes = operandShapes();
    if (!shapes)
      return {};
    Sizes common;
    for (Sizes &sizes : *shapes) {
      if (sizes.size() > common.size())
        std::swap(sizes, common);
      for (auto [a, b] : llvm::zip(llvm::reverse(common), llvm::reverse(sizes)))
        a = createSizeCall(*this, kBroadcastSizes, {a, b}, a.getType())
                .getResult(0);
    }
    return createList(*this, common);
  }

  Value constantShape() {
    auto sizes = op->getAttrOfType<DenseIntElementsAttr>("shape");
    return ConstantOp::create(*this, sizes.bitcast(getI64Type()));
  }

  Value shape() {
    return createList(*this, createDimensions(*this, operand()));
  }

  Value rank() { return createInteger(*this, rankOf(operand())); }

  Value dimension() {
    std::optional<SmallVector<int64_t>> index = constantsIn(operand(1));
    if (index && index->front() >= 0 && index->front() < rankOf(operand()))
      return createDimension(*this, operand(), index->front());
    return extractAt(shape(), operand(1));
  }

  Value countElements() {
    std::optional<SmallVector<Sizes>> shapes = operandShapes();
    if (!shapes)
      return {};
    Value count = createInteger(*this, 1);
    for (Value size : shapes->front())
      count = MulOp::create(*this, count, size);
    return count;
  }

  Value extractAt(Value tensor, ValueRange indices) {
    SmallVector<int64_t> position;
    for (Value index : indices)
      if (std::optional<SmallVector<int64_t>> constant = constantsIn(index))
        position.push_back(constant->front());
    if (position.size() == indices.size())
      return elementAt(tensor, position);
    Shape ones(indices.size(), 1);
    return toScalar(DynamicSliceOp::create(
        *this, getTensorType(ones, getElementTypeOrSelf(tensor)), tensor,
        indices, ones));
  }

  Value extract() {
    return extractAt(operand(), op->getOperands().drop_front());
  }

  Value fromElements() {
    Value list = createList(*this, llvm::to_vector(op->getOperands()));
    return ReshapeOp::create(*this, type,
                             createCast(*this, list, type.getElementType()));
  }

  /// Only a cast that states a size says anything.
  Value cast() {
    for (auto [from, to] : llvm::zip(dimensionsOf(operand()), type.getShape()))
      if (from != to && ShapedType::isStatic(to))
        return ConvertOp::create(*this, type, operand());
    return operand();
  }

  Value empty() {
    Sizes sizes;
    unsigned next = 0;
    for (int64_t size : type.getShape())
      sizes.push_back(ShapedType::isDynamic(size) ? operand(next++)
                                                  : createInteger(*this, size));
    return createDynamicBroadcast(
        *this, type, createScalar(*this, 0, type.getElementType()), sizes);
  }

  Operation *op;
  RankedTensorType type;
};
} // namespace

static bool isMixedIn(Operation *op) {
  return llvm::is_contained<StringRef>(
      {"arith", "math", "scf", "shape", "tensor"},
      op->getName().getDialectNamespace());
}

static void inlineAssumption(Operation *op) {
  if (op->getName().getStringRef() != "shape.assuming")
    return;
  IRRewriter rewriter(op);
  Operation *yield = op->getRegion(0).front().getTerminator();
  rewriter.inlineBlockBefore(yield->getBlock(), op);
  rewriter.replaceOp(op, yield->getOperands());
  yield->erase();
}

static WalkResult convertOp(Operation *op) {
  for (Value result : op->getResults())
    result.setType(convertType(result.getType()));
  for (Region &region : op->getRegions())
    for (Value argument : region.getArguments())
      argument.setType(convertType(argument.getType()));
  if (!isMixedIn(op))
    return WalkResult::advance();
  Value result = Converter(op).convert();
  if (!result)
    return emitError(op->getLoc()) << op->getName() << " is not supported"
                                   << (op->getNumOperands() == 0 ? "" : " on ")
                                   << op->getOperandTypes();
  IRRewriter(op).replaceOp(op, result);
  return WalkResult::skip();
}

namespace {
struct ConvertMixedOpsPass
    : impl::ConvertMixedOpsPassBase<ConvertMixedOpsPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (failed(convert(function)))
        return signalPassFailure();
  }

  static LogicalResult convert(func::FuncOp function) {
    auto needsConversion = [](Operation *op) {
      return isMixedIn(op) ? WalkResult::interrupt() : WalkResult::advance();
    };
    if (!function.walk(needsConversion).wasInterrupted() &&
        llvm::all_of(function.getArgumentTypes(),
                     [](Type type) { return convertType(type) == type; }))
      return success();

    function.walk(inlineAssumption);
    if (function.walk<WalkOrder::PreOrder>(convertOp).wasInterrupted())
      return failure();
    Block &body = function.front();
    function.setType(
        FunctionType::get(function.getContext(), body.getArgumentTypes(),
                          body.getTerminator()->getOperandTypes()));
    // The other dialects allow more, such as integers of any width.
    return verify(function);
  }
};
} // namespace

} // namespace plait::stablehlo
