#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/IR/Ops.h"
#include "StableHLO/Legalize/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_FLATTENTUPLESPASS
#include "StableHLO/Legalize/Passes.h.inc"

static bool isCompound(Type type) { return isa<TupleType, TokenType>(type); }

/// What stands for values of these types. A token leaves nothing.
static SmallVector<Type> leavesOf(TypeRange types) {
  SmallVector<Type> leaves;
  for (Type type : types)
    if (auto tuple = dyn_cast<TupleType>(type))
      leaves.append(leavesOf(tuple.getTypes()));
    else if (!isa<TokenType>(type))
      leaves.push_back(type);
  return leaves;
}

static void replaceTokensInSignature(func::FuncOp function) {
  Block &body = function.front();
  auto b = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &body);
  auto empty = RankedTensorType::get(0, b.getI1Type());
  for (Value argument : body.getArguments())
    if (isa<TokenType>(argument.getType())) {
      argument.replaceAllUsesWith(CreateTokenOp::create(b, argument.getType()));
      argument.setType(empty);
    }
  for (OpOperand &result : body.getTerminator()->getOpOperands())
    if (isa<TokenType>(result.get().getType()))
      result.set(ConstantOp::create(
          b, DenseElementsAttr::get(empty, ArrayRef<bool>())));
  updateSignature(function);
}

namespace {
/// Gives each compound value its leaves, in the order of the ops. The compound
/// values stay until the end, when nothing that remains uses them.
class Flattener {
public:
  void flatten(func::FuncOp function) {
    SmallVector<DictionaryAttr> arguments, results;
    for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
      spread(arguments, type, function.getArgAttrDict(i));
    for (auto [i, type] : llvm::enumerate(function.getResultTypes()))
      spread(results, type, function.getResultAttrDict(i));
    function.setType(FunctionType::get(function.getContext(),
                                       leavesOf(function.getArgumentTypes()),
                                       leavesOf(function.getResultTypes())));
    function.setAllArgAttrs(arguments);
    function.setAllResultAttrs(results);

    flatten(function.getBody());
    for (Operation *op : llvm::reverse(replaced))
      op->erase();
    for (Block *block : blocks)
      block->eraseArguments([](BlockArgument argument) {
        return isCompound(argument.getType());
      });
  }

private:
  static void spread(SmallVector<DictionaryAttr> &list, Type type,
                     DictionaryAttr attributes) {
    list.append(leavesOf(type).size(), isCompound(type) ? nullptr : attributes);
  }

  SmallVector<Value> leavesIn(ValueRange values) const {
    SmallVector<Value> flat;
    for (Value value : values)
      if (isCompound(value.getType()))
        llvm::append_range(flat, leaves.at(value));
      else
        flat.push_back(value);
    return flat;
  }

  void replace(Operation *op, ValueRange flat) {
    for (Value result : op->getResults()) {
      size_t count = leavesOf(result.getType()).size();
      if (isCompound(result.getType()))
        leaves[result] = llvm::to_vector(flat.take_front(count));
      else
        result.replaceAllUsesWith(flat.front());
      flat = flat.drop_front(count);
    }
    replaced.push_back(op);
  }

  void flatten(Region &region) {
    for (Block &block : region) {
      blocks.push_back(&block);
      for (BlockArgument argument : llvm::to_vector(block.getArguments())) {
        if (!isCompound(argument.getType()))
          continue;
        SmallVector<Value> &own = leaves[argument];
        for (Type type : leavesOf(argument.getType()))
          own.push_back(block.insertArgument(argument.getArgNumber(), type,
                                             argument.getLoc()));
      }
      for (Operation &op : block)
        flatten(&op);
    }
  }

  void flatten(Operation *op) {
    if (isa<TupleOp, AfterAllOp, CreateTokenOp>(op))
      return replace(op, leavesIn(op->getOperands()));
    if (auto element = dyn_cast<GetTupleElementOp>(op)) {
      ArrayRef<Type> types =
          cast<TupleType>(element.getOperand().getType()).getTypes();
      size_t skipped = leavesOf(types.take_front(element.getIndex())).size();
      return replace(op,
                     ArrayRef(leavesIn(op->getOperands())).drop_front(skipped));
    }

    if (llvm::any_of(op->getOperandTypes(), isCompound))
      op->setOperands(leavesIn(op->getOperands()));
    for (Region &region : op->getRegions())
      flatten(region);
    if (llvm::none_of(op->getResultTypes(), isCompound))
      return;
    OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                         leavesOf(op->getResultTypes()),
                         op->getAttrDictionary().getValue());
    for (Region &region : op->getRegions())
      state.addRegion()->takeBody(region);
    replace(op, OpBuilder(op).create(state)->getResults());
  }

  DenseMap<Value, SmallVector<Value>> leaves;
  SmallVector<Operation *> replaced;
  SmallVector<Block *> blocks;
};

struct FlattenTuplesPass : impl::FlattenTuplesPassBase<FlattenTuplesPass> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (keepTokens && function.isPublic())
        replaceTokensInSignature(function);
      Flattener().flatten(function);
    }
  }
};
} // namespace

} // namespace plait::stablehlo
