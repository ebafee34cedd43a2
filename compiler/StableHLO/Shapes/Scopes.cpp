#include "StableHLO/Shapes/Scopes.h"

#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/IR/EntryAttributes.h"
#include "StableHLO/Shapes/Bindings.h"

using namespace mlir;

namespace plait::stablehlo {

/// Makes an operand a flat buffer. What does not fit is cut off, and the next
/// binding refuses its size.
static void pack(OpOperand &use, const Size &capacity, const Ranges &ranges) {
  OpBuilder b(use.getOwner());
  Location location = use.get().getLoc();
  Size count = product(shapeOf(use.get()));
  Value flat = createReshape(b, location, use.get(), count);
  use.set(
      createZeroPad(b, location, flat, {{0}, {capacity - count}, {0}}, ranges));
}

namespace {
/// The tensors of varying sizes that one loop or branch hands on. Each travels
/// packed, and its sizes as scalars after all other values.
class Cargo {
public:
  Cargo(Operation *op, const VaryingSizes &varying, const Ranges &ranges);

  ArrayRef<Type> getSizeTypes() const { return sizeTypes; }
  void packOperands(ImplicitLocOpBuilder &b, Operation *user) const;
  /// `values` still have their types with local symbols.
  void unpack(ImplicitLocOpBuilder &b, ValueRange values) const;

private:
  struct Item {
    unsigned number;
    SmallVector<size_t> dimensions;
    Size capacity;
  };

  const Ranges &ranges;
  SmallVector<Item> items;
  SmallVector<Type> sizeTypes;
};
} // namespace

Cargo::Cargo(Operation *op, const VaryingSizes &varying, const Ranges &ranges)
    : ranges(ranges) {
  auto loop = dyn_cast<WhileOp>(op);
  Type scalar = getTensorType({}, Builder(op).getI32Type());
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
    sizeTypes.append(dimensions.size(), scalar);
    if (!dimensions.empty())
      items.push_back({number, dimensions, product(shape)});
  }
}

void Cargo::packOperands(ImplicitLocOpBuilder &b, Operation *user) const {
  b.setInsertionPoint(user);
  for (const auto &[number, dimensions, capacity] : items) {
    Shape shape = shapeOf(user->getOperand(number));
    for (size_t dimension : dimensions)
      user->insertOperands(
          user->getNumOperands(),
          createSize(b, b.getLoc(), shape[dimension], b.getI32Type()));
    pack(user->getOpOperand(number), capacity, ranges);
  }
}

void Cargo::unpack(ImplicitLocOpBuilder &b, ValueRange values) const {
  ValueRange sizes = values.take_back(sizeTypes.size());
  for (const auto &[number, dimensions, capacity] : items) {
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

static void confine(Operation *op, const Cargo &cargo) {
  ArrayRef<Type> sizeTypes = cargo.getSizeTypes();
  if (sizeTypes.empty())
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  if (auto loop = dyn_cast<WhileOp>(op)) {
    auto receive = [&](Block &block) {
      block.addArguments(sizeTypes, SmallVector(sizeTypes.size(), b.getLoc()));
      b.setInsertionPointToStart(&block);
      cargo.unpack(b, block.getArguments());
    };
    cargo.packOperands(b, loop);
    receive(loop.getCond().front());
    cargo.packOperands(b, loop.getBody().front().getTerminator());
    receive(loop.getBody().front());
  } else {
    for (Region &branch : op->getRegions())
      cargo.packOperands(b, branch.front().getTerminator());
  }
  Operation *wide = appendResults(op, sizeTypes);
  b.setInsertionPointAfter(wide);
  cargo.unpack(b, wide->getResults());
}

/// A result gets its largest shape, and an attribute with the actual one.
static void confineResults(func::FuncOp function, const Ranges &ranges) {
  OpBuilder b(function.front().getTerminator());
  for (OpOperand &use : function.front().getTerminator()->getOpOperands()) {
    Shape shape = shapeOf(use.get());
    Shape room = llvm::map_to_vector<4>(
        shape, [&](const Size &size) { return ranges.roomFor(size); });
    if (shape == room)
      continue;
    pack(use, product(room), ranges);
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
  SmallVector<Operation *> owners;
  function.walk([&](Operation *op) {
    if (!varying.empty() && isa<CaseOp, WhileOp>(op))
      owners.push_back(op);
  });
  for (Operation *op : owners)
    confine(op, Cargo(op, varying, ranges));
  confineResults(function, ranges);

  SmallVector<CustomCallOp> bindings;
  function.walk([&](CustomCallOp call) {
    if (isBinding(call))
      bindings.push_back(call);
  });
  llvm::for_each(llvm::reverse(bindings), openScope);
}

} // namespace plait::stablehlo
