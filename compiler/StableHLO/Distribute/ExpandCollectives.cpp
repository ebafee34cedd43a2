#include "StableHLO/Distribute/Communicator.h"
#include "StableHLO/Distribute/Passes.h"
#include "StableHLO/Expand/Loops.h"
#include "StableHLO/IR/MissingCase.h"
#include "StableHLO/IR/Processes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDCOLLECTIVESPASS
#include "StableHLO/Distribute/Passes.h.inc"

namespace {

using Table = Communicator::Table;

/// Cuts a dimension into `count` parts, which lie along a new first one.
Tensor split(Tensor x, int64_t dimension, int64_t count, const Size &part) {
  Shape shape = x.shape();
  shape[dimension] = part;
  shape.insert(shape.begin() + dimension, count);
  auto order = llvm::to_vector(llvm::seq<int64_t>(shape.size()));
  std::rotate(order.begin(), order.begin() + dimension,
              order.begin() + dimension + 1);
  return x.reshape(shape).transpose(order);
}

/// The opposite.
Tensor join(Tensor parts, int64_t dimension) {
  Shape shape = parts.shape();
  auto order = llvm::to_vector(llvm::seq<int64_t>(shape.size()));
  std::rotate(order.begin(), order.begin() + 1, order.begin() + dimension + 1);
  shape[dimension + 1] = shape[dimension + 1] * shape[0];
  return parts.transpose(order).reshape(ArrayRef(shape).drop_front());
}

class Expander {
public:
  Expander(func::FuncOp function, Distribution distribution)
      : function(function), distribution(std::move(distribution)),
        ranges(rangesOf(function)), b(function.getLoc(), function),
        world(b, function, this->distribution, ranges) {}

  LogicalResult run();

private:
  Tensor rootOf(Operation *op, unsigned number);

  /// Each gives one result of the op, from the operand of the same number.
  Tensor expand(AllGatherOp op, Tensor x, OpResult result);
  Tensor expand(AllReduceOp op, Tensor x, OpResult result);
  Tensor expand(AllToAllOp op, Tensor x, OpResult result);
  Tensor expand(CollectiveBroadcastOp op, Tensor x, OpResult result);
  Tensor expand(CollectivePermuteOp op, Tensor x, OpResult result);
  Tensor expand(CollectiveReduceOp op, Tensor x, OpResult result);
  Tensor expand(ReduceScatterOp op, Tensor x, OpResult result);
  Tensor expand(ShardOp op, Tensor x, OpResult result);
  Tensor expand(UnshardOp op, Tensor x, OpResult result);
  Tensors expand(Operation *op);
  void warnOfGather(UnshardOp op);

  func::FuncOp function;
  Distribution distribution;
  Ranges ranges;
  ImplicitLocOpBuilder b;
  Communicator world;
  bool hasWarned = false;
};

/// A position in the group.
Tensor Expander::rootOf(Operation *op, unsigned number) {
  if (!op->hasAttr("has_dynamic_root"))
    return Tensor::splat(b, {}, b.getI32Type(), 0);
  return {b, createElement(b, b.getLoc(), op->getOperands().back(), number)};
}

Table groupsOf(auto op) { return cast<Table>(op.getReplicaGroups()); }

Tensor Expander::expand(AllGatherOp op, Tensor x, OpResult) {
  return join(world.gather(x, groupsOf(op)), op.getAllGatherDimAttr().getInt());
}

Tensor Expander::expand(AllReduceOp op, Tensor x, OpResult) {
  return world.allReduce(x, op.getComputation(), groupsOf(op));
}

Tensor Expander::expand(AllToAllOp op, Tensor x, OpResult) {
  int64_t dimension = op.getSplitDimensionAttr().getInt(),
          members = membersOf(groupsOf(op));
  Tensor parts = split(x, dimension, members,
                       ranges.floorDiv(x.shape()[dimension], members));
  return join(world.allToAll(parts, groupsOf(op)),
              op.getConcatDimensionAttr().getInt());
}

Tensor Expander::expand(CollectiveBroadcastOp op, Tensor x, OpResult result) {
  Tensor root = rootOf(op, result.getResultNumber());
  return world.broadcast(x, root, groupsOf(op));
}

Tensor Expander::expand(CollectivePermuteOp op, Tensor x, OpResult result) {
  return world.permute(x, result.getType(), op.getSourceTargetPairs());
}

Tensor Expander::expand(CollectiveReduceOp op, Tensor x, OpResult result) {
  Tensor total = world.allReduce(x, op.getComputation(), groupsOf(op));
  Tensor root = rootOf(op, result.getResultNumber());
  return world.positionIn(groupsOf(op))
      .equals(root)
      .broadcast(x.shape(), {})
      .choose(total, 0.0);
}

Tensor Expander::expand(ReduceScatterOp op, Tensor x, OpResult result) {
  int64_t dimension = op.getScatterDimensionAttr().getInt();
  return world.reduceScatter(
      split(x, dimension, membersOf(groupsOf(op)), shapeOf(result)[dimension]),
      op.getComputation(), groupsOf(op));
}

Tensor Expander::expand(ShardOp op, Tensor x, OpResult result) {
  ShardingAttr sharding = op.getSharding();
  Shape sizes = shapeOf(result);
  Tensors coordinates = coordinatesOf(
      world.positionIn(sharding.getHolders()).convert(b.getI64Type()),
      Shape(sharding.getParts().asArrayRef()));
  SmallVector<Value> starts;
  for (auto [coordinate, size, parts] :
       llvm::zip(coordinates, sizes, sharding.getParts().asArrayRef()))
    starts.push_back(parts == 1 ? indexOf(b, 0)
                                : coordinate * indexOf(b, size));
  return {b, DynamicSliceOp::create(b, result.getType(), x, starts, sizes)};
}

Tensor Expander::expand(UnshardOp op, Tensor x, OpResult) {
  warnOfGather(op);
  Shape shape(op.getSharding().getParts().asArrayRef());
  shape.append(x.shape());
  SmallVector<int64_t> order;
  for (int64_t dimension : llvm::seq(std::ssize(x.shape())))
    order.append({dimension, std::ssize(x.shape()) + dimension});
  return world.gather(x, op.getSharding().getHolders())
      .reshape(shape)
      .transpose(order);
}

void Expander::warnOfGather(UnshardOp op) {
  // A result that is declared whole has asked for this.
  auto user = llvm::find_if_not(op->getUsers(), llvm::IsaPred<func::ReturnOp>);
  if (user == op->user_end() || std::exchange(hasWarned, true))
    return;
  emitWarning(user->getLoc())
      << "this relies on automatic partitioning, so each rank gathers all of a "
         "sharded array and repeats the work; move it inside jax.shard_map";
}

Tensors Expander::expand(Operation *op) {
  return TypeSwitch<Operation *, Tensors>(op)
      .Case<PartitionIdOp, ReplicaIdOp>([&](auto id) {
        auto partitions = static_cast<double>(distribution.partitions);
        Tensor number = isa<ReplicaIdOp>(op)
                            ? world.rank() / partitions
                            : world.rank().apply<RemOp>(partitions);
        return Tensors{number.convert(getElementTypeOrSelf(id.getType()))};
      })
      .Case([&](SendToOp send) {
        world.send(send.getOperand(), send.getChannel(),
                   send.getSourceTargetPairs());
        return Tensors();
      })
      .Case([&](ReceiveOp receive) {
        return Tensors{world.receive(receive.getType(), receive.getChannel(),
                                     receive.getSourceTargetPairs())};
      })
      .Case<AllGatherOp, AllReduceOp, AllToAllOp, CollectiveBroadcastOp,
            CollectivePermuteOp, CollectiveReduceOp, ReduceScatterOp, ShardOp,
            UnshardOp>([&](auto typed) {
        Tensors values;
        for (auto [operand, result] :
             llvm::zip(op->getOperands(), op->getResults())) {
          // A combiner may be wider than its operand.
          Tensor x = Tensor(b, operand).convert(getElementTypeOrSelf(result));
          values.push_back(expand(typed, x, result).reshape(shapeOf(result)));
        }
        return values;
      })
      .Default(missingCase<Tensors>);
}

/// Import and `stablehlo-number-ranks` see to this, unless the program already
/// has Plait's own ops.
bool namesOtherRanks(Operation *op, int64_t ranks) {
  if (auto sharding = op->getAttrOfType<ShardingAttr>("sharding"))
    return sharding.getHolders().size() != ranks;
  auto pairs = op->getAttrOfType<Table>("source_target_pairs");
  return pairs && llvm::any_of(pairs.getValues<int64_t>(),
                               [&](int64_t id) { return id >= ranks; });
}

bool concernsRanks(Operation *op) {
  return isCollective(op) || isa<PartitionIdOp, ReceiveOp, ReplicaIdOp,
                                 SendToOp, ShardOp, UnshardOp>(op);
}

LogicalResult refuseRanks(Operation *op) {
  return emitError(op->getLoc())
         << op->getName().getStringRef()
         << " names ranks that its function does not have";
}

LogicalResult Expander::run() {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (concernsRanks(op))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    if (namesOtherRanks(op, distribution.ranks()))
      return refuseRanks(op);
    b.setLoc(op->getLoc());
    b.setInsertionPoint(op);
    if (isOpTriviallyDead(op))
      op->erase();
    else
      replaceOp(op, expand(op));
  }
  distribution.attachTo(function);
  return success();
}

struct ExpandCollectivesPass
    : impl::ExpandCollectivesPassBase<ExpandCollectivesPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (failed(run(function)))
        return signalPassFailure();
  }

  static LogicalResult run(func::FuncOp function) {
    if (std::optional<Distribution> distribution = Distribution::of(function))
      return Expander(function, *distribution).run();
    return failure(function
                       .walk([](Operation *op) -> WalkResult {
                         return concernsRanks(op) ? refuseRanks(op) : success();
                       })
                       .wasInterrupted());
  }
};

} // namespace
} // namespace plait::stablehlo
