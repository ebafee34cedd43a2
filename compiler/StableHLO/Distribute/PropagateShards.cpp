// Every rewrite keeps the program's meaning: a value is replaced by the
// `unshard` of its own shard. So it is only for speed that the two then cancel.

#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Distribute/Passes.h"
#include "StableHLO/IR/EntryAttributes.h"
#include "StableHLO/IR/Processes.h"
#include "Support/Dataflow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_PROPAGATESHARDSPASS
#include "StableHLO/Distribute/Passes.h.inc"

namespace {

/// Null unless the ranks have only shards of `whole`.
ShardingAttr shardingOf(Value whole) {
  auto unshard = whole.getDefiningOp<UnshardOp>();
  return unshard ? unshard.getSharding() : nullptr;
}

Shape shardShapeOf(Value whole, ShardingAttr sharding) {
  Shape shape = shapeOf(whole);
  for (auto [size, parts] : llvm::zip(shape, sharding.getParts().asArrayRef()))
    size = floorDiv(size, parts);
  return shape;
}

bool divides(ShardingAttr sharding, Value whole) {
  Shape shape = shardShapeOf(whole, sharding);
  for (auto [size, parts] : llvm::zip(shape, sharding.getParts().asArrayRef()))
    size = size * parts;
  return shape == shapeOf(whole) &&
         !isa<quant::UniformQuantizedPerAxisType>(getElementTypeOrSelf(whole));
}

/// The same shards of a tensor that has each dimension at its new `place`, or
/// has dropped it if that is -1. Null if it has dropped one that is cut.
ShardingAttr moveDimensions(ShardingAttr sharding, ArrayRef<int64_t> places,
                            size_t rank) {
  Builder b(sharding.getContext());
  ArrayRef<int64_t> oldParts = sharding.getParts();
  SmallVector<int64_t> parts(rank, 1);
  SmallVector<Attribute> axes(rank, b.getStringAttr(""));
  for (auto [place, count, names] :
       llvm::zip(places, oldParts, sharding.getAxes())) {
    if (place < 0 && count > 1)
      return nullptr;
    if (place >= 0)
      std::tie(parts[place], axes[place]) = std::tie(count, names);
  }
  SmallVector<int64_t> strides = computeStrides(parts),
                       oldStrides = computeStrides(oldParts);
  RankTable holders = rowsOf(sharding.getHolders());
  for (auto &copy : holders)
    for (auto [shard, holder] : llvm::enumerate(SmallVector(copy))) {
      int64_t moved = 0;
      for (auto [place, index] : llvm::zip(
               places, delinearize(static_cast<int64_t>(shard), oldStrides)))
        moved += place < 0 ? 0 : index * strides[place];
      copy[moved] = holder;
    }
  return b.getAttr<ShardingAttr>(b.getDenseI64ArrayAttr(parts),
                                 b.getArrayAttr(axes),
                                 getRankTable(b.getContext(), holders));
}

Value takeShard(Value whole, ShardingAttr sharding, ArrayRef<Size> shape,
                Operation *user) {
  ImplicitLocOpBuilder b(user->getLoc(), user);
  if (shardingOf(whole) == sharding)
    return createReshape(b, b.getLoc(), whole.getDefiningOp()->getOperand(0),
                         shape);
  return ShardOp::create(b, getTensorType(shape, getElementTypeOrSelf(whole)),
                         whole, sharding);
}

void passShard(OpOperand &use, ShardingAttr sharding) {
  use.set(takeShard(use.get(), sharding, shardShapeOf(use.get(), sharding),
                    use.getOwner()));
}

/// `value` becomes a shard, and its users get the whole.
void turnIntoShard(Value value, ShardingAttr sharding) {
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  auto whole = UnshardOp::create(builder, value.getLoc(), value.getType(),
                                 value, sharding);
  value.replaceAllUsesExcept(whole, whole);
  setShape(value, shardShapeOf(value, sharding));
}

/// For values that must all have one sharding. If one of those that are used
/// has it, and it cuts them all alike, they all become shards. Returns it then.
ShardingAttr shardAlike(ArrayRef<OpOperand *> uses, ValueRange defined) {
  const auto *known = llvm::find_if(
      uses, [](OpOperand *use) { return shardingOf(use->get()); });
  if (known == uses.end())
    return nullptr;
  ShardingAttr sharding = shardingOf((*known)->get());
  Shape model = shapeOf((*known)->get());
  auto suits = [&](Value value) {
    for (auto [size, wanted, parts] :
         llvm::zip(shapeOf(value), model, sharding.getParts().asArrayRef()))
      if (parts > 1 && size != wanted)
        return false;
    return divides(sharding, value);
  };
  if (!llvm::all_of(defined, suits) ||
      !llvm::all_of(uses, [&](OpOperand *use) { return suits(use->get()); }))
    return nullptr;
  for (OpOperand *use : uses)
    passShard(*use, sharding);
  for (Value value : defined)
    turnIntoShard(value, sharding);
  return sharding;
}

/// Each operand is a scalar, or has the result's dimensions.
ShardingAttr shardAlike(Operation *op) {
  SmallVector<OpOperand *> tensors;
  for (OpOperand &use : op->getOpOperands())
    if (!shapeOf(use.get()).empty())
      tensors.push_back(&use);
  return shardAlike(tensors, op->getResults());
}

/// For an op that puts each dimension of its operand at a new `place`.
void shardMoved(Operation *op, ArrayRef<int64_t> places) {
  Value operand = op->getOperand(0), result = op->getResult(0);
  ShardingAttr before = shardingOf(operand);
  ShardingAttr after =
      before ? moveDimensions(before, places, shapeOf(result).size()) : nullptr;
  if (!after || !divides(before, operand) || !divides(after, result))
    return;
  passShard(op->getOpOperand(0), before);
  turnIntoShard(result, after);
}

/// A dimension is kept if it has as many elements before it, and the same size.
SmallVector<int64_t> placesAfterReshape(ArrayRef<Size> from,
                                        ArrayRef<Size> to) {
  SmallVector<int64_t> places(from.size(), -1);
  for (size_t old : llvm::seq(from.size()))
    for (size_t place : llvm::seq(to.size()))
      if (from[old] != 1 && from[old] == to[place] &&
          product(from.take_front(old)) == product(to.take_front(place)) &&
          product(from) != 0)
        places[old] = static_cast<int64_t>(place);
  return places;
}

void propagate(Block &block);

void propagateThrough(CaseOp op) {
  for (Region &branch : op.getBranches())
    propagate(branch.front());
  for (OpResult result : op.getResults())
    shardAlike(llvm::map_to_vector(op.getBranches(),
                                   [&](Region &branch) {
                                     return &branch.front().back().getOpOperand(
                                         result.getResultNumber());
                                   }),
               result);
}

/// A value is carried as a shard if it starts as one, or a trip leaves one.
void propagateThrough(WhileOp loop) {
  Block &body = loop.getBody().front();
  llvm::BitVector isShard(loop.getNumResults());
  for (bool changed = true; std::exchange(changed, false);) {
    propagate(body);
    for (unsigned i : llvm::seq(loop.getNumResults()))
      if (!isShard[i] &&
          shardAlike({&loop->getOpOperand(i), &body.back().getOpOperand(i)},
                     {loop.getCond().getArgument(i), body.getArgument(i),
                      loop.getResult(i)}))
        changed = isShard[i] = true;
  }
  propagate(loop.getCond().front());
}

void propagate(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case([](ShardOp shard) {
        if (shardingOf(shard.getOperand()) == shard.getSharding())
          shard.replaceAllUsesWith(takeShard(
              shard.getOperand(), shard.getSharding(), shapeOf(shard), shard));
      })
      .Case<CaseOp, WhileOp>([](auto typed) { propagateThrough(typed); })
      .Case([](BroadcastInDimOp typed) {
        shardMoved(typed, typed.getBroadcastDimensions());
      })
      .Case([](TransposeOp typed) {
        shardMoved(typed, invertPermutationVector(typed.getPermutation()));
      })
      .Case([](ReshapeOp typed) {
        if (shardingOf(typed.getOperand()))
          shardMoved(typed, placesAfterReshape(shapeOf(typed.getOperand()),
                                               shapeOf(typed)));
      })
      // These take all of each dimension that is cut, so they start it at 0.
      .Case([](DynamicSliceOp slice) {
        if (shardAlike(slice))
          slice.setSliceSizes(shapeOf(slice));
      })
      .Case([](SliceOp slice) {
        ShardingAttr sharding = shardAlike(slice);
        if (!sharding)
          return;
        Shape limits = slice.getLimitIndices();
        for (auto [limit, size, parts] : llvm::zip(
                 limits, shapeOf(slice), sharding.getParts().asArrayRef()))
          if (parts > 1)
            limit = size;
        slice.setLimitIndices(limits);
      })
      .Default([](Operation *other) {
        // A concatenation along a cut dimension makes that longer.
        if (other->hasTrait<Elementwise>() ||
            isa<ConcatenateOp, DynamicUpdateSliceOp>(other))
          shardAlike(other);
      });
}

void propagate(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block))
    propagate(&op);
}

/// A result that says nothing else stays as the ranks have it.
void giveShards(func::FuncOp function) {
  for (OpOperand &result : function.front().back().getOpOperands()) {
    unsigned number = result.getOperandNumber();
    ShardingAttr sharding = shardingOf(result.get());
    auto has = [&](StringRef name) {
      return function.getResultAttr(number, name);
    };
    if (!sharding || has(kSharding) || has(kState) || has(kActualSizes) ||
        !divides(sharding, result.get()))
      continue;
    function.setResultAttr(number, kSharding, sharding);
    passShard(result, sharding);
  }
  updateSignature(function);
}

struct PropagateShardsPass
    : impl::PropagateShardsPassBase<PropagateShardsPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      std::optional<Distribution> distribution = Distribution::of(function);
      if (!distribution || distribution->kind != Distribution::Kind::Sharded)
        continue;
      propagate(function.front());
      giveShards(function);
      eraseDeadOps(function.getBody());
    }
  }
};

} // namespace
} // namespace plait::stablehlo
