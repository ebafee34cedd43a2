// Turns the decisions of Fusions.h into functions and calls.

#include "Kernels/Transforms/Passes.h"

#include "Kernels/Fusion/Fusions.h"
#include "Kernels/Rows.h"
#include "StableHLO/Builders/Rewriting.h"
#include "Support/Dataflow.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace plait::kernels {

#define GEN_PASS_DEF_FUSEPASS
#include "Kernels/Transforms/Passes.h.inc"

namespace {

StringRef kindOf(const Fusion &fusion) {
  Operation *root = fusion.ops.front();
  if (isa<stablehlo::LibraryCallOp>(root))
    return "library";
  for (Operation *op : fusion.ops)
    if (op->hasTrait<Anchor>())
      return op->getName().stripDialect();
  if (worksOnRows(root))
    return isa<stablehlo::SortOp>(root) ? "sort" : "scan";
  if (!overwrittenOperands(root).empty())
    return isa<stablehlo::ScatterOp>(root) ? "scatter" : "update";
  for (Operation *op : fusion.ops)
    if (isReduction(op))
      return product(domainOf(op)) == product(domainOf(root)) ? "reduce"
                                                              : "row";
  return "map";
}

/// In an order that depends only on how the ops are connected, so that equal
/// layers give equal kernels.
SetVector<Operation *> canonicalOrder(const Fusion &fusion) {
  DenseSet<Operation *> waiting(llvm::from_range, fusion.ops);
  SetVector<Operation *> order;
  auto visit = [&](auto &self, Operation *op) -> void {
    if (!waiting.erase(op))
      return;
    for (Value input : inputsOf(op, overwrittenOperands(op).size()))
      self(self, input.getDefiningOp());
    order.insert(op);
  };
  for (Operation *op : fusion.stored)
    visit(visit, op);
  return order;
}

SmallVector<Value> resultsOf(const Fusion &fusion) {
  SmallVector<Value> results;
  for (Operation *op : fusion.stored)
    llvm::append_range(results, op->getResults());
  return results;
}

class Outliner {
public:
  Outliner(ModuleOp module, OperationEquivalence::Flags equality,
           StringRef prefix)
      : symbols(module), equality(equality), prefix(prefix) {}

  void run(Block &block, const FusionPlan &fusions);

private:
  func::FuncOp outline(const Fusion &fusion, SmallVectorImpl<Value> &inputs);
  func::FuncOp intern(func::FuncOp kernel);

  SymbolTable symbols;
  OperationEquivalence::Flags equality;
  StringRef prefix;
  DenseMap<Type, SmallVector<func::FuncOp>> kernelsByType;
  unsigned count = 0;
};

func::FuncOp Outliner::outline(const Fusion &fusion,
                               SmallVectorImpl<Value> &inputs) {
  Operation *root = fusion.ops.front();
  OpBuilder builder(root->getContext());
  auto kernel = func::FuncOp::create(root->getLoc(), kindOf(fusion),
                                     builder.getFunctionType({}, {}));
  Block *body = kernel.addEntryBlock();
  builder.setInsertionPointToEnd(body);
  auto addArgument = [&](Value input) {
    inputs.push_back(input);
    return body->addArgument(input.getType(), input.getLoc());
  };

  // What is overwritten has arguments of its own, so that the buffer planner
  // sees any other read of it.
  size_t overwritten = overwrittenOperands(root).size();
  llvm::for_each(overwrittenOperands(root), addArgument);
  IRMapping mapping;
  for (Operation *op : canonicalOrder(fusion)) {
    for (Value input : inputsOf(op, overwrittenOperands(op).size()))
      if (!mapping.contains(input))
        mapping.map(input, addArgument(input));
    Operation *copy = builder.clone(*op, mapping);
    // The epilogue may compute again what an anchor reads from memory.
    if (needsStoredOperands(op))
      for (OpOperand &use : copy->getOpOperands())
        if (use.get().getDefiningOp())
          use.set(addArgument(op->getOperand(use.getOperandNumber())));
    if (fusion.cachedRows.contains(op))
      copy->setAttr(kCachesRow, builder.getUnitAttr());
  }
  func::ReturnOp::create(
      builder, root->getLoc(),
      llvm::map_to_vector(resultsOf(fusion), [&](Value result) {
        return mapping.lookup(result);
      }));

  stablehlo::updateSignature(kernel);
  for (unsigned number : llvm::seq(overwritten)) {
    rootOf(kernel)->setOperand(number, body->getArgument(number));
    kernel.setResultAttr(number, plan::kOverwrites,
                         builder.getI64IntegerAttr(number));
  }
  kernel.setPrivate();
  kernel->setAttr(kKernel, builder.getUnitAttr());
  kernel->setAttr(plan::kScratch,
                  builder.getAttr<SizeAttr>(scratchBytesOf(root)));
  return kernel;
}

/// Adds `kernel` to the module, or drops it for an equal one that is there.
func::FuncOp Outliner::intern(func::FuncOp kernel) {
  SmallVector<func::FuncOp> &similar = kernelsByType[kernel.getFunctionType()];
  for (func::FuncOp other : similar)
    if (OperationEquivalence::isRegionEquivalentTo(
            &other.getBody(), &kernel.getBody(), equality)) {
      kernel->erase();
      return other;
    }
  kernel.setName((prefix + kernel.getName() + Twine(count++)).str());
  symbols.insert(kernel);
  return similar.emplace_back(kernel);
}

void Outliner::run(Block &block, const FusionPlan &fusions) {
  // A root may also be repeated in other kernels, so all are outlined before
  // any is replaced.
  SmallVector<std::pair<Value, Value>> replacements;
  IRRewriter builder(block.getParentOp());
  for (const Fusion &fusion : fusions.fusions) {
    Operation *root = fusion.ops.front();
    SmallVector<Value> inputs;
    func::FuncOp kernel = outline(fusion, inputs);
    Location location = locationOfCall(
        root->getLoc(), locationsIn(kernel, builder.getUnknownLoc()));
    kernel = intern(kernel);
    builder.setInsertionPoint(root);
    auto call = plan::CallOp::create(builder, location, kernel.getResultTypes(),
                                     SymbolRefAttr::get(kernel), inputs);
    for (auto [old, result] : llvm::zip(resultsOf(fusion), call.getResults()))
      replacements.emplace_back(old, result);
  }
  for (Operation *view : fusions.views) {
    builder.setInsertionPoint(view);
    replacements.emplace_back(view->getResult(0),
                              plan::ViewOp::create(builder, view->getLoc(),
                                                   view->getResult(0).getType(),
                                                   view->getOperand(0)));
  }
  for (auto constant : block.getOps<stablehlo::ConstantOp>())
    if (isData(constant)) {
      builder.setInsertionPoint(constant);
      replacements.emplace_back(
          constant,
          plan::ConstantOp::create(builder, constant.getLoc(),
                                   constant.getType(), constant.getValue()));
    }
  for (auto [old, replacement] : replacements)
    old.replaceAllUsesWith(replacement);
  eraseDeadOps(*block.getParent());
}

struct FusePass : impl::FusePassBase<FusePass> {
  using Base::Base;

  void runOnOperation() override {
    Ranges ranges = rangesOf(getOperation());
    // Unoptimized code is for debugging, so each kernel has its own source
    // line.
    Outliner outliner(getOperation(),
                      separate ? OperationEquivalence::None
                               : OperationEquivalence::IgnoreLocations,
                      prefix);
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (!function->hasAttr(kKernel))
        outliner.run(function.front(),
                     planFusions(function.front(), ranges, separate));
  }
};

} // namespace
} // namespace plait::kernels
