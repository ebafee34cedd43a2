#include "Backends/CPU/CPU.h"

#include "Backends/CPU/Schedules/LoopSchedule.h"
#include "Executor/Native/Processor.h"
#include "Kernels/Accesses.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/EquivalenceClasses.h"

#include <map>

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

#define GEN_PASS_DEF_CHOOSELAYOUTSPASS
#include "Backends/CPU/Passes.h.inc"

namespace {

/// A longer row fills vectors well enough, and a larger problem would make too
/// many streams through memory.
constexpr int64_t kMaxRow = 31, kMaxProblem = 512, kMinBatch = 4;
/// What a loop's trips are taken to be.
constexpr double kTrips = 8;

struct Launch {
  plan::CallOp call;
  func::FuncOp kernel;
  double times;

  SmallVector<Value> buffers() {
    return llvm::to_vector(llvm::concat<Value>(ValueRange(call.getInputs()),
                                               ValueRange(call.getOutputs())));
  }
};

/// The numbers of a kernel's buffers that have their batch last.
using Signature = std::vector<int64_t>;

void setSignature(func::FuncOp kernel, const Signature &numbers) {
  if (numbers.empty())
    kernel->removeAttr(kBatchLast);
  else
    kernel->setAttr(kBatchLast,
                    DenseI64ArrayAttr::get(kernel.getContext(), numbers));
}

class Chooser {
public:
  explicit Chooser(ModuleOp module)
      : module(module), ranges(rangesOf(module)) {}

  void run();

private:
  void join(ValueRange some, ValueRange others);
  void pin(ValueRange values) { llvm::append_range(pinned, values); }
  void visit(Block &block, double times);
  void visit(Launch launch);
  bool isBatchOfTinyProblems(Value value) const;
  Signature signatureOf(Launch &launch, const DenseSet<Value> &batchLast);
  double costOf(const DenseSet<Value> &batchLast);
  void apply(const DenseSet<Value> &batchLast);

  ModuleOp module;
  Ranges ranges;
  SymbolTableCollection symbols;
  /// Values that may share a buffer, and so have one layout.
  llvm::EquivalenceClasses<Value> classes;
  /// Values that must stay in row-major order.
  SmallVector<Value> pinned;
  SmallVector<Launch> launches;
  std::map<std::pair<Operation *, Signature>, double> costs;
};

void Chooser::join(ValueRange some, ValueRange others) {
  for (auto [one, other] : llvm::zip(some, others)) {
    classes.unionSets(one, other);
    Shape first = shapeOf(one), second = shapeOf(other);
    if (first.empty() || second.empty() || first[0] != second[0] ||
        getElementTypeOrSelf(one) != getElementTypeOrSelf(other))
      pin(one);
  }
}

void Chooser::visit(Launch launch) {
  func::FuncOp kernel = launch.kernel;
  Operation *root = rootOf(kernel);
  SmallVector<Value> buffers = launch.buffers();
  if (!isOwnModule(kernel->getParentOp()) || anchorOf(kernel) ||
      needsStoredOperands(root) || worksOnRows(root))
    return pin(buffers);
  launches.push_back(launch);
  for (Value buffer : buffers)
    classes.insert(buffer);

  // Rows that are picked by number should stay whole.
  size_t updated = overwrittenOperands(root).size();
  join(launch.call.getInputs().take_front(updated), launch.call.getOutputs());
  if (updated > 0 &&
      (domainOf(root).empty() || shapeOf(root->getResult(0)).empty() ||
       domainOf(root)[0] != shapeOf(root->getResult(0)).front()))
    pin(launch.call.getOutputs());
  if (llvm::none_of(buffers, [&](Value x) { return isBatchOfTinyProblems(x); }))
    return;
  Accesses accesses(kernel, ranges);
  for (auto [argument, input] : llvm::zip(kernel.getArguments(), buffers))
    for (const Access &access : accesses.of(argument))
      if (!access.index.empty() && isReadFromData(access.index[0]))
        pin(input);
}

void Chooser::visit(Block &block, double times) {
  for (Operation &op : block.without_terminator()) {
    if (auto call = dyn_cast<plan::CallOp>(op)) {
      func::FuncOp callee = call.findCallee(symbols);
      if (callee->hasAttr(kKernel)) {
        visit({call, callee, times});
        continue;
      }
      join(call.getInputs(), callee.getArguments());
      join(call.getOutputs(), callee.front().back().getOperands());
      visit(callee.front(), times);
    } else if (isa<plan::ViewOp>(op)) {
      join(op.getOperands(), op.getResults());
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      for (ValueRange carried :
           {ValueRange(loop.getInits()), ValueRange(loop.getBeforeArguments()),
            ValueRange(loop.getAfterArguments()),
            ValueRange(loop.getYieldOp().getResults())})
        join(carried, loop.getResults());
      visit(*loop.getBeforeBody(), times * kTrips);
      visit(*loop.getAfterBody(), times * kTrips);
    } else if (isa<scf::IndexSwitchOp>(op)) {
      for (Region &branch : op.getRegions()) {
        join(branch.front().back().getOperands(), op.getResults());
        visit(branch.front(), times);
      }
    } else {
      pin(op.getOperands());
      pin(op.getResults());
    }
  }
}

bool Chooser::isBatchOfTinyProblems(Value value) const {
  Shape shape = shapeOf(value);
  if (shape.size() < 2)
    return false;
  std::optional<int64_t> problem =
      product(ArrayRef(shape).drop_front()).constant();
  return problem && *problem > 1 && *problem <= kMaxProblem &&
         ranges.provesAtMost(shape.back(), kMaxRow) &&
         ranges.typicalOf(shape[0]) >= kMinBatch;
}

Signature Chooser::signatureOf(Launch &launch,
                               const DenseSet<Value> &batchLast) {
  Signature numbers;
  for (auto [number, buffer] : llvm::enumerate(launch.buffers()))
    if (batchLast.contains(buffer))
      numbers.push_back(static_cast<int64_t>(number));
  return numbers;
}

/// Compared with leaving everything in row-major order.
double Chooser::costOf(const DenseSet<Value> &batchLast) {
  EmitOptions options = {.lanes = executor::Processor::of(module).lanes(),
                         .inlineMath = true};
  double total = 0;
  for (Launch &launch : launches) {
    Signature signature = signatureOf(launch, batchLast);
    if (signature.empty())
      continue;
    auto costWith = [&](const Signature &numbers) {
      auto [entry, isNew] = costs.try_emplace({launch.kernel, numbers});
      if (isNew) {
        setSignature(launch.kernel, numbers);
        entry->second = chooseLoops(launch.kernel, options).cost;
        setSignature(launch.kernel, {});
      }
      return entry->second;
    };
    total += launch.times * (costWith(signature) - costWith({}));
  }
  return total;
}

void Chooser::apply(const DenseSet<Value> &batchLast) {
  DenseSet<Operation *> claimed;
  std::map<std::pair<Operation *, Signature>, func::FuncOp> variants;
  for (Launch &launch : launches) {
    Signature signature = signatureOf(launch, batchLast);
    func::FuncOp &variant = variants[{launch.kernel, signature}];
    if (!variant) {
      variant = launch.kernel;
      if (!claimed.insert(variant).second) {
        variant = variant.clone();
        addKernel(symbols.getSymbolTable(launch.kernel->getParentOp()),
                  variant);
      }
      setSignature(variant, signature);
    }
    launch.call.setCalleeAttr(SymbolRefAttr::get(variant));
  }
}

void Chooser::run() {
  for (auto entry : module.getOps<func::FuncOp>()) {
    pin(entry.getArguments());
    pin(entry.front().back().getOperands());
    visit(entry.front(), 1);
  }
  DenseSet<Value> pinnedLeaders;
  for (Value value : pinned)
    pinnedLeaders.insert(classes.getOrInsertLeaderValue(value));

  // All the tensors of one batch change together, or kernels would find their
  // operands in both layouts.
  llvm::MapVector<Attribute, SmallVector<Value>> batches;
  for (const auto *member : classes) {
    if (!member->isLeader() || pinnedLeaders.contains(member->getData()))
      continue;
    auto values = classes.members(*member);
    if (llvm::any_of(values, [&](Value x) { return isBatchOfTinyProblems(x); }))
      llvm::append_range(batches[SizeAttr::get(module.getContext(),
                                               shapeOf(member->getData())[0])],
                         values);
  }
  DenseSet<Value> batchLast;
  double lowest = 0;
  for (auto &[size, values] : batches) {
    DenseSet<Value> more = batchLast;
    more.insert_range(values);
    if (double cost = costOf(more); cost < lowest) {
      lowest = cost;
      batchLast = std::move(more);
    }
  }
  apply(batchLast);
}

struct ChooseLayoutsPass : impl::ChooseLayoutsPassBase<ChooseLayoutsPass> {
  void runOnOperation() override { Chooser(getOperation()).run(); }
};

} // namespace
} // namespace plait::cpu
