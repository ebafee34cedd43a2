#include "Executor/Transforms/BindArguments.h"

#include "Executor/Transforms/Passes.h"
#include "Plan/IR/Plan.h"
#include "StableHLO/IR/EntryAttributes.h"
#include "StableHLO/IR/Ops.h"
#include "format/Names.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace plait::executor {

#define GEN_PASS_DEF_BINDARGUMENTSPASS
#include "Executor/Transforms/Passes.h.inc"

ArgumentNames::ArgumentNames(func::FuncOp entry) {
  for (unsigned number : llvm::seq(entry.getNumArguments())) {
    auto name = entry.getArgAttrOfType<StringAttr>(number, stablehlo::kName);
    given.push_back(name ? name.str() : "");
  }
}

std::string ArgumentNames::pathOf(unsigned argument) const {
  return format::dottedPath(given[argument], argument);
}

std::string ArgumentNames::list() const {
  return llvm::join(llvm::map_range(llvm::seq<unsigned>(given.size()),
                                    [&](unsigned x) { return pathOf(x); }),
                    ", ");
}

namespace {

void replaceByConstant(BlockArgument argument, ElementsAttr weight) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(argument.getLoc(),
                                              argument.getOwner());
  Type type = argument.getType();
  Value value = stablehlo::ConstantOp::create(
      b, weight.getShapedType().clone(getElementTypeOrSelf(type)), weight);
  if (value.getType() != type)
    value = stablehlo::ConvertOp::create(b, type, value);
  argument.replaceAllUsesWith(value);
}

/// Erases the arguments that are `leaving`, and moves the state and its next
/// values to the end.
LogicalResult rewriteSignature(func::FuncOp entry, const ArgumentNames &names,
                               const State &state, llvm::BitVector leaving) {
  Builder builder(entry);
  Operation *exit = entry.front().getTerminator();
  DenseMap<unsigned, int64_t> positions;
  for (unsigned number : state.arguments) {
    BlockArgument old = entry.getArgument(number);
    unsigned last = entry.getNumArguments();
    if (failed(entry.insertArgument(
            last, old.getType(), entry.getArgAttrDict(number), old.getLoc())))
      return failure();
    entry.setArgAttr(last, stablehlo::kState,
                     builder.getStringAttr(names.pathOf(number)));
    old.replaceAllUsesWith(entry.getArgument(last));
    leaving.set(number);
    positions[number] = last;
  }
  if (leaving.none())
    return success();
  // It lists every argument and result.
  entry->removeAttr(stablehlo::kTree);
  leaving.resize(entry.getNumArguments());

  llvm::BitVector moved(entry.getNumResults() + state.replaced.size());
  for (auto [result, argument] : state.replaced) {
    moved.set(result);
    exit->insertOperands(exit->getNumOperands(), exit->getOperand(result));
    NamedAttribute target(
        plan::kOverwrites,
        builder.getI64IntegerAttr(positions[argument] - leaving.count()));
    NamedAttribute name(stablehlo::kState,
                        builder.getStringAttr(names.pathOf(argument)));
    if (failed(entry.insertResult(entry.getNumResults(),
                                  entry.getResultTypes()[result],
                                  builder.getDictionaryAttr({target, name}))))
      return failure();
  }
  exit->eraseOperands(moved);
  return success(succeeded(entry.eraseResults(moved)) &&
                 succeeded(entry.eraseArguments(leaving)));
}

struct BindArgumentsPass : impl::BindArgumentsPassBase<BindArgumentsPass> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.isPublic() && failed(bind(function)))
        return signalPassFailure();
  }

  LogicalResult bind(func::FuncOp entry) {
    ArgumentNames names(entry);
    FailureOr<State> kept = findState(entry, names, state);
    if (failed(kept))
      return failure();
    FailureOr<SmallVector<ElementsAttr>> found =
        findWeights(entry, names, weights);
    if (failed(found))
      return failure();

    llvm::BitVector bound(entry.getNumArguments());
    for (auto [number, weight] : llvm::enumerate(*found)) {
      if (!weight)
        continue;
      if (kept->arguments.contains(number)) {
        entry.setArgAttr(number, stablehlo::kFirstValue, weight);
      } else {
        replaceByConstant(entry.getArgument(number), weight);
        bound.set(number);
      }
    }
    return rewriteSignature(entry, names, *kept, std::move(bound));
  }
};

} // namespace
} // namespace plait::executor
