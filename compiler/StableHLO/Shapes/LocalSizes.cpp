#include "StableHLO/Shapes/LocalSizes.h"

#include "StableHLO/Builders/Builders.h"
#include "StableHLO/Builders/ShapeOperands.h"
#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/IR/EntryAttributes.h"
#include "StableHLO/Shapes/Rewriting.h"
#include "StableHLO/Shapes/ValueRanges.h"
#include "mlir/IR/Dominance.h"

using namespace mlir;

namespace plait::stablehlo {

bool isBinding(Operation *op) {
  auto call = dyn_cast<CustomCallOp>(op);
  return call && call.getCallTargetName() == kBindSize && op->hasAttr(kRange);
}

static CustomCallOp createBinding(ImplicitLocOpBuilder &b, Value size,
                                  Interval range = {}) {
  CustomCallOp::Properties properties;
  properties.call_target_name = b.getStringAttr(kBindSize);
  properties.has_side_effect = b.getBoolAttr(true);
  auto call = CustomCallOp::create(b, size.getType(), size, properties);
  call->setAttr(kRange, b.getDenseI64ArrayAttr({range.min, range.max}));
  return call;
}

//===-- Sizes from data ---------------------------------------------------===//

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

//===-- Scopes ------------------------------------------------------------===//

namespace {
class Confiner {
public:
  Confiner(const VaryingSizes &varying, const Ranges &ranges)
      : varying(varying), ranges(ranges) {}

  void confine(Operation *op);
  void confineResults(func::FuncOp function);

private:
  Shape largest(const Shape &shape) const {
    return llvm::map_to_vector<4>(
        shape, [&](const Size &size) { return ranges.roomFor(size); });
  }
  void pack(OpOperand &use, const Size &capacity) const;
  void unpack(ImplicitLocOpBuilder &b, ValueRange values, ValueRange sizes);

  /// A tensor among the results of the op at hand.
  struct Carried {
    unsigned number;
    SmallVector<size_t> dimensions;
    Size capacity;
  };

  const VaryingSizes &varying;
  const Ranges &ranges;
  SmallVector<Carried> carried;
};
} // namespace

/// What does not fit is cut off, and the next binding refuses its size.
void Confiner::pack(OpOperand &use, const Size &capacity) const {
  OpBuilder b(use.getOwner());
  Location location = use.get().getLoc();
  Size count = product(shapeOf(use.get()));
  use.set(createZeroPad(b, location,
                        createReshape(b, location, use.get(), count),
                        {{0}, {capacity - count}, {0}}, ranges));
}

/// `values` still have their types with local symbols.
void Confiner::unpack(ImplicitLocOpBuilder &b, ValueRange values,
                      ValueRange sizes) {
  for (const auto &[number, dimensions, capacity] : carried) {
    Value value = values[number];
    Shape shape = shapeOf(value);
    for (size_t dimension : dimensions) {
      createBinding(b, sizes.front())
          .setBackendConfigAttr(
              b.getStringAttr(*shape[dimension].symbolName()));
      sizes = sizes.drop_front();
    }
    auto uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
    setShape(value, capacity);
    Value used = createSlice(b, b.getLoc(), value, {0}, product(shape));
    used = createReshape(b, b.getLoc(), used, shape);
    for (OpOperand *use : uses)
      use->set(used);
  }
}

void Confiner::confine(Operation *op) {
  auto loop = dyn_cast<WhileOp>(op);
  carried.clear();
  size_t scalars = 0;
  for (OpResult result : op->getResults()) {
    unsigned number = result.getResultNumber();
    Shape shape =
        shapeOf(loop ? loop.getCond().getArgument(number) : Value(result));
    SmallVector<size_t> dimensions;
    for (auto [dimension, size] : llvm::enumerate(shape))
      if (varying.contains({result, dimension})) {
        dimensions.push_back(dimension);
        size = ranges.roomFor(size);
      }
    scalars += dimensions.size();
    if (!dimensions.empty())
      carried.push_back({number, dimensions, product(shape)});
  }
  if (carried.empty())
    return;

  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto packOperands = [&](Operation *user) {
    b.setInsertionPoint(user);
    for (const auto &[number, dimensions, capacity] : carried) {
      for (size_t dimension : dimensions)
        user->insertOperands(
            user->getNumOperands(),
            createSize(b, b.getLoc(),
                       shapeOf(user->getOperand(number))[dimension],
                       b.getI32Type()));
      pack(user->getOpOperand(number), capacity);
    }
  };
  SmallVector<Type> sizeTypes(scalars, getTensorType({}, b.getI32Type()));
  if (loop)
    packOperands(loop);
  for (Region &region : op->getRegions()) {
    Block &block = region.front();
    if (!loop || &region == &loop.getBody())
      packOperands(block.getTerminator());
    if (!loop)
      continue;
    block.addArguments(sizeTypes, SmallVector(scalars, op->getLoc()));
    b.setInsertionPointToStart(&block);
    unpack(b, block.getArguments(), block.getArguments().take_back(scalars));
  }

  Operation *wide = appendResults(op, sizeTypes);
  b.setInsertionPointAfter(wide);
  unpack(b, wide->getResults(), wide->getResults().take_back(scalars));
}

void Confiner::confineResults(func::FuncOp function) {
  OpBuilder b(function.front().getTerminator());
  for (OpOperand &use : function.front().getTerminator()->getOpOperands()) {
    Shape shape = shapeOf(use.get()), room = largest(shape);
    if (shape == room)
      continue;
    pack(use, product(room));
    use.set(createReshape(b, use.get().getLoc(), use.get(), room));
    function.setResultAttr(use.getOperandNumber(), kActualSizes,
                           b.getAttr<SizesAttr>(shape));
  }
}

/// Moves all that follows `binding` into a branch.
static void openScope(CustomCallOp binding) {
  Block *block = binding->getBlock();
  Operation *exit = block->getTerminator();
  SetVector<Value> leaving;
  for (Value value : exit->getOperands())
    if (Operation *source = value.getDefiningOp();
        source && source->getBlock() == block &&
        binding->isBeforeInBlock(source))
      leaving.insert(value);

  ImplicitLocOpBuilder b(binding.getLoc(), binding);
  auto scope = CaseOp::create(b, ValueRange(leaving.getArrayRef()).getTypes(),
                              binding.getOperand(0), /*branchesCount=*/1);
  scope->setAttr(kBinds, binding.getBackendConfigAttr());
  for (auto [value, result] : llvm::zip(leaving, scope->getResults()))
    exit->replaceUsesOfWith(value, result);
  Block *inside = b.createBlock(&scope.getRegion(0));
  inside->getOperations().splice(inside->end(), block->getOperations(),
                                 std::next(binding->getIterator()),
                                 exit->getIterator());
  b.setInsertionPointToEnd(inside);
  ReturnOp::create(b, leaving.getArrayRef());
  binding->erase();
}

void confineLocalSizes(func::FuncOp function, const VaryingSizes &varying,
                       const Ranges &ranges) {
  Confiner confiner(varying, ranges);
  SmallVector<Operation *> owners;
  function.walk([&](Operation *op) {
    if (!varying.empty() && isa<CaseOp, WhileOp>(op))
      owners.push_back(op);
  });
  for (Operation *op : owners)
    confiner.confine(op);
  confiner.confineResults(function);

  SmallVector<CustomCallOp> bindings;
  function.walk([&](CustomCallOp call) {
    if (isBinding(call))
      bindings.push_back(call);
  });
  llvm::for_each(llvm::reverse(bindings), openScope);
}

} // namespace plait::stablehlo
