// Costs are nanoseconds at the typical sizes. They only have to tell a network
// from a scalar loop, so they are rough.

#include "Plan/Transforms/Partition/Placement.h"

#include "Plan/Transforms/Homes.h"
#include "StableHLO/IR/EntryAttributes.h"
#include "Support/Dataflow.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/EquivalenceClasses.h"

#include <cmath>

using namespace mlir;

namespace plait::plan {

/// A copy to the host also waits until the device has run dry.
constexpr double kUpload = 3000, kDownload = 15'000, kBytesPerNanosecond = 12;
/// What a loop's trips are taken to be.
constexpr double kTrips = 32;

/// How often `block` runs for each run of `outer`.
static double runsOf(Block *block, Operation *outer) {
  double runs = 1;
  for (Operation *op = block->getParentOp(); op != outer;
       op = op->getParentOp())
    runs *= isa<scf::WhileOp>(op) ? kTrips : 1;
  return runs;
}

/// Visits the ops that need a backend.
static void forEachOp(Operation *root, function_ref<void(Operation *)> visit) {
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isControl(op))
      return WalkResult::advance();
    visit(op);
    return WalkResult::skip();
  });
}

Placement::Placement(func::FuncOp function, ArrayRef<Backend> backends,
                     std::function<bool(Operation *)> isRepeated)
    : function(function), backends(backends), isRepeated(std::move(isRepeated)),
      ranges(rangesOf(function)) {
  for (Backend backend : backends)
    legalities.emplace_back(backend, ranges).rehearse(function);
  forEachOp(function, [&](Operation *op) { ops.push_back(op); });
}

std::optional<int> Placement::cheapestFor(Operation *op, int first,
                                          std::optional<Space> space) const {
  std::optional<std::pair<double, int>> best;
  bool hasDevice = false;
  for (int number : llvm::seq<int>(first, static_cast<int>(backends.size()))) {
    Space own = backends[number].getSpace();
    // Among devices the user's order decides.
    if (space.value_or(own) != own || (own == Space::Device && hasDevice) ||
        !allows(number, op))
      continue;
    hasDevice |= own == Space::Device;
    std::pair offer(backends[number].getCost(op, ranges), number);
    best = std::min(best.value_or(offer), offer);
  }
  return best ? std::optional(best->second) : std::nullopt;
}

LogicalResult Placement::chooseCheapest() {
  for (Operation *op : ops) {
    std::optional<int> best = cheapestFor(op, 0);
    if (!best)
      return emitError(op->getLoc())
             << "this form of " << op->getName().getStringRef()
             << " is not supported yet: no backend can run it";
    chosen[op] = *best;
  }
  return success();
}

Space Placement::spaceOf(Operation *op) const {
  auto found = chosen.find(op);
  return found == chosen.end() ? Space::Host
                               : backends[found->second].getSpace();
}

double Placement::timeOn(int backend, Operation *op) const {
  return backends[backend].getCost(op, ranges) +
         backends[backend].getOverhead(op, ranges);
}

/// What one run of `op` saves over one on the host.
double Placement::gainOf(Operation *op) const {
  std::optional<int> next = cheapestOnHost(op);
  if (!next)
    return HUGE_VAL;
  if (isRepeated(op))
    return 0;
  return timeOn(*next, op) - timeOn(chosen.at(op), op);
}

double Placement::busTimeOf(Value tensor) const {
  return static_cast<double>(ranges.typicalOf(bytesOf(tensor.getType()))) /
         kBytesPerNanosecond;
}

double Placement::transferCostOf(Value tensor, Space target) const {
  return (target == Space::Host ? kDownload : kUpload) + busTimeOf(tensor);
}

/// What a device's island gains if `use` needs `tensor` from the other space.
double Placement::gainOfCrossing(Value tensor, Space home, OpOperand &use,
                                 Space callers) {
  auto argument = dyn_cast<BlockArgument>(tensor);
  bool enters = argument && argument.getOwner() == &function.front();
  bool leaves = home == Space::Device && isa<func::ReturnOp>(use.getOwner());
  // Other functions share the state, and each that leaves it on the device
  // spares them its bytes. A small one is no reason to go there.
  if ((enters &&
       function.getArgAttr(argument.getArgNumber(), stablehlo::kState)) ||
      (leaves && function.getResultAttr(use.getOperandNumber(), kOverwrites)))
    return busTimeOf(tensor);
  // The caller's own tensor on the device is copied only for the host.
  if (callers == Space::Device && (enters || leaves))
    return transferCostOf(tensor, home);
  return -transferCostOf(tensor,
                         home == Space::Host ? Space::Device : Space::Host) *
         runsOf(tensor.getParentBlock(), function);
}

void Placement::withdraw(Operation *op, StringRef reason) {
  int next = *cheapestOnHost(op);
  for (int device : llvm::seq(chosen[op], next))
    withdrawn[{op, device}] = reason;
  chosen[op] = next;
}

/// A loop is judged by one trip, whatever lies around it.
void Placement::withdrawLoops() {
  Homes homes([&](Operation *op) { return spaceOf(op); });
  SmallVector<Operation *> losers;
  function.walk<WalkOrder::PreOrder>([&](scf::WhileOp loop) {
    double gain = 0;
    SmallVector<Operation *> members;
    forEachOp(loop, [&](Operation *op) {
      if (spaceOf(op) != Space::Device)
        return;
      members.push_back(op);
      double own = gainOf(op);
      for (Value result : op->getResults())
        if (!isRepeated(op) &&
            llvm::any_of(result.getUses(), [&](OpOperand &use) {
              return homes.wantedBy(use) == Space::Host;
            }))
          own -= transferCostOf(result, Space::Host);
      gain += own * runsOf(op->getBlock(), loop);
    });
    if (gain <= 0)
      llvm::append_range(losers, members);
    return WalkResult::skip();
  });
  for (Operation *op : losers)
    withdraw(op, "a trip of its loop has too little work for its launches and "
                 "waits");
}

void Placement::withdrawIslands(Space callers) {
  Homes homes([&](Operation *op) { return spaceOf(op); });
  // An op stands for its results, and a loop or a branch for each of its own.
  llvm::EquivalenceClasses<const void *> islands;
  auto nodeOf = [](Value tensor) -> const void * {
    Value carrier = carrierOf(tensor);
    Operation *op = carrier.getDefiningOp();
    return op && !isControl(op) ? op : carrier.getAsOpaquePointer();
  };
  SmallVector<std::pair<const void *, double>> gains;
  DenseSet<Value> moved;
  auto link = [&](OpOperand &use, const void *user) {
    Value tensor = use.get();
    if (!isa<TensorType>(tensor.getType()) || followsUsers(use.getOwner()))
      return;
    // What is repeated in the user's cluster brings its own operand along.
    while (!isControl(use.getOwner()) && isRepeated(tensor.getDefiningOp())) {
      if (tensor.getDefiningOp()->getNumOperands() != 1)
        return;
      tensor = tensor.getDefiningOp()->getOperand(0);
    }
    Space home = homes.of(tensor), wanted = homes.wantedBy(use);
    if (home == Space::Device && wanted == Space::Device)
      islands.unionSets(nodeOf(tensor), user);
    if (home != wanted && moved.insert(tensor).second)
      gains.emplace_back(home == Space::Device ? nodeOf(tensor) : user,
                         gainOfCrossing(tensor, home, use, callers));
  };
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands()) {
      Value fed = resultFedBy(use);
      link(use, fed ? nodeOf(fed) : op);
    }
    if (isControl(op))
      return WalkResult::advance();
    if (spaceOf(op) == Space::Device)
      gains.emplace_back(op, gainOf(op) * runsOf(op->getBlock(), function));
    return WalkResult::skip();
  });

  DenseMap<const void *, double> totals;
  for (auto [node, gain] : gains)
    totals[islands.getOrInsertLeaderValue(node)] += gain;
  for (Operation *op : ops)
    if (spaceOf(op) == Space::Device && totals[islands.getLeaderValue(op)] <= 0)
      withdraw(op, "it and the ops around it have too little work for their "
                   "launches and copies");
}

/// Between the ops of a later device, a few of its own do not repay a cluster.
void Placement::withdrawSlivers(int device) {
  auto isMember = [&](Operation *op) {
    return chosen.lookup_or(op, -1) == device && !isRepeated(op);
  };
  llvm::EquivalenceClasses<Operation *> pieces;
  for (Operation *op : llvm::make_filter_range(ops, isMember)) {
    pieces.insert(op);
    for (Value input : inputsOf(op)) {
      Operation *source = input.getDefiningOp();
      while (isRepeated(source) && source->getNumOperands() == 1)
        source = source->getOperand(0).getDefiningOp();
      if (isMember(source))
        pieces.unionSets(op, source);
    }
  }
  DenseMap<Operation *, double> gains;
  for (Operation *op : llvm::make_filter_range(ops, isMember)) {
    std::optional<int> next = cheapestFor(op, device + 1, Space::Device);
    gains[pieces.getLeaderValue(op)] +=
        next ? timeOn(*next, op) - timeOn(device, op) : HUGE_VAL;
  }
  for (Operation *op : ops)
    if (isMember(op) && gains[pieces.getLeaderValue(op)] <
                            backends[device].getClusterOverhead()) {
      withdrawn[{op, device}] =
          "it and the ops around it have too little work for a cluster";
      chosen[op] = *cheapestFor(op, device + 1, Space::Device);
    }
}

/// Whether `op` needs no cluster of its own, since each user's repeats it.
bool Placement::followsUsers(Operation *op) const {
  return isRepeated(op) && !op->use_empty() &&
         llvm::none_of(op->getUsers(), isControl);
}

void Placement::withdrawLosses(Space callers) {
  if (!llvm::is_contained(
          llvm::map_range(backends, std::mem_fn(&Backend::getSpace)),
          Space::Device))
    return;
  withdrawLoops();
  withdrawIslands(callers);
  for (auto [number, backend] : llvm::enumerate(backends))
    if (backend.getClusterOverhead() > 0)
      withdrawSlivers(static_cast<int>(number));
}

void Placement::followUsers() {
  for (Operation *op : llvm::reverse(ops))
    if (Operation *user = followsUsers(op) ? *op->user_begin() : nullptr;
        chosen.contains(user) &&
        std::max(spaceOf(user), spaceOf(op)) == Space::Device &&
        allows(chosen[user], op))
      chosen[op] = chosen.at(user);
}

SmallVector<Attribute> Placement::refusalsOf(Operation *op) const {
  SmallVector<Attribute> refusals;
  if (isRepeated(op))
    return refusals;
  for (int number : llvm::seq(chosen.at(op))) {
    Backend backend = backends[number];
    if (backend.getSpace() == Space::Host)
      continue;
    StringRef reason = allows(number, op)
                           ? withdrawn.lookup_or({op, number}, "it is slower")
                           : backend.findObstacle(op, ranges);
    refusals.push_back(
        RefusalAttr::get(op->getContext(), backend.getDialect().getNamespace(),
                         op->getName().stripDialect(), reason, op->getLoc()));
  }
  return refusals;
}

} // namespace plait::plan
