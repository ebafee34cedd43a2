#include "Plan/Transforms/Passes.h"

#include "Plan/Transforms/Partition/Placement.h"
#include "Plan/Transforms/Weights.h"
#include "StableHLO/IR/EntryAttributes.h"
#include "Support/Dataflow.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

#include <map>

using namespace mlir;

namespace plait::plan {

#define GEN_PASS_DEF_PARTITIONPASS
#include "Plan/Transforms/Passes.h.inc"

namespace {

/// Ops of one level and one backend never wait for another backend in between,
/// so such groups, taken by rising level, cannot form a cycle.
struct Group {
  unsigned level = 0;
  /// A position in the list of backends, or `kControl`.
  int backend = kControl;

  static constexpr int kControl = -1;
  auto operator<=>(const Group &) const = default;
};

class Partitioner {
public:
  Partitioner(func::FuncOp function, ArrayRef<Backend> backends)
      : function(function), backends(backends),
        weights(function, [&](Operation *op) { return isRecomputable(op); }),
        placement(function, backends,
                  [&](Operation *op) { return repeatable.contains(op); }) {}

  LogicalResult run(bool prefersDevices, Space callers) {
    findRepeatable(function.front());
    if (failed(placement.chooseCheapest()))
      return failure();
    if (!prefersDevices)
      placement.withdrawLosses(callers);
    placement.followUsers();
    formClusters(function.front());
    return success();
  }

private:
  bool isRecomputable(Operation *op) const {
    return llvm::any_of(
        backends, [&](Backend backend) { return backend.isRecomputable(op); });
  }

  /// A new op may get the address of an erased one.
  void erase(Operation *op) {
    repeatable.erase(op);
    op->erase();
  }

  void findRepeatable(Block &block);
  void formClusters(Block &block);
  Operation *formCluster(int backend, ArrayRef<Operation *> ops,
                         Operation *before);
  SmallVector<Operation *> withClones(int backend,
                                      ArrayRef<Operation *> ops) const;

  func::FuncOp function;
  ArrayRef<Backend> backends;
  WeightAnalysis weights;
  Placement placement;
  /// Ops that clusters repeat, where their backend can.
  DenseSet<Operation *> repeatable;
  /// The ops in their first order, in which definitions precede uses.
  DenseMap<Operation *, unsigned> order;
};

void Partitioner::findRepeatable(Block &block) {
  for (Operation &op : block) {
    order.try_emplace(&op, order.size());
    if (isControl(&op)) {
      for (Region &region : op.getRegions())
        findRepeatable(region.front());
      continue;
    }
    bool isWeight = weights.kindOf(&op) == WeightAnalysis::Kind::Weight;
    if (isWeight || isRecomputable(&op))
      repeatable.insert(&op);
    if (!isWeight)
      continue;
    // Whatever a weight is computed from must follow it into each cluster, or
    // the cluster could not tell that it is one.
    for (auto work = inputsOf(&op).takeVector(); !work.empty();)
      if (Operation *source = work.pop_back_val().getDefiningOp();
          repeatable.insert(source).second)
        llvm::append_range(work, inputsOf(source));
  }
}

void Partitioner::formClusters(Block &block) {
  for (Operation &op : block)
    if (isControl(&op))
      for (Region &region : op.getRegions())
        formClusters(region.front());

  DenseMap<Operation *, Group> groupOf;
  std::map<Group, SmallVector<Operation *>> groups;
  for (Operation &op : block.without_terminator()) {
    Group group = {0,
                   isControl(&op) ? Group::kControl : placement.backendOf(&op)};
    for (Value input : inputsOf(&op))
      if (auto found = groupOf.find(input.getDefiningOp());
          found != groupOf.end()) {
        auto [level, backend] = found->second;
        group.level = std::max(group.level, level + (backend != group.backend));
      }
    groupOf[&op] = group;
    groups[group].push_back(&op);
  }

  // Users come first, so that a cluster's outputs are only what they still need
  // after cloning.
  Operation *before = block.getTerminator();
  for (auto &[group, ops] : llvm::reverse(groups)) {
    if (group.backend != Group::kControl) {
      before = formCluster(group.backend, ops, before);
      continue;
    }
    for (Operation *op : ops)
      op->moveBefore(before);
    before = ops.front();
  }
}

/// Adds the repeatable ops that `ops` use, and sorts them all.
SmallVector<Operation *>
Partitioner::withClones(int backend, ArrayRef<Operation *> ops) const {
  SetVector<Operation *> all(llvm::from_range, ops);
  for (size_t next = 0; next < all.size(); ++next)
    for (Value input : inputsOf(all[next]))
      if (Operation *source = input.getDefiningOp();
          repeatable.contains(source) && placement.allows(backend, source))
        all.insert(source);
  SmallVector<Operation *> sorted = all.takeVector();
  llvm::sort(sorted, [&](Operation *a, Operation *b) {
    return order.lookup(a) < order.lookup(b);
  });
  return sorted;
}

/// Returns the cluster, or `before` if none of the ops is used.
Operation *Partitioner::formCluster(int backend, ArrayRef<Operation *> ops,
                                    Operation *before) {
  DenseSet<Operation *> members;
  SmallVector<Operation *> live;
  for (Operation *op : llvm::reverse(ops)) {
    if (op->use_empty()) {
      erase(op);
      continue;
    }
    members.insert(op);
    live.push_back(op);
  }
  if (live.empty())
    return before;

  Block *block = before->getBlock();
  auto isOutside = [&](Operation *user) {
    return !members.contains(block->findAncestorOpInBlock(*user));
  };
  SmallVector<Value> outputs;
  for (Operation *op : llvm::reverse(live))
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUsers(), isOutside))
        outputs.push_back(result);

  Location location = live.front()->getLoc();
  OpBuilder builder(before);
  auto cluster =
      ClusterOp::create(builder, location, ValueRange(outputs).getTypes(),
                        backends[backend], ValueRange());
  SmallVector<Attribute> refusals;
  for (Operation *op : llvm::reverse(live))
    refusals.append(placement.refusalsOf(op));
  if (!refusals.empty())
    cluster->setAttr(kRefusals, builder.getArrayAttr(refusals));
  builder.createBlock(&cluster.getRegion());
  IRMapping clones;
  for (Operation *op : withClones(backend, live))
    builder.clone(*op, clones);
  YieldOp::create(builder, location,
                  llvm::map_to_vector(outputs, [&](Value output) {
                    return clones.lookup(output);
                  }));
  cluster.getInputsMutable().assign(inputsOf(cluster).getArrayRef());

  for (auto [output, result] : llvm::zip(outputs, cluster.getResults()))
    output.replaceAllUsesWith(result);
  for (Operation *op : live)
    erase(op);
  return cluster;
}

/// One zero may start a counter on the host and another on a device.
void unshareInitialValues(scf::WhileOp loop) {
  for (OpOperand &initial : loop->getOpOperands())
    if (Operation *op = initial.get().getDefiningOp();
        op && op->hasTrait<OpTrait::ConstantLike>() && !op->hasOneUse() &&
        shapeOf(initial.get()).empty())
      initial.set(OpBuilder(loop).clone(*op)->getResult(0));
}

bool declaresDeviceTensor(func::FuncOp function) {
  SmallVector<DictionaryAttr> all;
  function.getAllArgAttrs(all);
  function.getAllResultAttrs(all);
  return llvm::any_of(all, [](DictionaryAttr attributes) {
    auto space = attributes.getAs<StringAttr>(stablehlo::kSpace);
    return space && symbolizeSpace(space) == Space::Device;
  });
}

struct PartitionPass : impl::PartitionPassBase<PartitionPass> {
  using Base::Base;

  void runOnOperation() override {
    auto list =
        dyn_cast_or_null<ArrayAttr>(parseAttribute(backends, &getContext()));
    if (!list || !llvm::all_of(list, llvm::IsaPred<Backend>)) {
      emitError(getOperation().getLoc())
          << "'" << backends << "' is not an array of backends";
      return signalPassFailure();
    }
    SmallVector<Backend> candidates = llvm::filter_to_vector(
        list.getAsRange<Backend>(),
        [&](Backend backend) { return backend.accepts(input); });
    auto *device =
        std::ranges::find(candidates, Space::Device, &Backend::getSpace);
    bool callersUseDevice =
        deviceArrays || llvm::any_of(getOperation().getOps<func::FuncOp>(),
                                     declaresDeviceTensor);
    Space callers = callersUseDevice && device != candidates.end()
                        ? Space::Device
                        : Space::Host;
    // Even if it gets no op, the device has the callers' tensors to fetch.
    if (callers == Space::Device)
      moduleFor(*device, getOperation());
    if (device != candidates.end())
      getOperation().walk(unshareInitialValues);
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (failed(
              Partitioner(function, candidates).run(prefersDevices, callers)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace plait::plan
