#include "Plan/Transforms/Passes.h"

#include "Plan/Transforms/Buffers/Recompute.h"
#include "Plan/Transforms/Buffers/Reorder.h"
#include "Sizes/Maximum.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace plait::plan {

#define GEN_PASS_DEF_FITMEMORYPASS
#include "Plan/Transforms/Passes.h.inc"

namespace {

std::string describeBytes(int64_t bytes) {
  constexpr double kMiB = 1 << 20;
  if (bytes < 1 << 20)
    return std::to_string(bytes) + " bytes";
  return llvm::formatv("{0:f1} MiB", static_cast<double>(bytes) / kMiB);
}

/// What the later passes would make of the module as it stands.
struct Trial {
  explicit Trial(ModuleOp original) : module(original.clone()) {
    insertCopies(*module);
    assignBuffers(*module);
    scratch = entryOf(*module)->getAttrOfType<SizeAttr>(kScratch).getValue();
    most = maximumOf(scratch, *module);
  }

  OwningOpRef<ModuleOp> module;
  Size scratch;
  Maximum most;
};

void refuseUnbounded(const Trial &trial) {
  SmallVector<StringRef> names;
  for (SymbolAttr symbol : symbolsOf(*trial.module))
    if (trial.scratch.uses(symbol.getName()) && symbol.getMax() >= INT32_MAX)
      names.push_back(symbol.getName());
  emitError(trial.module.get().getLoc())
      << "the scratch memory can pass any limit; give a bound for "
      << (names.empty() ? "a smaller range" : llvm::join(names, ", "));
}

void refuse(const Trial &trial, int64_t limit) {
  constexpr size_t kMaxNamed = 5;
  ModuleOp module = *trial.module;
  InFlightDiagnostic error = emitError(module.getLoc());
  error << "the program needs " << describeBytes(trial.most.value)
        << " of scratch memory";
  StringRef separator = " at ";
  for (SymbolAttr symbol : symbolsOf(module))
    if (trial.scratch.uses(symbol.getName()))
      error << std::exchange(separator, ", ") << symbol.getName() << " = "
            << trial.most.point.typicalOf(Size::symbol(symbol.getName()));
  error << ", even when reordered and recomputed; the limit is "
        << describeBytes(limit);

  Peaks peaks(module, trial.most.point);
  SmallVector<Value> live = peaks.of(entryOf(module).front()).live;
  std::ranges::sort(live, std::greater(),
                    [&](Value x) { return peaks.newBytesOf(x); });
  for (Value tensor : ArrayRef(live).take_front(kMaxNamed))
    error.attachNote(tensor.getLoc())
        << llvm::formatv("this {0}[{1}] takes {2} at the peak",
                         getElementTypeOrSelf(tensor),
                         llvm::iterator_range(ArrayRef(shapeOf(tensor))),
                         describeBytes(peaks.newBytesOf(tensor)))
               .str();
  if (live.size() > kMaxNamed)
    error.attachNote() << live.size() << " tensors are alive there in all";
}

/// Gives each use of a view a view of its own, right before it, so that a
/// tensor's own uses tell how long it lives.
void sinkViews(Operation *root) {
  SmallVector<ViewOp> views;
  root->walk([&](ViewOp view) { views.push_back(view); });
  for (ViewOp view : llvm::reverse(views)) {
    for (OpOperand &use : llvm::make_early_inc_range(view->getUses())) {
      OpBuilder builder(use.getOwner());
      use.set(builder.clone(*view)->getResult(0));
    }
    view->erase();
  }
}

void reorder(ModuleOp module, Peaks &peaks) {
  sinkViews(module);
  for (func::FuncOp function : unplannedFunctions(module))
    function.walk([&](Block *block) { reorderForMemory(*block, peaks); });
  sinkViews(module);
}

/// Lowers the peak by `excess` bytes if it can, and returns whether by any.
bool recompute(ModuleOp module, int64_t excess, Peaks &peaks) {
  // A step helps only once it has been taken at every place of equal height.
  constexpr int kPatience = 200;
  Block &body = entryOf(module).front();
  Peak peak = peaks.of(body);
  int64_t first = peak.bytes, lowest = first;
  for (int idle = 0; idle < kPatience && peak.bytes > first - excess &&
                     recomputeAfter(peak, peaks);
       ++idle) {
    peak = peaks.of(body);
    if (peak.bytes < lowest) {
      lowest = peak.bytes;
      idle = 0;
    }
  }
  return peak.bytes < first;
}

struct FitMemoryPass : impl::FitMemoryPassBase<FitMemoryPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    Trial best(module);
    if (best.most.value == Interval::kInfinity) {
      refuseUnbounded(best);
      return signalPassFailure();
    }
    if (best.most.value <= limit)
      return;
    Peaks peaks(module, best.most.point);
    reorder(module, peaks);
    while (true) {
      Trial trial(module);
      int64_t needed = trial.most.value;
      if (needed <= limit)
        return;
      if (needed < best.most.value)
        best = std::move(trial);
      if (!recompute(module, needed - limit, peaks)) {
        refuse(best, limit);
        return signalPassFailure();
      }
    }
  }
};

} // namespace
} // namespace plait::plan
