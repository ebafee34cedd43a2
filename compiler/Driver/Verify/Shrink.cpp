// Tries one edit at a time on a copy, and keeps it if the fault is still there.
// So an edit that changes the fusions and hides the fault does no harm.

#include "Driver/Verify/Shrink.h"

#include "Driver/Verify/SizeValues.h"
#include "Kernels/Indexing.h"
#include "Plan/IR/Plan.h"
#include "StableHLO/Builders/Rewriting.h"
#include "Support/Dataflow.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace plait::verify {
namespace {

using plan::entryOf;

/// Each takes a few compilations, which get quicker as the program shrinks.
constexpr int kMaxAttempts = 200;

using Edit = function_ref<LogicalResult(Example &)>;

/// Constants and sizes would be no simpler as arguments.
SmallVector<Operation *> removableOps(ModuleOp module) {
  SmallVector<Operation *> ops;
  for (Operation &op : entryOf(module).front().without_terminator())
    if (!kernels::isSplat(&op) && !isa<SizeOp>(op))
      ops.push_back(&op);
  return ops;
}

SmallVector<Value> resultsOf(ModuleOp module) {
  return entryOf(module).front().getTerminator()->getOperands();
}

/// Has `function` return `results`, and erases the ops that they do not need.
void setResults(func::FuncOp function, ArrayRef<Value> results) {
  function.front().getTerminator()->setOperands(results);
  function.removeResAttrsAttr();
  stablehlo::updateSignature(function);
  eraseDeadOps(function.getBody());
}

/// Sets the results, and drops all that is then unused.
LogicalResult keepOnly(Example &example, ArrayRef<Value> results) {
  func::FuncOp function = entryOf(*example.module);
  setResults(function, results);
  // The argument that holds the sizes stays.
  unsigned first = symbolsOf(function).empty() ? 0 : 1;
  for (unsigned i : llvm::reverse(llvm::seq(first, function.getNumArguments())))
    if (function.getArgument(i).use_empty()) {
      (void)function.eraseArgument(i);
      example.arguments.erase(example.arguments.begin() + i);
    }
  return success(!results.empty());
}

class Shrinker {
public:
  Shrinker(Example faulty, const Levels &levels)
      : best(std::move(faulty)), levels(levels) {}

  Example run();

private:
  bool attempt(Edit edit);
  /// Attempts ever shorter runs of `count()` items, the last first.
  void
  removeRuns(function_ref<size_t()> count,
             function_ref<LogicalResult(Example &, size_t first, size_t length)>
                 remove);
  LogicalResult removeOps(Example &example, size_t first, size_t length);
  FailureOr<Arrays> compute(const Example &example, ArrayRef<Value> values);
  void reduceSizes();
  bool enterRegion();

  Example best;
  const Levels &levels;
  int attempts = 0;
};

bool Shrinker::attempt(Edit edit) {
  if (++attempts > kMaxAttempts)
    return false;
  Example candidate = {best.module->clone(), best.arguments};
  if (failed(edit(candidate)) || failed(mlir::verify(*candidate.module)))
    return false;
  auto comparison = Comparison::create(*candidate.module, levels);
  if (!comparison)
    return false;
  FailureOr<Finding> finding = comparison->compare(candidate.arguments);
  if (failed(finding) || finding->kind != Finding::Kind::Fault)
    return false;
  best = std::move(candidate);
  return true;
}

void Shrinker::removeRuns(
    function_ref<size_t()> count,
    function_ref<LogicalResult(Example &, size_t, size_t)> remove) {
  for (size_t length = count(); length > 1;) {
    length = llvm::divideCeil(std::min(length, count()), 2);
    for (size_t end = count(); end > 0;) {
      size_t first = end - std::min(end, length);
      attempt([&](Example &example) {
        return remove(example, first, end - first);
      });
      end = std::min(first, count());
    }
  }
}

FailureOr<Arrays> Shrinker::compute(const Example &example,
                                    ArrayRef<Value> values) {
  if (values.empty())
    return Arrays();
  IRMapping copies;
  Module module = cast<ModuleOp>(example.module.get()->clone(copies));
  setResults(entryOf(*module), llvm::map_to_vector(values, [&](Value value) {
               return copies.lookup(value);
             }));
  if (failed(runStages(*module, Stage::Expand, Stage::Expand, levels.plain)))
    return failure();
  return Build(*module, levels.plain).call(example.arguments);
}

/// What the ops gave to later ones becomes arguments, and what only they took
/// from earlier ones becomes results.
LogicalResult Shrinker::removeOps(Example &example, size_t first,
                                  size_t length) {
  func::FuncOp function = entryOf(*example.module);
  SmallVector<Operation *> all = removableOps(*example.module);
  SetVector<Operation *> removed(llvm::from_range,
                                 ArrayRef(all).slice(first, length));
  auto isNeeded = [&](Value value) {
    return llvm::any_of(value.getUsers(), [&](Operation *user) {
      return !isa<func::ReturnOp>(user) &&
             !removed.contains(function.front().findAncestorOpInBlock(*user));
    });
  };
  SetVector<Value> results(llvm::from_range, resultsOf(*example.module));
  SmallVector<Value> given;
  for (Operation *op : removed) {
    llvm::copy_if(op->getResults(), std::back_inserter(given), isNeeded);
    for (Value input : inputsOf(op))
      if (llvm::is_contained(all, input.getDefiningOp()) && !isNeeded(input))
        results.insert(input);
  }
  results.remove_if(
      [&](Value value) { return removed.contains(value.getDefiningOp()); });
  if (results.empty())
    return failure();

  FailureOr<Arrays> contents = compute(example, given);
  if (failed(contents))
    return failure();
  for (Value value : given) {
    (void)function.insertArgument(function.getNumArguments(), value.getType(),
                                  nullptr, value.getLoc());
    value.replaceAllUsesWith(function.getArguments().back());
  }
  llvm::append_range(example.arguments, *contents);
  return success(succeeded(keepOnly(example, results.getArrayRef())) &&
                 removableOps(*example.module).size() < all.size());
}

void Shrinker::reduceSizes() {
  SizeValues sizes = SizeValues::of(*best.module, best.arguments);
  auto resize = [&](Example &example) {
    for (auto [type, array] : llvm::zip(
             entryOf(*example.module).getArgumentTypes(), example.arguments))
      array.resize(sizes.shapeOf(type));
    return success();
  };
  for (auto [symbol, value] : llvm::zip(sizes.symbols, sizes.values))
    for (int64_t step = value - symbol.getMin(); step > 0;
         step = std::min(step / 2, value - symbol.getMin())) {
      value -= step;
      if (!attempt(resize))
        value += step;
    }
}

/// Tries to replace a loop by one trip of its body, or a case by a branch.
bool Shrinker::enterRegion() {
  for (auto [position, op] : llvm::enumerate(removableOps(*best.module))) {
    if (!isa<stablehlo::WhileOp, stablehlo::CaseOp>(op))
      continue;
    bool isLoop = isa<stablehlo::WhileOp>(op);
    for (unsigned region : llvm::seq(isLoop ? 1U : 0U, op->getNumRegions())) {
      auto enter = [&](Example &example) {
        Operation *copy = removableOps(*example.module)[position];
        Block &block = copy->getRegion(region).front();
        Operation *exit = block.getTerminator();
        IRRewriter rewriter(copy);
        rewriter.inlineBlockBefore(
            &block, copy,
            copy->getOperands().take_front(block.getNumArguments()));
        rewriter.replaceOp(copy, exit->getOperands());
        exit->erase();
        return keepOnly(example, resultsOf(*example.module));
      };
      if (attempt(enter))
        return true;
    }
  }
  return false;
}

Example Shrinker::run() {
  ModuleOp module = *best.module;
  ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) {});
  if (!symbolsOf(module).empty()) {
    SizeValues sizes = SizeValues::of(module, best.arguments);
    best.arguments.insert(best.arguments.begin(),
                          sizes.asArgument(module.getContext()));
    addSizesArgument(module);
    reduceSizes();
    attempt([](Example &example) {
      makeStatic(*example.module,
                 SizeValues::of(*example.module, example.arguments));
      return keepOnly(example, resultsOf(*example.module));
    });
  }
  do {
    removeRuns([&] { return removableOps(*best.module).size(); },
               [&](Example &example, size_t first, size_t length) {
                 return removeOps(example, first, length);
               });
    removeRuns([&] { return resultsOf(*best.module).size(); },
               [](Example &example, size_t first, size_t length) {
                 SmallVector<Value> results = resultsOf(*example.module);
                 results.erase(&results[first], &results[first] + length);
                 return keepOnly(example, results);
               });
  } while (enterRegion());
  return std::move(best);
}

} // namespace

Example shrink(Example faulty, const Levels &levels) {
  return Shrinker(std::move(faulty), levels).run();
}

} // namespace plait::verify
