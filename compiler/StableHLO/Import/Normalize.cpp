// What every input form goes through once it has been read.

#include "StableHLO/Builders/ShapeOperands.h"
#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/IR/EntryAttributes.h"
#include "StableHLO/IR/InBounds.h"
#include "StableHLO/IR/Ops.h"
#include "StableHLO/IR/Processes.h"
#include "StableHLO/Import/MlirTensorRT.h"
#include "StableHLO/Import/ModuleCheck.h"
#include "StableHLO/Import/Readers.h"
#include "StableHLO/Import/Shardy.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace plait::stablehlo {

/// Whether an attribute only advises on sharding, layout or accuracy, or is
/// one of the marks that later passes leave for each other, and trust.
static bool isHintOrMark(NamedAttribute attribute) {
  StringRef name = attribute.getName();
  return name.starts_with("sdy.") || name.starts_with("executor.") ||
         name.starts_with("kernel.") || name == kInBounds ||
         name == kHasEffect || name == kDistribution ||
         llvm::is_contained<StringRef>({"mhlo.sharding", "mhlo.layout_mode",
                                        "output_operand_aliases",
                                        "result_accuracy", "result_tilings"},
                                       name);
}

static DictionaryAttr withoutHints(DictionaryAttr attributes) {
  return DictionaryAttr::getWithSorted(
      attributes.getContext(),
      llvm::filter_to_vector(attributes, std::not_fn(isHintOrMark)));
}

static void dropHints(Operation *op) {
  for (NamedAttribute attribute : op->getAttrDictionary())
    if (isHintOrMark(attribute))
      op->removeAttr(attribute.getName());
  auto function = dyn_cast<func::FuncOp>(op);
  if (!function)
    return;
  for (unsigned i = 0; i < function.getNumArguments(); ++i)
    if (DictionaryAttr attributes = function.getArgAttrDict(i))
      function.setArgAttrs(i, withoutHints(attributes));
  for (unsigned i = 0; i < function.getNumResults(); ++i)
    if (DictionaryAttr attributes = function.getResultAttrDict(i))
      function.setResultAttrs(i, withoutHints(attributes));
}

/// A reduction or scatter may combine in a wider type than its operands have.
/// Converting them first spares every pass that case.
static void promoteOperands(Operation *op) {
  if (!isa<ReduceOp, ReduceWindowOp, ScatterOp>(op))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  unsigned secondGroup = op->getNumOperands() - op->getNumResults();
  for (OpResult result : op->getResults()) {
    Type element = getElementTypeOrSelf(result);
    for (unsigned group : {0U, secondGroup}) {
      OpOperand &operand = op->getOpOperand(group + result.getResultNumber());
      operand.set(createCast(builder, operand.get(), element));
    }
  }
}

/// JAX names an argument by a location that is only a name.
static StringAttr nameInLocation(BlockArgument argument) {
  auto location = dyn_cast<NameLoc>(argument.getLoc());
  return location && isa<UnknownLoc>(location.getChildLoc())
             ? location.getName()
             : StringAttr();
}

/// With symbolic sizes, JAX wraps the function that has the names in one that
/// passes its arguments on, last and in order.
static void nameArguments(func::FuncOp function, SymbolTable &functions) {
  ArrayRef<BlockArgument> named = function.getArguments();
  for (auto call : function.getOps<func::CallOp>())
    if (call.getCallee() == "_wrapped_jax_export_main")
      named = functions.lookup<func::FuncOp>(call.getCallee()).getArguments();

  for (auto [argument, source] :
       llvm::zip(llvm::reverse(function.getArguments()), llvm::reverse(named)))
    if (StringAttr name = nameInLocation(source);
        name && !function.getArgAttr(argument.getArgNumber(), kName))
      function.setArgAttr(argument.getArgNumber(), kName, name);
}

LogicalResult normalize(ModuleOp module) {
  // Damaged bytecode can hold a module with any number of regions and blocks.
  if (module->getNumRegions() != 1 || !module->getRegion(0).hasOneBlock())
    return verify(module);

  if (failed(checkNesting(module)) || failed(adoptShardings(module)) ||
      failed(checkModule(module)) ||
      failed(adoptMlirTensorRTAttributes(module)))
    return failure();

  module.walk(dropHints);
  module.walk(promoteOperands);
  SymbolTable functions(module);
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic())
      nameArguments(function, functions);
  return success();
}

} // namespace plait::stablehlo
