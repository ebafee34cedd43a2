#include "StableHLO/Shapes/Bindings.h"

#include "StableHLO/Builders/Builders.h"
#include "StableHLO/Builders/ShapeOperands.h"
#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/Shapes/ValueRanges.h"
#include "mlir/IR/Dominance.h"

using namespace mlir;

namespace plait::stablehlo {

bool isBinding(Operation *op) {
  auto call = dyn_cast<CustomCallOp>(op);
  return call && call.getCallTargetName() == kBindSize && op->hasAttr(kRange);
}

CustomCallOp createBinding(ImplicitLocOpBuilder &b, Value size,
                           Interval range) {
  CustomCallOp::Properties properties;
  properties.call_target_name = b.getStringAttr(kBindSize);
  properties.has_side_effect = b.getBoolAttr(true);
  auto call = CustomCallOp::create(b, size.getType(), size, properties);
  call->setAttr(kRange, b.getDenseI64ArrayAttr({range.min, range.max}));
  return call;
}

SmallVector<Element> argumentsBehind(Element element,
                                     const KnownValues &known) {
  SmallVector<Element> arguments;
  SetVector<std::pair<Value, int64_t>> sources;
  sources.insert({element.tensor, element.index});
  for (size_t next = 0; next < sources.size(); ++next) {
    Element source = originOf({sources[next].first, sources[next].second});
    auto argument = dyn_cast<BlockArgument>(source.tensor);
    Operation *op = source.tensor.getDefiningOp();
    if (known.lookup(source))
      continue;
    if (argument && isa<func::FuncOp>(argument.getOwner()->getParentOp()) &&
        canHoldSizes(argument))
      arguments.push_back(source);
    else if (op && isSmallInteger(source.tensor.getType()) &&
             op->hasTrait<Elementwise>())
      for (Value operand : op->getOperands())
        sources.insert({operand, cast<ShapedType>(operand.getType()).getRank()
                                     ? source.index
                                     : 0});
    else
      return {};
  }
  return arguments;
}

/// On the clamp that keeps a bound size within 32 bits.
constexpr StringLiteral kSaturates = "plait.saturates";
/// On a list of which each element is known or bound.
constexpr StringLiteral kBound = "plait.bound";

namespace {
class Binder {
public:
  Binder(Operation *user, const SizeFacts &facts)
      : b(user->getLoc(), user), user(user),
        function(user->getParentOfType<func::FuncOp>()),
        ranges(function, &facts) {}

  Value bind(Element element) {
    Element origin = originOf(element);
    Value bound = findBinding(origin);
    if (!bound) {
      Interval range = ranges.of(origin.tensor);
      range = {std::max<int64_t>(range.min, INT32_MIN),
               std::min<int64_t>(range.max, INT32_MAX)};
      auto call = createBinding(
          b,
          saturate(createElement(b, b.getLoc(), origin.tensor, origin.index)),
          range);
      bound = call.getResult(0);
    }
    return createCast(b, bound, getElementTypeOrSelf(element.tensor));
  }

private:
  /// So that a value beyond 32 bits is refused, rather than wrapped.
  Value saturate(Value scalar) {
    Type element = getElementTypeOrSelf(scalar);
    if (element.getIntOrFloatBitWidth() + element.isUnsignedInteger() > 32) {
      Value least = createInteger(
          b, element.isUnsignedInteger() ? 0 : INT32_MIN, element);
      scalar = ClampOp::create(b, scalar.getType(), least, scalar,
                               createInteger(b, INT32_MAX, element));
      scalar.getDefiningOp()->setAttr(kSaturates, b.getUnitAttr());
    }
    return createCast(b, scalar, b.getI32Type());
  }

  /// What `saturate` was given.
  static Element sourceOf(CustomCallOp binding) {
    Value value = binding.getOperand(0);
    if (auto narrowing = value.getDefiningOp<ConvertOp>())
      value = narrowing.getOperand();
    if (auto clamp = value.getDefiningOp<ClampOp>();
        clamp && clamp->hasAttr(kSaturates))
      value = clamp.getOperand();
    return originOf({value, 0});
  }

  Value findBinding(Element origin) {
    DominanceInfo dominance;
    Value found;
    function.walk([&](CustomCallOp call) {
      if (isBinding(call) && dominance.properlyDominates(call, user) &&
          (sourceOf(call) == origin ||
           originOf({call.getOperand(0), 0}) == origin))
        found = call.getResult(0);
    });
    return found;
  }

  ImplicitLocOpBuilder b;
  Operation *user;
  func::FuncOp function;
  ValueRanges ranges;
};
} // namespace

bool bindUnknownElements(const SizeAnalysis &analysis, const Ranges &ranges) {
  Operation *user = analysis.refused;
  const KnownValues &known = analysis.known;
  Binder binder(user, {known, analysis.shapes, ranges});
  ImplicitLocOpBuilder b(user->getLoc(), user);
  bool changed = false;
  for (Value tensor : analysis.unknown) {
    // A list that is made here is known, unless its type is too narrow.
    if (!llvm::is_contained(user->getOperands(), tensor) ||
        (tensor.getDefiningOp() && tensor.getDefiningOp()->hasAttr(kBound)))
      continue;
    auto type = cast<RankedTensorType>(tensor.getType());
    SmallVector<Value> elements;
    for (int64_t index : llvm::seq(type.getNumElements()))
      elements.push_back(known.lookup({tensor, index})
                             ? createElement(b, b.getLoc(), tensor, index)
                             : binder.bind({tensor, index}));
    auto list = ReshapeOp::create(b, type, createList(b, elements));
    list->setAttr(kBound, b.getUnitAttr());
    user->replaceUsesOfWith(tensor, list);
    changed = true;
  }
  return changed;
}

} // namespace plait::stablehlo
