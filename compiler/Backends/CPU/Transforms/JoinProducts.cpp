#include "Backends/CPU/CPU.h"

#include "Backends/CPU/Schedules/Attention.h"
#include "Backends/CPU/Schedules/Tiles.h"
#include "Kernels/Work.h"
#include "Plan/Transforms/Weights.h"
#include "StableHLO/Builders/Rewriting.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

#define GEN_PASS_DEF_JOINPRODUCTSPASS
#include "Backends/CPU/Passes.h.inc"

namespace {

/// The call whose one result `value` is, in any shape; else null.
plan::CallOp producerOf(Value value) {
  while (auto view = value.getDefiningOp<plan::ViewOp>()) {
    if (getElementTypeOrSelf(view.getSource()) != getElementTypeOrSelf(value))
      return nullptr;
    value = view.getSource();
  }
  auto call = value.getDefiningOp<plan::CallOp>();
  return call && call.getNumResults() == 1 ? call : nullptr;
}

bool isOnlyUse(Value value) {
  auto view = value.getDefiningOp<plan::ViewOp>();
  return value.hasOneUse() && (!view || isOnlyUse(view.getSource()));
}

/// A call that is being put together, of a kernel that is in no module yet.
struct Joined {
  Joined(plan::CallOp call, func::FuncOp callee)
      : kernel(callee.clone()), inputs(call.getInputs()),
        locations(locationsIn(callee, call.getLoc())) {}

  /// Computes an argument with the ops of its `producer`, a call of `callee`.
  void absorb(unsigned number, plan::CallOp producer, func::FuncOp callee);

  OwningOpRef<func::FuncOp> kernel;
  SmallVector<Value> inputs;
  SmallVector<Location> locations;
};

void Joined::absorb(unsigned number, plan::CallOp producer,
                    func::FuncOp callee) {
  Block &body = kernel->front();
  auto builder = OpBuilder::atBlockBegin(&body);
  IRMapping mapping;
  for (BlockArgument argument : callee.getArguments())
    mapping.map(argument,
                body.addArgument(argument.getType(), argument.getLoc()));
  for (Operation &op : callee.front().without_terminator())
    builder.clone(op, mapping);
  Value value = mapping.lookup(callee.front().back().getOperand(0));
  SmallVector<Location> added = locationsIn(callee, producer.getLoc());
  added.pop_back();
  if (Type type = body.getArgument(number).getType(); type != value.getType()) {
    value = stablehlo::ReshapeOp::create(builder, value.getLoc(), type, value);
    added.push_back(added.back());
  }
  body.getArgument(number).replaceAllUsesWith(value);
  body.eraseArgument(number);
  stablehlo::updateSignature(*kernel);
  inputs.erase(inputs.begin() + number);
  llvm::append_range(inputs, producer.getInputs());
  locations.insert(locations.begin(), added.begin(), added.end());
}

class Joiner {
public:
  explicit Joiner(ModuleOp module)
      : symbols(module), ranges(rangesOf(module)) {}

  void visit(plan::CallOp call);

private:
  func::FuncOp calleeOf(plan::CallOp call) {
    return symbols.lookup<func::FuncOp>(call.getCallee().getLeafReference());
  }
  bool isWorthwhile(const Attention &attention) const;
  bool joinScores(plan::CallOp call, unsigned lhs);
  void joinPacking(plan::CallOp call, unsigned packed, const Product &product);
  void replace(plan::CallOp call, Joined &joined, StringRef kind);

  SymbolTable symbols;
  Ranges ranges;
  SmallVector<func::FuncOp> made;
};

void Joiner::replace(plan::CallOp call, Joined &joined, StringRef kind) {
  auto *equal = llvm::find_if(made, [&](func::FuncOp other) {
    return OperationEquivalence::isRegionEquivalentTo(
        &other.getBody(), &joined.kernel->getBody(),
        OperationEquivalence::IgnoreLocations);
  });
  if (equal == made.end()) {
    equal = &made.emplace_back(joined.kernel.release());
    addKernel(symbols, *equal, kind);
  }
  call.setCalleeAttr(SymbolRefAttr::get(*equal));
  call.getInputsMutable().assign(joined.inputs);
  call->setLoc(locationOfCall(equal->getLoc(), joined.locations));
}

/// The columns are not shared among threads, and each block of rows reads all
/// keys and values. That suits narrow heads, but not a perceptron's layers.
bool Joiner::isWorthwhile(const Attention &attention) const {
  constexpr int64_t kMaxHeadWidth = 256, kEnoughTasks = 4;
  const Product &mixing = attention.mixing;
  Size tasks =
      product(mixing.batchShape) *
      ceilDiv(mixing.rows, attention.tilesPerBlock() * Tiles::kMaxRows);
  return ranges.provesAtMost(attention.scoring.op.getDepth(), kMaxHeadWidth) &&
         ranges.provesAtMost(mixing.columns, kMaxHeadWidth) &&
         mixing.columns != 0 && ranges.typicalOf(tasks) >= kEnoughTasks;
}

bool Joiner::joinScores(plan::CallOp call, unsigned lhs) {
  auto soleProducerOf = [](Value value) {
    return isOnlyUse(value) ? producerOf(value) : nullptr;
  };
  plan::CallOp weights = soleProducerOf(call.getOperand(lhs));
  if (!weights || needsStoredOperands(rootOf(calleeOf(weights))) ||
      isAlwaysStored(rootOf(calleeOf(weights))))
    return false;
  auto isProduct = [&](plan::CallOp other) {
    if (!other)
      return false;
    auto op = dyn_cast_or_null<MatmulOp>(anchorOf(calleeOf(other)));
    return op && llvm::hasSingleElement(calleeOf(other).getOps<MatmulOp>());
  };
  // `scores` is null if the weights are a product's epilogue.
  auto tryJoining = [&](Value scores) {
    Joined joined(call, calleeOf(call));
    joined.absorb(lhs, weights, calleeOf(weights));
    if (scores)
      joined.absorb(llvm::find(joined.inputs, scores) - joined.inputs.begin(),
                    producerOf(scores), calleeOf(producerOf(scores)));
    std::optional<Attention> attention =
        Attention::match(*joined.kernel, ranges);
    if (!attention || !isWorthwhile(*attention))
      return false;
    replace(call, joined, "attention");
    return true;
  };
  if (isProduct(weights))
    return tryJoining(nullptr);
  return llvm::any_of(weights.getInputs(), [&](Value input) {
    return isProduct(soleProducerOf(input)) && tryJoining(input);
  });
}

void Joiner::joinPacking(plan::CallOp call, unsigned packed,
                         const Product &product) {
  // The code is repeated for several steps and panels.
  constexpr size_t kMaxOps = 32;
  plan::CallOp packing = producerOf(call.getOperand(packed));
  if (!packing)
    return;
  Block &body = calleeOf(packing).front();
  if (!llvm::all_of(body.without_terminator(), [](Operation &op) {
        return !op.hasAttr(kCachesRow) &&
               (isElementwise(&op) || costOf(&op) == 0 ||
                isa<stablehlo::PadOp>(op));
      }))
    return;
  // Each block of rows computes the panels again.
  bool widensWeights = llvm::any_of(
      body, [](Operation &op) { return op.hasAttr(plan::kAtRunTime); });
  if (!widensWeights &&
      (body.getOperations().size() > kMaxOps ||
       !isOnlyUse(call.getOperand(packed)) ||
       ranges.typicalOf(product.rows) > Tiles::kMaxRowsPerBlock))
    return;
  Joined joined(call, calleeOf(call));
  joined.absorb(packed, packing, calleeOf(packing));
  replace(call, joined, "matmul");
}

void Joiner::visit(plan::CallOp call) {
  auto op = dyn_cast_or_null<MatmulOp>(anchorOf(calleeOf(call)));
  if (!op)
    return;
  auto numberOf = [](Value operand) {
    return cast<BlockArgument>(operand).getArgNumber();
  };
  if (op.getLhs().hasOneUse() && joinScores(call, numberOf(op.getLhs())))
    return;
  if (op.getPacked().hasOneUse())
    joinPacking(call, numberOf(op.getPacked()), Product(op));
}

struct JoinProductsPass : impl::JoinProductsPassBase<JoinProductsPass> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<ModuleOp>())
      if (isOwnModule(module))
        joinIn(module);
  }

  static void joinIn(ModuleOp module) {
    Joiner joiner(module);
    DenseSet<Attribute> called;
    for (auto cluster : llvm::to_vector(module.getOps<func::FuncOp>())) {
      if (cluster->hasAttr(kKernel))
        continue;
      // From the end, so that a product is taken in before it takes in others.
      for (Operation &op :
           llvm::make_early_inc_range(llvm::reverse(cluster.front()))) {
        if (isOpTriviallyDead(&op)) {
          op.erase();
        } else if (auto call = dyn_cast<plan::CallOp>(op)) {
          joiner.visit(call);
          called.insert(call.getCallee().getLeafReference());
        }
      }
    }
    for (auto kernel : llvm::to_vector(module.getOps<func::FuncOp>()))
      if (kernel->hasAttr(kKernel) && !called.contains(kernel.getNameAttr()))
        kernel.erase();
  }
};

} // namespace
} // namespace plait::cpu
