#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Distribute/Passes.h"
#include "StableHLO/Distribute/Transfers.h"
#include "StableHLO/Expand/Loops.h"
#include "StableHLO/IR/Processes.h"
#include "StableHLO/Shapes/Rewriting.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDCOLLECTIVESPASS
#include "StableHLO/Distribute/Passes.h.inc"

namespace {

using Kind = Transfer::Kind;
using Table = DenseIntElementsAttr;

int64_t widthOf(Table groups) { return groups.getType().getDimSize(1); }

Shape withFirst(const Size &first, ArrayRef<Size> rest) {
  Shape shape = {first};
  llvm::append_range(shape, rest);
  return shape;
}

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

/// MPI's extremes differ from StableHLO's for NaN, and released versions get
/// unsigned extremes and narrow sums wrong.
std::optional<Transfer> findReductionOfMPI(Kind kind, Region &combiner) {
  using enum Transfer::Element;
  using enum Transfer::Combiner;
  Operation *op = combinerOf(combiner.front(), 0);
  Type element = getElementTypeOrSelf(combiner.getArgument(0));
  if (auto complex = dyn_cast<ComplexType>(element))
    element = complex.getElementType();
  unsigned bits = element.getIntOrFloatBitWidth();
  Transfer::Element type =
      element.isInteger() ? (bits == 64 ? I64 : I32) : (bits == 64 ? F64 : F32);
  if (isa_and_nonnull<AddOp>(op) && (bits >= 32 || !element.isInteger()))
    return Transfer{.kind = kind, .combiner = Sum, .element = type};
  if (isa_and_nonnull<MinOp, MaxOp>(op) && bits >= 32 &&
      element.isSignlessInteger())
    return Transfer{
        .kind = kind, .combiner = isa<MinOp>(op) ? Min : Max, .element = type};
  return std::nullopt;
}

class Expander {
public:
  Expander(func::FuncOp function, Distribution distribution)
      : function(function), distribution(std::move(distribution)),
        ranges(rangesOf(function)), b(function.getLoc(), function) {}

  LogicalResult run();

private:
  Tensor rank();
  /// This rank's entry in a list that has one for each.
  Tensor lookUp(ArrayRef<int32_t> list) {
    Tensor all(b, ConstantOp::create(b, b.getI32TensorAttr(list)));
    return elementsAt({all}, rank()).front();
  }
  Tensor positionIn(Table groups);
  Tensor peersIn(Table pairs);
  Tensor peers(Tensor source, Tensor target) {
    return Tensor::concatenate({source.reshape({1}), target.reshape({1})}, 0);
  }

  Value toBytes(Value x);
  Tensor receive(const Transfer &transfer, ValueRange operands, Type type);
  Tensor collect(Transfer transfer, Table groups, Tensor x,
                 ArrayRef<Size> shape, Value peers = nullptr);
  Tensor gather(Tensor x, Table groups) {
    return collect({Kind::AllGather}, groups, x,
                   withFirst(widthOf(groups), x.shape()));
  }
  Tensor reduceInMPI(const Transfer &transfer, Table groups, Tensor x,
                     ArrayRef<Size> shape);
  Tensor fold(Tensor rows, Region &combiner, std::optional<Tensor> count);
  Tensor reduceScatter(Tensor parts, Region &combiner, Table groups);
  Tensor allReduce(Tensor x, Region &combiner, Table groups);
  Tensor rootOf(Operation *op, unsigned number);

  /// Each gives one result of the op, from the operand of the same number.
  Value expand(AllGatherOp op, Tensor x, OpResult result);
  Value expand(AllReduceOp op, Tensor x, OpResult result);
  Value expand(AllToAllOp op, Tensor x, OpResult result);
  Value expand(CollectiveBroadcastOp op, Tensor x, OpResult result);
  Value expand(CollectivePermuteOp op, Tensor x, OpResult result);
  Value expand(CollectiveReduceOp op, Tensor x, OpResult result);
  Value expand(ReduceScatterOp op, Tensor x, OpResult result);
  Value expand(ShardOp op, Tensor x, OpResult result);
  Value expand(UnshardOp op, Tensor x, OpResult result);
  SmallVector<Value> expand(Operation *op);
  void warnOfGather(UnshardOp op);

  func::FuncOp function;
  Distribution distribution;
  Ranges ranges;
  ImplicitLocOpBuilder b;
  Value ownRank;
  bool hasWarned = false;
};

Tensor Expander::rank() {
  if (!ownRank) {
    auto top =
        ImplicitLocOpBuilder::atBlockBegin(b.getLoc(), &function.front());
    ownRank =
        LibraryCallOp::create(top, getTensorType({}, top.getI32Type()),
                              format::kRank, ValueRange(), ArrayRef<int64_t>())
            .getResult(0);
  }
  return {b, ownRank};
}

Tensor Expander::positionIn(Table groups) {
  SmallVector<int32_t> positions(distribution.ranks(), -1);
  for (const auto &group : rowsOf(groups))
    for (auto [position, member] : llvm::enumerate(group))
      positions[member] = static_cast<int32_t>(position);
  return lookUp(positions);
}

Tensor Expander::peersIn(Table pairs) {
  SmallVector<int32_t> sources(distribution.ranks(), -1), targets = sources;
  for (const auto &pair : rowsOf(pairs)) {
    sources[pair[1]] = static_cast<int32_t>(pair[0]);
    targets[pair[0]] = static_cast<int32_t>(pair[1]);
  }
  Tensor source = lookUp(sources);
  return peers(source, lookUp(targets));
}

Type bytesTypeOf(Type type) {
  return getTensorType(
      {bytesOf(type)},
      IntegerType::get(type.getContext(), 8, IntegerType::Unsigned));
}

Value Expander::toBytes(Value x) {
  return ReinterpretOp::create(b, bytesTypeOf(x.getType()), x);
}

Tensor Expander::receive(const Transfer &transfer, ValueRange operands,
                         Type type) {
  LibraryCallOp call = createTransfer(b, format::kRunTransfer, transfer,
                                      operands, bytesTypeOf(type));
  return {b, ReinterpretOp::create(b, type, call.getResult(0))};
}

Tensor Expander::collect(Transfer transfer, Table groups, Tensor x,
                         ArrayRef<Size> shape, Value peers) {
  SmallVector<Attribute> &known = distribution.groups;
  transfer.route = llvm::find(known, groups) - known.begin();
  if (transfer.route == std::ssize(known))
    known.push_back(groups);
  transfer.comparesSizes = ranges.isLocal(product(x.shape()));
  SmallVector<Value> operands = {toBytes(x)};
  if (peers)
    operands.push_back(peers);
  return receive(transfer, operands, getTensorType(shape, x.element()));
}

/// Narrow floats are added as f32, like any other sum.
Tensor Expander::reduceInMPI(const Transfer &transfer, Table groups, Tensor x,
                             ArrayRef<Size> shape) {
  Type element = x.element();
  if (isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 32)
    x = x.convert(b.getF32Type());
  return collect(transfer, groups, x, shape).convert(element);
}

/// Combines the rows, or only the first `count`, as a tree of neighbours.
Tensor Expander::fold(Tensor rows, Region &combiner,
                      std::optional<Tensor> count) {
  Shape shape = rows.shape();
  int64_t left = shape.front().constantTerm();
  shape.erase(shape.begin());
  Size length = product(shape);
  rows = rows.reshape({left, length});
  for (int64_t span = 1; left > 1; span *= 2, left = (left + 1) / 2) {
    Shape half = {left / 2, length};
    Tensor pairs =
        rows.slice(0, 0, left / 2 * 2).reshape({left / 2, 2, length});
    Tensor first = pairs.slice(1, 0, 1).reshape(half),
           second = pairs.slice(1, 1, 1).reshape(half);
    auto map =
        MapOp::create(b, Value(first).getType(), ValueRange{first, second},
                      ArrayRef<int64_t>{0, 1});
    copyBody(b, combiner.front(), map.getComputation());
    Tensor next(b, map);
    if (count) {
      Tensor start = (Tensor::iota(b, half, count->element(), 0) * 2.0 + 1.0) *
                     static_cast<double>(span);
      next = (start < *count).choose(next, first);
    }
    rows = left % 2 == 0
               ? next
               : Tensor::concatenate({next, rows.slice(0, left - 1, 1)}, 0);
  }
  return rows.reshape(shape);
}

/// Each member gets the combination of one row of `parts`.
Tensor Expander::reduceScatter(Tensor parts, Region &combiner, Table groups) {
  Shape shape = parts.shape();
  if (auto transfer = findReductionOfMPI(Kind::ReduceScatter, combiner))
    return reduceInMPI(*transfer, groups, parts, ArrayRef(shape).drop_front());
  return fold(collect({Kind::AllToAll}, groups, parts, shape), combiner, {});
}

Tensor Expander::allReduce(Tensor x, Region &combiner, Table groups) {
  /// Up to this size one round of messages beats two rounds of smaller ones.
  constexpr int64_t kMaxGatheredBytes = 256L * 1024;
  if (auto transfer = findReductionOfMPI(Kind::AllReduce, combiner))
    return reduceInMPI(*transfer, groups, x, x.shape());

  int64_t members = widthOf(groups);
  SmallVector<int32_t> counts(distribution.ranks());
  for (const auto &group : rowsOf(groups))
    for (int64_t member : group)
      counts[member] = static_cast<int32_t>(group.size());
  if (!llvm::all_equal(counts))
    return fold(gather(x, groups), combiner, lookUp(counts));
  if (members == 2 || ranges.typicalOf(bytesOf(Value(x).getType())) <=
                          kMaxGatheredBytes / members)
    return fold(gather(x, groups), combiner, {});

  Size length = product(x.shape());
  Size part = ranges.floorDiv(length + (members - 1), members);
  Padding padding({0}, {part * members - length}, {0});
  Value padded =
      createZeroPad(b, b.getLoc(), x.reshape({length}), padding, ranges);
  Tensor own = reduceScatter(Tensor(b, padded).reshape({members, part}),
                             combiner, groups);
  return join(gather(own, groups), 0).slice(0, 0, length).reshape(x.shape());
}

/// A position in the group.
Tensor Expander::rootOf(Operation *op, unsigned number) {
  if (!op->hasAttr("has_dynamic_root"))
    return Tensor::splat(b, {}, b.getI32Type(), 0);
  return {b, createElement(b, b.getLoc(), op->getOperands().back(), number)};
}

Table groupsOf(auto op) { return cast<Table>(op.getReplicaGroups()); }

Value Expander::expand(AllGatherOp op, Tensor x, OpResult) {
  return join(gather(x, groupsOf(op)), op.getAllGatherDimAttr().getInt());
}

Value Expander::expand(AllReduceOp op, Tensor x, OpResult) {
  return allReduce(x, op.getComputation(), groupsOf(op));
}

Value Expander::expand(AllToAllOp op, Tensor x, OpResult) {
  int64_t dimension = op.getSplitDimensionAttr().getInt(),
          members = widthOf(groupsOf(op));
  Tensor parts = split(x, dimension, members,
                       ranges.floorDiv(x.shape()[dimension], members));
  return join(collect({Kind::AllToAll}, groupsOf(op), parts, parts.shape()),
              op.getConcatDimensionAttr().getInt());
}

Value Expander::expand(CollectiveBroadcastOp op, Tensor x, OpResult result) {
  Tensor root = rootOf(op, result.getResultNumber());
  return collect({Kind::Broadcast}, groupsOf(op), x, x.shape(),
                 peers(root, root));
}

Value Expander::expand(CollectivePermuteOp op, Tensor x, OpResult result) {
  Value ends = peersIn(op.getSourceTargetPairs());
  return receive({Kind::Permute}, {toBytes(x), ends}, result.getType());
}

Value Expander::expand(CollectiveReduceOp op, Tensor x, OpResult result) {
  Tensor total = allReduce(x, op.getComputation(), groupsOf(op));
  Tensor root = rootOf(op, result.getResultNumber());
  return positionIn(groupsOf(op))
      .equals(root)
      .broadcast(x.shape(), {})
      .choose(total, 0.0);
}

Value Expander::expand(ReduceScatterOp op, Tensor x, OpResult result) {
  int64_t dimension = op.getScatterDimensionAttr().getInt();
  return reduceScatter(
      split(x, dimension, widthOf(groupsOf(op)), shapeOf(result)[dimension]),
      op.getComputation(), groupsOf(op));
}

Value Expander::expand(ShardOp op, Tensor x, OpResult result) {
  ShardingAttr sharding = op.getSharding();
  Shape sizes = shapeOf(result);
  Tensors coordinates =
      coordinatesOf(positionIn(sharding.getHolders()).convert(b.getI64Type()),
                    Shape(sharding.getParts().asArrayRef()));
  SmallVector<Value> starts;
  for (auto [coordinate, size, parts] :
       llvm::zip(coordinates, sizes, sharding.getParts().asArrayRef()))
    starts.push_back(parts == 1 ? indexOf(b, 0)
                                : coordinate * indexOf(b, size));
  return DynamicSliceOp::create(b, result.getType(), x, starts, sizes);
}

Value Expander::expand(UnshardOp op, Tensor x, OpResult) {
  warnOfGather(op);
  Shape shape(op.getSharding().getParts().asArrayRef());
  shape.append(x.shape());
  SmallVector<int64_t> order;
  for (int64_t dimension : llvm::seq(std::ssize(x.shape())))
    order.append({dimension, std::ssize(x.shape()) + dimension});
  return gather(x, op.getSharding().getHolders())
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

SmallVector<Value> Expander::expand(Operation *op) {
  using Values = SmallVector<Value>;
  return TypeSwitch<Operation *, Values>(op)
      .Case<PartitionIdOp, ReplicaIdOp>([&](auto id) {
        auto partitions = static_cast<double>(distribution.partitions);
        Tensor number = isa<ReplicaIdOp>(op) ? rank() / partitions
                                             : rank().apply<RemOp>(partitions);
        return Values{number.convert(getElementTypeOrSelf(id.getType()))};
      })
      .Case([&](SendToOp send) {
        Value ends = peersIn(send.getSourceTargetPairs());
        createTransfer(b, format::kRunTransfer, {Kind::Send, send.getChannel()},
                       {toBytes(send.getOperand()), ends}, {});
        return Values();
      })
      .Case([&](ReceiveOp received) {
        Transfer transfer = {.kind = Kind::Receive,
                             .route = received.getChannel(),
                             .inputs = 0,
                             .expectedBytes =
                                 bytesOf(received.getType()).constantTerm()};
        return Values{receive(transfer,
                              Value(peersIn(received.getSourceTargetPairs())),
                              received.getType())};
      })
      .Case<AllGatherOp, AllReduceOp, AllToAllOp, CollectiveBroadcastOp,
            CollectivePermuteOp, CollectiveReduceOp, ReduceScatterOp, ShardOp,
            UnshardOp>([&](auto typed) {
        Values values;
        for (auto [operand, result] :
             llvm::zip(op->getOperands(), op->getResults())) {
          // A combiner may be wider than its operand.
          Tensor x = Tensor(b, operand).convert(getElementTypeOrSelf(result));
          values.push_back(
              Tensor(b, expand(typed, x, result)).reshape(shapeOf(result)));
        }
        return values;
      });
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
      IRRewriter(op).replaceOp(op, expand(op));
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
