// A block is cut into rounds. The transfers of a round need none of each
// other's results, so all can be under way together, along with the ops that
// need none. Starting sooner and waiting later cannot make a deadlock.

#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Distribute/Passes.h"
#include "StableHLO/Distribute/Transfers.h"
#include "StableHLO/IR/CustomCalls.h"
#include "Support/Dataflow.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_SCHEDULETRANSFERSPASS
#include "StableHLO/Distribute/Passes.h.inc"

namespace {

using format::kSmallMessageBytes;
using Kind = Transfer::Kind;

/// Beyond this, a combined message is better on its way.
constexpr int64_t kCombinedBytes = 16 * kSmallMessageBytes;

bool onlyIndexes(Operation *op) {
  return isa<BroadcastInDimOp, ConcatenateOp, ConstantOp, DynamicSliceOp,
             IotaOp, ReinterpretOp, ReshapeOp, SizeOp, SliceOp, TransposeOp>(
      op);
}

/// Ranks may take different branches, whose transfers then meet one by one.
bool mayMeetOtherCode(Block &block) {
  auto hasEffect = [](Region &branch) {
    return llvm::any_of(llvm::make_pointer_range(branch.front()), holdsEffect);
  };
  for (Operation *op = block.getParentOp(); op; op = op->getParentOp())
    if (isa<CaseOp>(op) && llvm::count_if(op->getRegions(), hasEffect) > 1)
      return true;
  return false;
}

/// Transfers that travel as one.
struct Message {
  Transfer transfer;
  SmallVector<LibraryCallOp> calls;
  int64_t bytes;

  bool takes(const Transfer &other, int64_t otherBytes) const {
    bool takesMany =
        transfer.kind == Kind::AllReduce || transfer.kind == Kind::AllGather;
    return transfer == other && takesMany && otherBytes <= kSmallMessageBytes &&
           bytes + otherBytes <= kCombinedBytes &&
           (calls.size() > 1 || bytes <= kSmallMessageBytes);
  }
};

class Scheduler {
public:
  Scheduler(Block &block, const Ranges &ranges, int64_t &started)
      : block(block), ranges(ranges), started(started) {}

  void run();

private:
  int64_t elementsOf(Value value) const {
    return ranges.typicalOf(product(shapeOf(value)));
  }
  double workOf(Operation *op) const;
  void hoist(Operation *op, int steps);
  void add(LibraryCallOp call, const Transfer &transfer);
  bool shouldOverlap(const Message &message, Operation *end) const;
  void emit(Message &message, bool overlaps, Operation *end);
  void endRound(Operation *end);

  Block &block;
  const Ranges &ranges;
  int64_t &started;
  /// Then each transfer is started and finished where it stands.
  bool isFixed = mayMeetOtherCode(block);
  /// The last op with an effect before this round, if any.
  Operation *floor = nullptr;
  std::vector<Message> messages;
  /// The round's transfers, and the ops that need their results.
  SetVector<Operation *> waiting;
};

/// In the bytes that could be copied meanwhile.
double Scheduler::workOf(Operation *op) const {
  // A vector of multiply-adds is as quick as copying one element.
  constexpr double kProductsPerByte = 4, kBytesPerElement = 4;
  if (onlyIndexes(op) || waiting.contains(op) || op->getNumResults() == 0)
    return 0;
  if (isa<WhileOp, CaseOp, ConvolutionOp, LibraryCallOp>(op))
    return op->hasAttr(kHasEffect) ? 0 : HUGE_VAL;
  auto work = static_cast<double>(elementsOf(op->getResult(0)));
  if (auto dot = dyn_cast<DotGeneralOp>(op)) {
    for (int64_t summed :
         dot.getDotDimensionNumbers().getLhsContractingDimensions())
      work *=
          static_cast<double>(ranges.typicalOf(shapeOf(dot.getLhs())[summed]));
    return work / kProductsPerByte;
  }
  for (Value operand : op->getOperands())
    work = std::max(work, static_cast<double>(elementsOf(operand)));
  return work * kBytesPerElement;
}

/// Moves `op` up to its last input, after the cheap ops that make those.
void Scheduler::hoist(Operation *op, int steps) {
  auto inRound = [&](Value input) {
    Operation *source = input.getDefiningOp();
    return source && source->getBlock() == &block &&
                   (!floor || floor->isBeforeInBlock(source))
               ? source
               : nullptr;
  };
  for (Value input : op->getOperands())
    if (Operation *source = inRound(input);
        source && steps > 0 &&
        (onlyIndexes(source) || source->hasTrait<Elementwise>()))
      hoist(source, steps - 1);
  Operation *last = floor;
  for (Value input : op->getOperands())
    if (Operation *source = inRound(input);
        source && (!last || last->isBeforeInBlock(source)))
      last = source;
  if (last)
    op->moveAfter(last);
  else if (op != &block.front())
    op->moveBefore(&block.front());
}

void Scheduler::add(LibraryCallOp call, const Transfer &transfer) {
  constexpr int kMaxSteps = 6;
  // Messages between a pair of ranks are matched by their order.
  if (transfer.isCollective() || transfer.kind == Kind::Permute)
    hoist(call, kMaxSteps);
  waiting.insert(call);
  int64_t bytes =
      elementsOf(transfer.inputs > 0 ? call.getOperand(0) : call.getResult(0));
  for (Message &message : messages)
    if (message.takes(transfer, bytes)) {
      message.calls.push_back(call);
      message.bytes += bytes;
      return;
    }
  messages.push_back({transfer, {call}, bytes});
}

Operation *lastOf(const Message &message) {
  return *llvm::max_element(message.calls, [](Operation *a, Operation *b) {
    return a->isBeforeInBlock(b);
  });
}

void Scheduler::emit(Message &message, bool overlaps, Operation *end) {
  SmallVector<Value> operands, old;
  for (LibraryCallOp call : message.calls) {
    llvm::append_range(operands, call.getOperands().drop_back());
    llvm::append_range(old, call.getResults().drop_back());
  }
  Transfer transfer = message.transfer;
  transfer.inputs *= std::ssize(message.calls);
  ImplicitLocOpBuilder b(message.calls.front().getLoc(), lastOf(message));
  if (overlaps) {
    transfer.number = started++;
    Operation *start =
        createTransfer(b, format::kStartTransfer, transfer, operands, {});
    if (!floor || floor->isBeforeInBlock(start))
      floor = start;
    operands.clear();
  }
  if (transfer.kind != Kind::Send) {
    b.setInsertionPoint(end);
    floor = createTransfer(
        b, overlaps ? format::kFinishTransfer : format::kRunTransfer, transfer,
        operands, ValueRange(old).getTypes());
    for (auto [from, to] : llvm::zip(old, floor->getResults()))
      from.replaceAllUsesWith(to);
  }
}

/// Whether the message is better started and finished than run whole at `end`.
bool Scheduler::shouldOverlap(const Message &message, Operation *end) const {
  // What it takes to repay the copies at the start and the finish.
  constexpr double kMinWorkPerByte = 4;
  if (isFixed || message.transfer.kind == Kind::Send)
    return true;
  double work = 0;
  for (Operation *op = lastOf(message); op != end; op = op->getNextNode())
    work += workOf(op);
  // Only a collective that stays whole can do without copies.
  if (message.bytes <= kSmallMessageBytes || message.calls.size() > 1 ||
      message.transfer.hasPeers())
    return messages.size() > 1 || work > 0;
  return work >= kMinWorkPerByte * static_cast<double>(message.bytes);
}

void Scheduler::endRound(Operation *end) {
  auto overlaps = llvm::map_to_vector(messages, [&](const Message &message) {
    return shouldOverlap(message, end);
  });
  for (auto [message, overlap] : llvm::zip(messages, overlaps))
    emit(message, overlap, end);
  for (Operation *op : waiting)
    if (op->hasAttr(kHasEffect))
      op->erase();
    else
      op->moveBefore(end);
  messages.clear();
  waiting.clear();
}

void Scheduler::run() {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    std::optional<Transfer> transfer = asTransfer(op);
    bool waits = llvm::any_of(inputsOf(op), [&](Value input) {
      return waiting.contains(input.getDefiningOp());
    });
    if (transfer && !transfer->comparesSizes) {
      if (waits || isFixed)
        endRound(op);
      add(cast<LibraryCallOp>(op), *transfer);
    } else if (holdsEffect(op) || op->hasTrait<OpTrait::IsTerminator>()) {
      endRound(op);
      floor = op;
    } else if (waits) {
      waiting.insert(op);
    }
  }
}

struct ScheduleTransfersPass
    : impl::ScheduleTransfersPassBase<ScheduleTransfersPass> {
  void runOnOperation() override {
    SetVector<Block *> blocks;
    getOperation().walk([&](Operation *op) {
      if (asTransfer(op))
        blocks.insert(op->getBlock());
    });
    Ranges ranges = rangesOf(getOperation());
    int64_t started = 0;
    for (Block *block : blocks)
      Scheduler(*block, ranges, started).run();
  }
};

} // namespace
} // namespace plait::stablehlo
