// Costs are nanoseconds at the typical sizes. They only have to tell a network
// from a scalar loop, so they are rough.

#include "Plan/Transforms/Placement.h"

#include "Plan/Transforms/Homes.h"
#include "StableHLO/Import/Import.h"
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

std::optional<int> Placement::cheapestFor(Operation *op, int first) const {
  std::optional<std::pair<double, int>> best;
  for (int number : llvm::seq<int>(first, static_cast<int>(backends.size())))
    if (allows(number, op)) {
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

/// What one run of `op` saves over the next best backend.
double Placement::gainOf(Operation *op) const {
  Backend own = backends[chosen.at(op)];
  std::optional<int> next = cheapestFor(op, chosen.at(op) + 1);
  if (!next)
    return HUGE_VAL;
  if (isRepeated(op))
    return 0;
  return backends[*next].getCost(op, ranges) - own.getCost(op, ranges) -
         own.getOverhead(op, ranges);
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
  withdrawn[{op, chosen[op]}] = reason;
  chosen[op] = *cheapestFor(op, chosen[op] + 1);
}

/// A loop is judged by one trip, whatever lies around it.
void Placement::withdrawLoops(int device) {
  Homes homes([&](Operation *op) { return spaceOf(op); });
  SmallVector<Operation *> losers;
  function.walk<WalkOrder::PreOrder>([&](scf::WhileOp loop) {
    double gain = 0;
    SmallVector<Operation *> members;
    forEachOp(loop, [&](Operation *op) {
      if (chosen[op] != device)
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

void Placement::withdrawIslands(int device, Space callers) {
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
    if (chosen[op] == device)
      gains.emplace_back(op, gainOf(op) * runsOf(op->getBlock(), function));
    return WalkResult::skip();
  });

  DenseMap<const void *, double> totals;
  for (auto [node, gain] : gains)
    totals[islands.getOrInsertLeaderValue(node)] += gain;
  for (Operation *op : ops)
    if (chosen[op] == device && totals[islands.getLeaderValue(op)] <= 0)
      withdraw(op, "it and the ops around it have too little work for their "
                   "launches and copies");
}

bool Placement::followsUsers(Operation *op) const {
  return isRepeated(op) && !op->use_empty() &&
         llvm::none_of(op->getUsers(), isControl);
}

void Placement::withdrawLosses(Space callers) {
  for (int number : llvm::seq(static_cast<int>(backends.size())))
    if (backends[number].getSpace() == Space::Device) {
      withdrawLoops(number);
      withdrawIslands(number, callers);
    }
  // On another backend, such an op would still split its users' cluster.
  for (Operation *op : llvm::reverse(ops))
    if (Operation *user = followsUsers(op) ? *op->user_begin() : nullptr;
        chosen.contains(user) && spaceOf(user) != spaceOf(op) &&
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
