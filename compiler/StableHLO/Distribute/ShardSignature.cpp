#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Distribute/Passes.h"
#include "StableHLO/IR/EntryAttributes.h"
#include "StableHLO/IR/Processes.h"
#include "StableHLO/IR/Verify.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_SHARDSIGNATUREPASS
#include "StableHLO/Distribute/Passes.h.inc"

namespace {

/// The first shard that is taken of `whole`, also inside a loop.
ShardingAttr findWantedSharding(Value whole) {
  for (OpOperand &use : whole.getUses()) {
    if (auto shard = dyn_cast<ShardOp>(use.getOwner()))
      return shard.getSharding();
    if (auto loop = dyn_cast<WhileOp>(use.getOwner()))
      if (ShardingAttr inner = findWantedSharding(
              loop.getBody().getArgument(use.getOperandNumber())))
        return inner;
  }
  return nullptr;
}

class Signature {
public:
  Signature(func::FuncOp function, int64_t ranks)
      : function(function), ranks(ranks) {}

  LogicalResult run() {
    Block &body = function.front();
    if (!llvm::all_of(body.getArguments(),
                      [&](BlockArgument x) { return succeeded(take(x)); }) ||
        !llvm::all_of(body.back().getOpOperands(),
                      [&](OpOperand &use) { return succeeded(give(use)); }))
      return failure();
    updateSignature(function);
    return success();
  }

private:
  FailureOr<RankedTensorType> typeOfShard(Value whole, ShardingAttr sharding) {
    if (sharding.getHolders().size() != ranks ||
        sharding.getParts().size() != rankOf(whole))
      return emitError(function.getLoc())
             << "the sharding " << sharding << " does not suit "
             << whole.getType() << " on " << ranks << " ranks";
    return shardTypeOf(typeOf(whole), sharding, function.getLoc());
  }

  LogicalResult take(BlockArgument argument) {
    unsigned number = argument.getArgNumber();
    auto sharding = dyn_cast_or_null<ShardingAttr>(
        function.removeArgAttr(number, kSharding));
    if (!sharding)
      sharding = findWantedSharding(argument);
    // The file holds a first value for all ranks alike.
    if (!isSplit(sharding) || function.getArgAttr(number, kFirstValue))
      return success();
    FailureOr<RankedTensorType> type = typeOfShard(argument, sharding);
    if (failed(type))
      return failure();
    function.setArgAttr(number, kSharding, sharding);
    if (Attribute name = function.getArgAttr(number, kState))
      states[name] = sharding;
    auto b = ImplicitLocOpBuilder::atBlockBegin(argument.getLoc(),
                                                &function.front());
    auto whole = UnshardOp::create(b, argument.getType(), argument, sharding);
    argument.replaceAllUsesExcept(whole, whole);
    argument.setType(*type);
    return success();
  }

  LogicalResult give(OpOperand &result) {
    unsigned number = result.getOperandNumber();
    auto sharding =
        function.getResultAttrOfType<ShardingAttr>(number, kSharding);
    if (Attribute name = function.getResultAttr(number, kState))
      sharding = states.lookup(name);
    if (!isSplit(sharding))
      return success();
    FailureOr<RankedTensorType> type = typeOfShard(result.get(), sharding);
    if (failed(type))
      return failure();
    function.setResultAttr(number, kSharding, sharding);
    ImplicitLocOpBuilder b(result.get().getLoc(), result.getOwner());
    result.set(ShardOp::create(b, *type, result.get(), sharding));
    return success();
  }

  func::FuncOp function;
  int64_t ranks;
  /// By their names.
  DenseMap<Attribute, ShardingAttr> states;
};

void forgetShardings(func::FuncOp function) {
  auto name = StringAttr::get(function.getContext(), kSharding);
  for (unsigned number : llvm::seq(function.getNumArguments()))
    function.removeArgAttr(number, name);
  for (unsigned number : llvm::seq(function.getNumResults()))
    function.removeResultAttr(number, name);
}

struct ShardSignaturePass : impl::ShardSignaturePassBase<ShardSignaturePass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      std::optional<Distribution> distribution = Distribution::of(function);
      if (!distribution || distribution->kind != Distribution::Kind::Sharded)
        forgetShardings(function);
      else if (failed(Signature(function, distribution->ranks()).run()))
        return signalPassFailure();
    }
  }
};

} // namespace
} // namespace plait::stablehlo
