#include "StableHLO/Import/Shardy.h"

#include "StableHLO/IR/Ops.h"
#include "StableHLO/IR/Processes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace plait::stablehlo {

Attribute getShardyStandIn(Attribute mesh, ArrayAttr dimensions,
                           ArrayAttr unreduced) {
  return DictionaryAttr::get(
      mesh.getContext(),
      {{"mesh", mesh}, {"dimensions", dimensions}, {"unreduced", unreduced}});
}

static bool isNamed(Operation *op, ArrayRef<StringRef> names) {
  return llvm::is_contained(names, op->getName().getStringRef());
}

/// Bytecode surrounds Shardy's ops with casts between VHLO and builtin types,
/// which are the same types here.
static bool isAnnotation(Operation *op) {
  if (auto call = dyn_cast<CustomCallOp>(op))
    return call.getCallTargetNameAttr() &&
           call.getCallTargetName() == "Sharding";
  return isa<UnrealizedConversionCastOp>(op) ||
         isNamed(op, {"sdy.mesh", "sdy.reshard", "sdy.sharding_constraint"});
}

namespace {

using Axes = SmallVector<AxisRefAttr>;

/// How a value lies on the ranks.
struct Layout {
  /// Null if the mesh is not that of the whole program.
  ShardingAttr sharding;
  /// The groups of ranks that each hold one term of a sum. Null if none do.
  DenseIntElementsAttr addends;
};

class Adopter {
public:
  explicit Adopter(ModuleOp module)
      : module(module), b(module.getLoc(), module) {}

  LogicalResult run();

private:
  LogicalResult readMeshes();
  MeshAttr meshOf(Attribute meshOrName) const;
  /// Only the `manual` axes count, or all if that is null. The first mesh of
  /// several devices with manual axes becomes the main one.
  FailureOr<Layout> layoutOf(Attribute sharding, ArrayAttr manual);
  /// An operand of a manual computation as its body sees it, and the reverse.
  FailureOr<Value> enter(Value whole, Type type, Attribute sharding,
                         ArrayAttr manual);
  FailureOr<Value> leave(Value shard, Type type, Attribute sharding,
                         ArrayAttr manual);
  LogicalResult inlineManual(Operation *op);
  LogicalResult adopt(Operation *op);
  LogicalResult keepDeclared(func::FuncOp function);
  void describeModule();

  ModuleOp module;
  ImplicitLocOpBuilder b;
  DenseMap<Attribute, MeshAttr> meshes;
  int64_t devices = 1;
  MeshAttr mainMesh;
  bool hasManualCode = false;
  DenseSet<StringRef> manualAxes;
};

LogicalResult Adopter::readMeshes() {
  if (auto partitions = module->getAttrOfType<IntegerAttr>(kPartitionCount))
    devices = partitions.getValue().getLimitedValue(INT64_MAX);
  for (Operation &op : module.getOps()) {
    auto mesh = op.getAttrOfType<MeshAttr>("mesh");
    if (!mesh || !isNamed(&op, {"sdy.mesh"}))
      continue;
    FailureOr<int64_t> count = countDevices(mesh, op.getLoc());
    if (failed(count))
      return failure();
    meshes[op.getAttr("sym_name")] = mesh;
    if (*count > devices ||
        (*count == devices && !mainMesh && !mesh.getAxes().empty()))
      mainMesh = mesh;
    devices = std::max(devices, *count);
  }
  return success();
}

MeshAttr Adopter::meshOf(Attribute meshOrName) const {
  if (auto name = dyn_cast_or_null<FlatSymbolRefAttr>(meshOrName))
    return meshes.lookup(name.getAttr());
  return dyn_cast_or_null<MeshAttr>(meshOrName);
}

std::optional<Axes> axesIn(Attribute list, ArrayAttr manual) {
  auto array = dyn_cast_or_null<ArrayAttr>(list);
  if (!array || !llvm::all_of(array, llvm::IsaPred<AxisRefAttr>))
    return std::nullopt;
  return llvm::filter_to_vector(
      array.getAsRange<AxisRefAttr>(), [&](AxisRefAttr axis) {
        return !manual ||
               llvm::is_contained(
                   manual, StringAttr::get(axis.getContext(), axis.getName()));
      });
}

FailureOr<Layout> Adopter::layoutOf(Attribute sharding, ArrayAttr manual) {
  auto refuse = [&] {
    return b.emitError("a sharding is damaged, or its mesh is not defined, or "
                       "it is of a kind that is not supported yet");
  };
  auto fields = dyn_cast<DictionaryAttr>(sharding);
  MeshAttr mesh = fields ? meshOf(fields.get("mesh")) : nullptr;
  if (!mesh || !fields.getAs<ArrayAttr>("dimensions"))
    return refuse();
  FailureOr<int64_t> count = countDevices(mesh, b.getLoc());
  if (failed(count))
    return failure();
  if (*count == 1)
    return Layout();
  if (*count != devices)
    return b.emitError() << "a mesh has " << *count
                         << " devices, but the program has " << devices;
  if (manual && !std::exchange(hasManualCode, true))
    mainMesh = mesh;

  Axes all;
  SmallVector<int64_t> parts;
  SmallVector<Attribute> names;
  for (Attribute dimension : fields.getAs<ArrayAttr>("dimensions")) {
    std::optional<Axes> axes = axesIn(dimension, manual);
    if (!axes)
      return refuse();
    FailureOr<RankTable> groups = groupsAlong(mesh, *axes, b.getLoc());
    if (failed(groups))
      return failure();
    parts.push_back(std::ssize(groups->front()));
    names.push_back(b.getStringAttr(llvm::join(
        llvm::map_range(*axes, [](AxisRefAttr x) { return x.getName(); }),
        "*")));
    all.append(*axes);
  }
  std::optional<Axes> unreduced = axesIn(fields.get("unreduced"), manual);
  if (!unreduced)
    return refuse();
  FailureOr<RankTable> holders = groupsAlong(mesh, all, b.getLoc());
  FailureOr<RankTable> addends = groupsAlong(mesh, *unreduced, b.getLoc());
  if (failed(holders) || failed(addends))
    return failure();
  return Layout{b.getAttr<ShardingAttr>(b.getDenseI64ArrayAttr(parts),
                                        b.getArrayAttr(names),
                                        getRankTable(b.getContext(), *holders)),
                unreduced->empty() ? nullptr
                                   : getRankTable(b.getContext(), *addends)};
}

LogicalResult requireType(Value value, Type type, Location location) {
  if (value.getType() == type)
    return success();
  return emitError(location)
         << "sdy.manual_computation turns " << value.getType() << " into "
         << type << ", although no axis divides it";
}

/// With any channel but 0, an op's ids are those of partitions.
ChannelHandleAttr betweenPartitions(MLIRContext *context) {
  return ChannelHandleAttr::get(context, /*handle=*/1, /*type=*/0);
}

FailureOr<Value> Adopter::enter(Value whole, Type type, Attribute sharding,
                                ArrayAttr manual) {
  FailureOr<Layout> layout = layoutOf(sharding, manual);
  if (failed(layout))
    return failure();
  Value shard = whole;
  if (isSplit(layout->sharding))
    shard = ShardOp::create(b, type, whole, layout->sharding);
  else if (failed(requireType(whole, type, b.getLoc())))
    return failure();
  if (!layout->addends)
    return shard;
  // The first of each group keeps the value, and the others get zeros.
  RankTable keepers;
  for (const auto &group : rowsOf(layout->addends))
    keepers.push_back({group.front(), group.front()});
  return Value(CollectivePermuteOp::create(
      b, type, shard, getRankTable(b.getContext(), keepers),
      betweenPartitions(b.getContext())));
}

FailureOr<Value> Adopter::leave(Value shard, Type type, Attribute sharding,
                                ArrayAttr manual) {
  FailureOr<Layout> layout = layoutOf(sharding, manual);
  if (failed(layout))
    return failure();
  if (layout->addends) {
    auto sum =
        AllReduceOp::create(b, shard.getType(), shard,
                            /*use_global_device_ids=*/true, layout->addends,
                            betweenPartitions(b.getContext()));
    fillWithSum(sum.getComputation(), getElementTypeOrSelf(shard));
    shard = sum.getResult(0);
  }
  if (isSplit(layout->sharding))
    return Value(UnshardOp::create(b, type, shard, layout->sharding));
  if (failed(requireType(shard, type, b.getLoc())))
    return failure();
  return shard;
}

/// Whether a manual computation has the body and the attributes that it needs.
bool isWellFormed(Operation *op) {
  auto ins = op->getAttrOfType<ArrayAttr>("in_shardings"),
       outs = op->getAttrOfType<ArrayAttr>("out_shardings"),
       manual = op->getAttrOfType<ArrayAttr>("manual_axes");
  if (!ins || !outs || !manual ||
      !llvm::all_of(manual, llvm::IsaPred<StringAttr>) ||
      op->getNumRegions() != 1 || !op->getRegion(0).hasOneBlock())
    return false;
  Block &body = op->getRegion(0).front();
  return !body.empty() && isNamed(&body.back(), {"sdy.return"}) &&
         body.back().getNumResults() == 0 &&
         llvm::all_equal<size_t>(
             {ins.size(), op->getNumOperands(), body.getNumArguments()}) &&
         llvm::all_equal<size_t>(
             {outs.size(), op->getNumResults(), body.back().getNumOperands()});
}

LogicalResult Adopter::inlineManual(Operation *op) {
  if (!isWellFormed(op))
    return b.emitError("the body of sdy.manual_computation must take its "
                       "operands and return its results, each with a sharding");
  Block &body = op->getRegion(0).front();
  auto manual = op->getAttrOfType<ArrayAttr>("manual_axes");
  manualAxes.insert_range(manual.getAsValueRange<StringAttr>());

  b.setInsertionPoint(op);
  for (auto [whole, shard, sharding] :
       llvm::zip(op->getOperands(), body.getArguments(),
                 op->getAttrOfType<ArrayAttr>("in_shardings"))) {
    FailureOr<Value> inner = enter(whole, shard.getType(), sharding, manual);
    if (failed(inner))
      return failure();
    shard.replaceAllUsesWith(*inner);
  }
  Operation *end = &body.back();
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         body.getOperations());
  for (auto [whole, shard, sharding] :
       llvm::zip(op->getResults(), end->getOperands(),
                 op->getAttrOfType<ArrayAttr>("out_shardings"))) {
    FailureOr<Value> outer = leave(shard, whole.getType(), sharding, manual);
    if (failed(outer))
      return failure();
    whole.replaceAllUsesWith(*outer);
  }
  end->erase();
  return success();
}

LogicalResult Adopter::adopt(Operation *op) {
  b.setLoc(op->getLoc());
  if (auto groups =
          op->getAttrOfType<ReplicaGroupMeshAxesAttr>("replica_groups"))
    if (MeshAttr mesh = meshOf(groups.getMesh()))
      op->setAttr("replica_groups",
                  b.getAttr<ReplicaGroupMeshAxesAttr>(mesh, groups.getAxes()));
  if (isNamed(op, {"sdy.manual_computation"})) {
    if (failed(inlineManual(op)))
      return failure();
  } else if (isAnnotation(op) &&
             llvm::equal(op->getOperandTypes(), op->getResultTypes())) {
    op->replaceAllUsesWith(op->getOperands());
  } else if (!isNamed(op, {"sdy.sharding_group"})) {
    return success();
  }
  // An op that uses its own result is left for the verifier.
  if (op->use_empty())
    op->erase();
  return success();
}

LogicalResult Adopter::keepDeclared(func::FuncOp function) {
  b.setLoc(function.getLoc());
  for (StringAttr name :
       {function.getArgAttrsAttrName(), function.getResAttrsAttrName()}) {
    auto all = function->getAttrOfType<ArrayAttr>(name);
    if (!all || !llvm::all_of(all, llvm::IsaPred<DictionaryAttr>))
      continue;
    SmallVector<Attribute> kept;
    for (NamedAttrList attributes : all.getAsRange<DictionaryAttr>()) {
      if (Attribute declared = attributes.get("sdy.sharding")) {
        FailureOr<Layout> layout = layoutOf(declared, /*manual=*/nullptr);
        if (failed(layout))
          return failure();
        if (layout->sharding)
          attributes.set(kSharding, layout->sharding);
      }
      kept.push_back(attributes.getDictionary(b.getContext()));
    }
    function->setAttr(name, b.getArrayAttr(kept));
  }
  return success();
}

void Adopter::describeModule() {
  if (devices > 1)
    module->setAttr(kPartitionCount, b.getI64IntegerAttr(devices));
  if (hasManualCode)
    module->setAttr(kHasManualCode, b.getUnitAttr());
  if (!mainMesh)
    return;
  module->setAttr(kMesh, mainMesh);
  SmallVector<StringRef> automatic;
  for (MeshAxisAttr axis : mainMesh.getAxes())
    if (axis.getSize() > 1 && !manualAxes.contains(axis.getName()))
      automatic.push_back(axis.getName());
  if (!automatic.empty())
    module->setAttr(kAutomaticAxes, b.getStrArrayAttr(automatic));
}

LogicalResult Adopter::run() {
  if (failed(readMeshes()) ||
      module.walk([&](Operation *op) -> WalkResult { return adopt(op); })
          .wasInterrupted())
    return failure();
  // Without manual code nothing could use a shard.
  for (auto function : module.getOps<func::FuncOp>())
    if (hasManualCode && failed(keepDeclared(function)))
      return failure();
  describeModule();
  return success();
}

} // namespace

LogicalResult adoptShardings(ModuleOp module) { return Adopter(module).run(); }

} // namespace plait::stablehlo
