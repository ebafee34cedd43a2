#include "Plan/Transforms/Passes.h"

#include "Plan/Transforms/Homes.h"
#include "StableHLO/IR/EntryAttributes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace plait::plan {

#define GEN_PASS_DEF_INSERTTRANSFERSPASS
#include "Plan/Transforms/Passes.h.inc"

namespace {

class Mover {
public:
  explicit Mover(func::FuncOp entry)
      : entry(entry), homes([](Operation *op) {
          auto call = dyn_cast<CallOp>(op);
          return call ? call.getSpace() : Space::Host;
        }) {}

  void run();

private:
  /// Null where any space will do.
  std::optional<Space> wantedBy(OpOperand &use);
  std::optional<Space> declaredBy(Attribute space) const;
  void placeArguments();
  void serveUsers(Value tensor, Space home);

  func::FuncOp entry;
  Homes homes;
  /// Each tensor that is needed elsewhere, with where it goes and for whom.
  SmallVector<std::pair<Space, SmallVector<OpOperand *>>> moves;
};

/// Without a device, everything is the host's.
std::optional<Space> Mover::declaredBy(Attribute space) const {
  auto name = dyn_cast_or_null<StringAttr>(space);
  return name && !devicesBeside(entry).empty() ? symbolizeSpace(name)
                                               : std::nullopt;
}

std::optional<Space> Mover::wantedBy(OpOperand &use) {
  if (!isa<func::ReturnOp>(use.getOwner()))
    return homes.wantedBy(use);
  if (Value old = argumentOverwrittenBy(entry, use.getOperandNumber()))
    return spaceOf(old);
  return declaredBy(
      entry.getResultAttr(use.getOperandNumber(), stablehlo::kSpace));
}

void Mover::serveUsers(Value tensor, Space home) {
  SmallVector<OpOperand *> strangers;
  for (OpOperand &use : tensor.getUses()) {
    std::optional<Space> wanted = wantedBy(use);
    if (wanted.value_or(home) != home)
      strangers.push_back(&use);
    if (isa<func::ReturnOp>(use.getOwner()) &&
        wanted.value_or(home) == Space::Device &&
        !entry.getResultAttr(use.getOperandNumber(), kOverwrites))
      entry.setResultAttr(use.getOperandNumber(), kOnDevice,
                          UnitAttr::get(entry.getContext()));
  }
  if (!strangers.empty())
    moves.emplace_back(home == Space::Host ? Space::Device : Space::Host,
                       strangers);
}

/// Where a tensor is moved: as late as can be, and only in the branch that
/// needs it, but outside the loops that only read it. Null if a use is not in
/// `block`.
Operation *findFirstUser(Block &block, ArrayRef<OpOperand *> uses) {
  Operation *first = nullptr;
  for (OpOperand *use : uses) {
    Operation *user = block.findAncestorOpInBlock(*use->getOwner());
    if (!user)
      return nullptr;
    if (!first || user->isBeforeInBlock(first))
      first = user;
  }
  if (isa<scf::IndexSwitchOp>(first))
    for (Region &branch : first->getRegions())
      if (Operation *inner = findFirstUser(branch.front(), uses))
        return inner;
  return first;
}

/// State lies where its next value is computed, and any other argument where it
/// says, or on the device if only that reads it.
void Mover::placeArguments() {
  llvm::SmallBitVector isPlaced(entry.getNumArguments());
  auto place = [&](unsigned number, bool onDevice) {
    if (!isPlaced[number] && onDevice)
      entry.setArgAttr(number, kOnDevice, UnitAttr::get(entry.getContext()));
    isPlaced.set(number);
  };
  for (auto [number, next] :
       llvm::enumerate(entry.front().getTerminator()->getOperands()))
    if (BlockArgument old = argumentOverwrittenBy(entry, number))
      place(old.getArgNumber(), homes.of(next) == Space::Device);
  for (BlockArgument argument : entry.getArguments()) {
    auto wants = [&](Space space) {
      return llvm::any_of(argument.getUses(), [&](OpOperand &use) {
        return wantedBy(use) == space;
      });
    };
    if (std::optional<Space> space = declaredBy(
            entry.getArgAttr(argument.getArgNumber(), stablehlo::kSpace)))
      place(argument.getArgNumber(), space == Space::Device);
    place(argument.getArgNumber(), wants(Space::Device) && !wants(Space::Host));
  }
}

void Mover::run() {
  placeArguments();
  for (BlockArgument argument : entry.getArguments())
    serveUsers(argument, spaceOf(argument));
  entry.getBody().walk([&](Operation *op) {
    SmallVector<Value> values(op->getResults());
    for (Region &region : op->getRegions())
      llvm::append_range(values, region.getArguments());
    for (Value value : values)
      if (isa<TensorType>(value.getType()))
        serveUsers(value, homes.of(value));
  });

  SmallVector<Operation *> firstUsers;
  for (const auto &[target, uses] : moves)
    firstUsers.push_back(findFirstUser(*uses[0]->get().getParentBlock(), uses));
  for (const auto &[move, first] : llvm::zip(moves, firstUsers)) {
    const auto &[target, uses] = move;
    OpBuilder builder(first);
    Value moved =
        TransferOp::create(builder, first->getLoc(), uses[0]->get(), target);
    for (OpOperand *use : uses)
      use->set(moved);
  }
}

struct InsertTransfersPass
    : impl::InsertTransfersPassBase<InsertTransfersPass> {
  void runOnOperation() override {
    for (auto entry : getOperation().getOps<func::FuncOp>())
      Mover(entry).run();
  }
};

} // namespace
} // namespace plait::plan
