#include "StableHLO/Builders/ShapeOperands.h"
#include "StableHLO/Distribute/Passes.h"
#include "StableHLO/IR/Processes.h"
#include "StableHLO/IR/Verify.h"
#include "format/Transfer.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_NUMBERRANKSPASS
#include "StableHLO/Distribute/Passes.h.inc"

namespace {

/// Whether the op passes between a tensor and its shard in the forms that JAX
/// used before Shardy's ops.
bool isShardBoundary(Operation *op) {
  auto call = dyn_cast<CustomCallOp>(op);
  return call &&
         llvm::is_contained<StringRef>(
             {"SPMDFullToShardShape", "SPMDShardToFullShape",
              "xla.sdy.GlobalToLocalShape", "xla.sdy.LocalToGlobalShape"},
             call.getCallTargetName());
}

bool hasPairs(Operation *op) {
  return isa<CollectivePermuteOp, RecvOp, SendOp>(op);
}

StringRef tableNameOf(Operation *op) {
  return hasPairs(op) ? "source_target_pairs" : "replica_groups";
}

/// What the ids of an op stand for.
enum class Ids : uint8_t {
  Replicas,
  Partitions,
  ReplicasOfAllPartitions,
  Ranks
};

Ids idsOf(Operation *op) {
  auto channel = op->getAttrOfType<ChannelHandleAttr>("channel_handle");
  if (op->hasAttr("use_global_device_ids"))
    return Ids::Ranks;
  if (!channel || channel.getHandle() <= 0)
    return Ids::Replicas;
  return hasPairs(op) || isa<AllToAllOp, CollectiveBroadcastOp>(op)
             ? Ids::Partitions
             : Ids::ReplicasOfAllPartitions;
}

AxisRefAttr toAxis(Attribute axisOrName) {
  if (auto name = dyn_cast<StringAttr>(axisOrName))
    return AxisRefAttr::get(name.getContext(), name, nullptr);
  return cast<AxisRefAttr>(axisOrName);
}

FailureOr<RankTable> readTable(Operation *op) {
  Attribute given = op->getAttr(tableNameOf(op));
  if (auto table = dyn_cast_or_null<DenseIntElementsAttr>(given)) {
    if (table.getType().getRank() == 2 &&
        (!hasPairs(op) ||
         (table.getType().getDimSize(1) == 2 &&
          llvm::none_of(table, std::mem_fn(&APInt::isNegative)))))
      return rowsOf(table);
  } else if (auto axes = dyn_cast_or_null<ReplicaGroupMeshAxesAttr>(given)) {
    if (auto mesh = dyn_cast<MeshAttr>(axes.getMesh()))
      return groupsAlong(mesh, llvm::map_to_vector(axes.getAxes(), toAxis),
                         op->getLoc());
  }
  return emitError(op->getLoc())
         << op->getName().getStringRef()
         << " needs a table of processes as its " << tableNameOf(op);
}

struct Grid {
  int64_t replicas = 1, partitions = 1;

  int64_t ranks() const { return replicas * partitions; }
  int64_t countOf(Ids ids) const {
    return ids == Ids::Ranks        ? ranks()
           : ids == Ids::Partitions ? partitions
                                    : replicas;
  }
  /// Grows so that `id` exists.
  void include(Ids ids, int64_t id) {
    int64_t &count =
        ids == Ids::Partitions || ids == Ids::Ranks ? partitions : replicas;
    count = std::max(count, std::min(id, kMaxRanks) + 1);
  }
  RankTable toRanks(Ids ids, const RankTable &table) const;
};

RankTable Grid::toRanks(Ids ids, const RankTable &table) const {
  if (ids == Ids::Ranks)
    return table;
  RankTable groups;
  for (const auto &row : table)
    for (int64_t other :
         llvm::seq(ids == Ids::Partitions ? replicas : partitions)) {
      if (other == 0 || ids != Ids::ReplicasOfAllPartitions)
        groups.emplace_back();
      for (int64_t id : row)
        groups.back().push_back(ids == Ids::Partitions
                                    ? other * partitions + id
                                    : id * partitions + other);
    }
  return groups;
}

/// For an op that leaves each process alone.
LogicalResult bypass(Operation *op, bool getsZeros) {
  if (op->getNumResults() > op->getNumOperands())
    return emitError(op->getLoc()) << op->getName() << " lacks an operand";
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  for (auto [operand, result] :
       llvm::zip(op->getOperands(), op->getResults())) {
    if (operand.getType() != result.getType() &&
        (isShardBoundary(op) ||
         failed(verifyCompatibleShape(operand.getType(), result.getType()))))
      return emitError(op->getLoc())
             << "among groups of one, " << op->getName() << " cannot make "
             << result.getType() << " of " << operand.getType();
    Value value = createCast(builder, operand, getElementTypeOrSelf(result));
    if (getsZeros)
      value = createZerosLike(builder, value);
    // A conversion keeps the declared type, which may be more or less static.
    if (value.getType() != result.getType())
      value = ConvertOp::create(builder, result.getType(), value);
    result.replaceAllUsesWith(value);
  }
  op->erase();
  return success();
}

/// A future that goes anywhere else is left, and refused for its type.
void runAtOnce(AsyncStartOp start) {
  if (!llvm::all_of(start->getUsers(), llvm::IsaPred<AsyncDoneOp>))
    return;
  IRRewriter rewriter(start);
  Operation *terminator = start.getBody().front().getTerminator();
  rewriter.inlineBlockBefore(terminator->getBlock(), start, start.getInputs());
  for (Operation *done : llvm::to_vector(start->getUsers()))
    rewriter.replaceOp(done, terminator->getOperands());
  terminator->erase();
  start.erase();
}

void upgrade(CrossReplicaSumOp old) {
  IRRewriter rewriter(old);
  auto sum = rewriter.replaceOpWithNewOp<AllReduceOp>(
      old, old.getType(), old.getOperand(), /*use_global_device_ids=*/false,
      old.getReplicaGroups(), /*channel_handle=*/nullptr);
  fillWithSum(sum.getComputation(), getElementTypeOrSelf(sum.getResult(0)));
}

LogicalResult checkSupported(Operation *op) {
  auto withHost = op->getAttrOfType<BoolAttr>("is_host_transfer");
  if (!isa<InfeedOp, OutfeedOp>(op) &&
      !(isa<SendOp, RecvOp>(op) && withHost && withHost.getValue()))
    return success();
  return emitError(op->getLoc()) << op->getName().getStringRef()
                                 << " is not supported: it talks to a host "
                                    "while the program runs; pass "
                                    "the data as arguments and results instead";
}

/// Whether every process must be in one of the op's groups.
bool takesAll(Operation *op) {
  return !hasPairs(op) && !isa<CollectiveBroadcastOp>(op);
}

/// The program has `count` processes of the kind that the table names.
LogicalResult checkIds(Operation *op, const RankTable &table, int64_t count) {
  StringRef name = op->getName().getStringRef();
  int64_t named = 0;
  for (const auto &row : table) {
    named += std::ssize(row);
    if (int64_t id = *llvm::max_element(row); id >= count)
      return emitError(op->getLoc())
             << name << " names the process " << id << ", but the program has "
             << count << " of that kind";
  }
  if (takesAll(op) && named != count)
    return emitError(op->getLoc())
           << "the groups of " << name << " have " << named
           << " processes, but the program has " << count;
  return success();
}

class Numberer {
public:
  explicit Numberer(ModuleOp module) : module(module) {}

  LogicalResult run();

private:
  LogicalResult findGrid();
  LogicalResult renumber(Operation *op, RankTable table);
  LogicalResult dropTokens(Operation *op, DenseIntElementsAttr pairs);
  LogicalResult removeIfAlone(Operation *op) const;
  void describe(func::FuncOp entry);

  ModuleOp module;
  Grid grid;
  llvm::MapVector<Operation *, RankTable> tables;
  SetVector<int64_t> channels;
  /// Whether any op depends on the rank.
  bool knowsRanks = false;
};

LogicalResult Numberer::findGrid() {
  for (auto [name, count] : {std::pair(kReplicaCount, &grid.replicas),
                             {kPartitionCount, &grid.partitions}})
    if (auto given = dyn_cast_or_null<IntegerAttr>(module->removeAttr(name)))
      *count =
          std::max<int64_t>(1, given.getValue().getLimitedValue(INT32_MAX));
  bool isDeclared = grid.ranks() > 1;
  WalkResult all = module.walk([&](Operation *op) -> WalkResult {
    if (failed(checkSupported(op)))
      return failure();
    if (!isCollective(op) && !hasPairs(op))
      return success();
    FailureOr<RankTable> table = readTable(op);
    if (failed(table))
      return failure();
    for (const auto &row : tables[op] = *table)
      if (!isDeclared)
        grid.include(idsOf(op), *llvm::max_element(row));
    return success();
  });
  if (grid.ranks() > kMaxRanks)
    return emitError(module.getLoc())
           << "the program is written for at least " << grid.ranks()
           << " processes, but the limit is " << kMaxRanks;
  return failure(all.wasInterrupted());
}

LogicalResult Numberer::dropTokens(Operation *op, DenseIntElementsAttr pairs) {
  int64_t handle =
      op->getAttrOfType<ChannelHandleAttr>("channel_handle").getHandle();
  channels.insert(handle);
  if (std::ssize(channels) > format::kMaxChannels)
    return emitError(op->getLoc()) << "the program has more than the limit of "
                                   << format::kMaxChannels << " channels";
  auto channel =
      static_cast<uint32_t>(llvm::find(channels, handle) - channels.begin());
  ImplicitLocOpBuilder b(op->getLoc(), op);
  SmallVector<Value> results;
  SmallVector<Operation *> parts;
  for (Value input : op->getOperands().drop_back())
    parts.push_back(SendToOp::create(b, input, channel, pairs));
  for (Value old : op->getResults().drop_back()) {
    parts.push_back(ReceiveOp::create(b, old.getType(), channel, pairs));
    results.push_back(parts.back()->getResult(0));
  }
  results.push_back(op->getOperands().back());
  IRRewriter(op).replaceOp(op, results);
  return success(llvm::all_of(
      parts, [](Operation *part) { return succeeded(verify(part)); }));
}

LogicalResult Numberer::renumber(Operation *op, RankTable table) {
  Ids ids = idsOf(op);
  if (table.empty() && takesAll(op))
    table = {llvm::to_vector(llvm::seq(grid.countOf(ids)))};
  if (failed(checkIds(op, table, grid.countOf(ids))))
    return failure();

  table = grid.toRanks(ids, table);
  bool isAlone =
      std::ssize(table) == grid.ranks() &&
      llvm::all_of(table, [](const auto &row) { return llvm::all_equal(row); });
  knowsRanks |= grid.ranks() > 1 || isa<SendOp, RecvOp>(op);
  if (!isa<SendOp, RecvOp>(op) && (isAlone || table.empty()))
    return bypass(op, table.empty());
  DenseIntElementsAttr ranks =
      getRankTable(op->getContext(), table, hasPairs(op) ? 2 : 0);
  if (isa<SendOp, RecvOp>(op))
    return dropTokens(op, ranks);
  op->setAttr(tableNameOf(op), ranks);
  return verify(op, /*verifyRecursively=*/false);
}

LogicalResult Numberer::removeIfAlone(Operation *op) const {
  if (isShardBoundary(op)) {
    if (grid.ranks() == 1)
      return bypass(op, /*getsZeros=*/false);
    return emitError(op->getLoc())
           << cast<CustomCallOp>(op).getCallTargetName()
           << " is an old form of shard_map, which Plait reads only for one "
              "device; export with JAX 0.10 or later, and leave "
              "jax_use_shardy_partitioner on";
  }
  if ((isa<ReplicaIdOp>(op) && grid.replicas == 1) ||
      (isa<PartitionIdOp>(op) && grid.partitions == 1)) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    IRRewriter(op).replaceOp(
        op, createInteger(b, 0, getElementTypeOrSelf(op->getResult(0))));
  }
  return success();
}

void Numberer::describe(func::FuncOp entry) {
  using enum Distribution::Kind;
  auto mesh = dyn_cast_or_null<MeshAttr>(module->removeAttr(kMesh));
  bool hasManualCode = module->removeAttr(kHasManualCode) != nullptr;
  auto automatic =
      dyn_cast_or_null<ArrayAttr>(module->removeAttr(kAutomaticAxes));
  if (!mesh && grid.ranks() == 1 && !knowsRanks)
    return;

  Distribution::Kind kind = Sharded;
  if (grid.replicas > 1 || (grid.ranks() > 1 && knowsRanks && !hasManualCode))
    kind = Stacked;
  else if (grid.ranks() > 1 && !hasManualCode)
    kind = Replicated;
  if (kind == Replicated)
    emitWarning(entry.getLoc())
        << "the program relies on automatic partitioning over " << grid.ranks()
        << " devices, so each rank computes all of it; divide the work with "
           "jax.shard_map";
  else if (automatic)
    emitWarning(entry.getLoc())
        << "the program relies on automatic partitioning over the axes "
        << automatic
        << ", so the ranks along them all compute the same; name them in "
           "jax.shard_map";

  Builder b(module);
  SmallVector<MeshAxisAttr> axes;
  if (grid.replicas > 1)
    axes.push_back(b.getAttr<MeshAxisAttr>("replica", grid.replicas));
  if (mesh &&
      countDevices(mesh, module.getLoc()).value_or(0) == grid.partitions)
    llvm::append_range(axes, mesh.getAxes());
  else if (grid.partitions > 1)
    axes.push_back(b.getAttr<MeshAxisAttr>("partition", grid.partitions));
  Distribution{kind, b.getAttr<MeshAttr>(axes, nullptr), grid.partitions,
               knowsRanks || (grid.ranks() > 1 && kind != Replicated)}
      .attachTo(entry);
}

LogicalResult Numberer::run() {
  SmallVector<AsyncStartOp> starts;
  module.walk([&](AsyncStartOp start) { starts.push_back(start); });
  llvm::for_each(starts, runAtOnce);
  module.walk(upgrade);
  if (failed(findGrid()))
    return failure();
  for (auto &[op, table] : tables)
    if (failed(renumber(op, table)))
      return failure();
  if (module
          .walk([&](Operation *op) -> WalkResult { return removeIfAlone(op); })
          .wasInterrupted())
    return failure();
  module.walk([&](Operation *op) {
    knowsRanks |= isa<PartitionIdOp, ReplicaIdOp>(op);
  });
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic())
      describe(function);
  return success();
}

struct NumberRanksPass : impl::NumberRanksPassBase<NumberRanksPass> {
  void runOnOperation() override {
    if (failed(Numberer(getOperation()).run()))
      signalPassFailure();
  }
};

} // namespace
} // namespace plait::stablehlo
