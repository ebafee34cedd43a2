#include "Plan/Transforms/Passes.h"

#include "Plan/Transforms/Aliases.h"
#include "Plan/Transforms/Buffers/Arena.h"
#include "Sizes/Maximum.h"
#include "format/CallingConvention.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <deque>

using namespace mlir;

namespace plait::plan {

#define GEN_PASS_DEF_ASSIGNBUFFERSPASS
#include "Plan/Transforms/Passes.h.inc"

namespace {

struct Buffer {
  /// Known from the start for arguments and results.
  PlaceAttr place = nullptr;
  Size bytes = 0;
  /// In the arena: the op that first writes it, and the last op of the same
  /// block that uses it. So a use inside a loop lasts for the whole loop.
  Operation *first = nullptr, *last = nullptr;
  bool isInLoop = false;
  Memory arena = Memory::Scratch;
};

/// For all the functions of a module, since a loop takes in those it calls.
constexpr int64_t kMaxStackBytes = format::kStackBytes / 8;

bool isInLoop(Operation *op) {
  return op && (op->hasAttr(kInLoop) || isInLoop(op->getParentOp()));
}

class BufferAssigner {
public:
  BufferAssigner(func::FuncOp function, Aliases &aliases, int64_t &stackBytes)
      : function(function), aliases(aliases), stackBytes(stackBytes) {}

  void run(const Ranges &ranges);

private:
  Buffer *addBuffer(Memory memory, int64_t number) {
    return &buffers.emplace_back(
        PlaceAttr::get(function.getContext(), memory, number));
  }
  /// A function's own scratch is of its backend's space.
  Buffer *addBuffer(const Size &bytes, Operation *op, Space space) {
    return &buffers.emplace_back(nullptr, bytes, op, op, false,
                                 space == spaceAround(function)
                                     ? Memory::Scratch
                                     : Memory::DeviceScratch);
  }

  void assign(Block &block, ArrayRef<Buffer *> destinations);
  void assign(Operation *op);
  SmallVector<Buffer *> assignResults(Operation *op);
  void placeOnStack();
  std::optional<Size> placeInArena(Memory arena, const Size &start,
                                   const Ranges &ranges);
  void placeInArenas(const Ranges &ranges);

  func::FuncOp function;
  Aliases &aliases;
  int64_t &stackBytes;
  std::deque<Buffer> buffers;
  /// Constants, and views of them, have none.
  DenseMap<Value, Buffer *> bufferOf;
  DenseMap<Operation *, Buffer *> scratchOf;
  /// The steps at which each op starts and ends.
  DenseMap<Operation *, std::pair<unsigned, unsigned>> steps;
  unsigned step = 0;
};

void BufferAssigner::assign(Block &block, ArrayRef<Buffer *> destinations) {
  for (auto [value, destination] :
       llvm::zip(block.getTerminator()->getOperands(), destinations))
    bufferOf[aliases.originOf(value)] = destination;
  for (Operation &op : block)
    assign(&op);
}

/// A tensor takes the buffer of the value that it views or overwrites, or else
/// that of its destination, or else a new one.
SmallVector<Buffer *> BufferAssigner::assignResults(Operation *op) {
  SmallVector<Buffer *> results;
  for (Value result : op->getResults()) {
    if (!isa<TensorType>(result.getType()))
      continue;
    Value old = aliases.predecessorOf(result);
    Buffer *buffer = bufferOf.lookup(old ? old : result);
    if (!old && !buffer)
      buffer = addBuffer(bytesOf(result.getType()), op, spaceOf(result));
    results.push_back(bufferOf[result] = buffer);
    if (buffer)
      buffer->isInLoop |= isInLoop(op);
  }
  return results;
}

void BufferAssigner::assign(Operation *op) {
  steps[op].first = step++;
  for (Value operand : op->getOperands())
    if (Buffer *buffer = bufferOf.lookup(operand); buffer && buffer->first)
      buffer->last = buffer->first->getBlock()->findAncestorOpInBlock(*op);

  BufferEffects effects = aliases.effectsOf(op);
  SmallVector<Buffer *> results;
  if (effects.kind != BufferEffects::Kind::Constant)
    results = assignResults(op);
  // A download lands in pinned memory.
  if (auto transfer = dyn_cast<TransferOp>(op);
      transfer && transfer.getTarget() == Space::Host)
    results[0]->arena = Memory::PinnedScratch;
  // The two buffers change roles, so both last for the whole loop.
  if (auto copy = dyn_cast<CopyOp>(op); copy && copy.swaps()) {
    Buffer *spare = bufferOf.lookup(copy.getSource());
    spare->first = spare->last = op->getParentOp();
    if (spare->arena == Memory::PinnedScratch)
      results[0]->arena = spare->arena;
  }
  if (effects.scratch != 0)
    scratchOf[op] = addBuffer(effects.scratch, op, cast<CallOp>(op).getSpace());

  for (Region &region : op->getRegions()) {
    Block &block = region.front();
    for (auto [argument, buffer] : llvm::zip(block.getArguments(), results))
      bufferOf[argument] = buffer;
    bool forwards = isa<scf::ConditionOp>(block.getTerminator());
    assign(block, forwards ? ArrayRef<Buffer *>() : results);
  }
  steps[op].second = step++;
}

void BufferAssigner::placeOnStack() {
  if (spaceAround(function) != Space::Host)
    return;
  int64_t number = 0;
  for (Buffer &buffer : buffers) {
    if (buffer.place || !buffer.isInLoop || buffer.arena != Memory::Scratch ||
        !fitsOnStack(buffer.bytes))
      continue;
    stackBytes += static_cast<int64_t>(
        llvm::alignTo(buffer.bytes.constantTerm(), kStackAlignment));
    if (stackBytes <= kMaxStackBytes)
      buffer.place =
          PlaceAttr::get(function.getContext(), Memory::Stack, number++);
  }
}

/// Returns where its buffers end, if it has any.
std::optional<Size> BufferAssigner::placeInArena(Memory arena,
                                                 const Size &start,
                                                 const Ranges &ranges) {
  SmallVector<Buffer *> temporaries;
  SmallVector<Lifetime> lifetimes;
  Size total;
  for (Buffer &buffer : buffers)
    if (!buffer.place && buffer.arena == arena) {
      temporaries.push_back(&buffer);
      lifetimes.push_back({ranges.roomFor(buffer.bytes),
                           steps[buffer.first].first,
                           steps[buffer.last].second});
      total += lifetimes.back().bytes;
    }
  if (temporaries.empty())
    return std::nullopt;
  int64_t alignment = format::kScratchAlignment;
  if (arena == Memory::DeviceScratch)
    for (Backend device : devicesBeside(function))
      alignment = std::max(alignment, device.getAlignment());
  ArenaLayout layout = layOutArena(lifetimes, ranges,
                                   maximumOf(total, function).point, alignment);
  for (auto [buffer, offset] : llvm::zip(temporaries, layout.offsets))
    buffer->place =
        PlaceAttr::get(function.getContext(), arena, start + offset);
  return start + layout.bytes;
}

/// Pinned memory is the start of the function's own scratch, so that one figure
/// holds for the host.
void BufferAssigner::placeInArenas(const Ranges &ranges) {
  auto note = [&](StringRef name, const std::optional<Size> &bytes) {
    if (bytes)
      function->setAttr(name, SizeAttr::get(function.getContext(), *bytes));
    return bytes.value_or(0);
  };
  note(kDeviceScratch, placeInArena(Memory::DeviceScratch, 0, ranges));
  Size pinned =
      note(kPinnedScratch, placeInArena(Memory::PinnedScratch, 0, ranges));
  note(kScratch,
       placeInArena(Memory::Scratch, pinned, ranges).value_or(pinned));
}

void BufferAssigner::run(const Ranges &ranges) {
  for (BlockArgument argument : function.getArguments())
    bufferOf[argument] = addBuffer(Memory::Argument, argument.getArgNumber());
  SmallVector<Buffer *> results;
  for (unsigned number : llvm::seq(function.getNumResults())) {
    Value old = argumentOverwrittenBy(function, number);
    results.push_back(old ? bufferOf[old] : addBuffer(Memory::Result, number));
  }
  assign(function.front(), results);
  placeOnStack();
  placeInArenas(ranges);

  function.walk([&](Operation *op) {
    SmallVector<Attribute> places;
    for (Value result : op->getResults())
      if (Buffer *buffer = bufferOf.lookup(result))
        places.push_back(buffer->place);
    if (!places.empty())
      op->setAttr(kPlaces, ArrayAttr::get(op->getContext(), places));
    if (Buffer *scratch = scratchOf.lookup(op))
      op->setAttr(kScratchPlace, scratch->place);
  });
}

struct AssignBuffersPass : impl::AssignBuffersPassBase<AssignBuffersPass> {
  void runOnOperation() override { assignBuffers(getOperation()); }
};

} // namespace

void assignBuffers(ModuleOp module) {
  Aliases aliases;
  Ranges ranges = rangesOf(module);
  int64_t stackBytes = 0;
  for (func::FuncOp function : unplannedFunctions(module))
    BufferAssigner(function, aliases, stackBytes).run(ranges);
}

} // namespace plait::plan
