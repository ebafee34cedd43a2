// What every input form goes through once it has been read.

#include "Sizes/Profiles.h"
#include "StableHLO/Builders/ShapeOperands.h"
#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/IR/EntryAttributes.h"
#include "StableHLO/IR/InBounds.h"
#include "StableHLO/IR/Limits.h"
#include "StableHLO/IR/Ops.h"
#include "StableHLO/IR/Processes.h"
#include "StableHLO/IR/TensorTypes.h"
#include "StableHLO/Import/ForeignDialects.h"
#include "StableHLO/Import/MlirTensorRT.h"
#include "StableHLO/Import/Readers.h"
#include "StableHLO/Import/Shardy.h"
#include "mlir/IR/DialectResourceBlobManager.h"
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

/// The first call of the function around `op`, in a module not yet verified.
static Operation *firstCaller(Operation *op) {
  auto function = op->getParentOfType<func::FuncOp>();
  if (!function)
    return nullptr;
  Operation *caller = nullptr;
  function->getParentOp()->walk([&](func::CallOp call) {
    FlatSymbolRefAttr callee = call.getCalleeAttr();
    if (!caller && callee && callee.getAttr() == function.getSymNameAttr())
      caller = call;
  });
  return caller;
}

/// In JAX's helper functions only the calls know the user's source line.
static Location locationWithCallers(Operation *op) {
  Location location = op->getLoc();
  llvm::SmallPtrSet<Operation *, 4> seen;
  for (op = firstCaller(op); op && seen.insert(op).second; op = firstCaller(op))
    location = CallSiteLoc::get(location, op->getLoc());
  return location;
}

static LogicalResult checkOp(Operation *op) {
  bool isKnown =
      isa<func::FuncOp, func::CallOp, func::ReturnOp>(op) ||
      (op->isRegistered() && llvm::is_contained<StringRef>(
                                 {"stablehlo", "chlo", "plait", "arith", "math",
                                  "scf", "shape", "tensor", "tensorrt"},
                                 op->getName().getDialectNamespace()));
  if (!isKnown)
    return refuseOp(locationWithCallers(op), op->getName());
  if (isa<ModuleOp>(op->getParentOp()) && !isa<func::FuncOp>(op))
    return emitError(op->getLoc())
           << op->getName().getStringRef() << " must be inside a function";
  return success();
}

/// `budget` is the number of further tensors that a tuple may hold.
static LogicalResult checkType(Type type, Operation *op, uint64_t &budget) {
  if (budget-- == 0)
    return emitError(locationWithCallers(op))
           << "an op's tuples hold more than the limit of " << limits::kParts
           << " values";
  if (auto tuple = dyn_cast<TupleType>(type))
    return success(llvm::all_of(tuple, [&](Type part) {
      return succeeded(checkType(part, op, budget));
    }));
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (tensor && tensor.getRank() > limits::kRank)
    return emitError(locationWithCallers(op))
           << "a tensor has " << tensor.getRank()
           << " dimensions, but the limit is " << limits::kRank;
  if (tensor && limits::hasTooManyElements(tensor.getShape()))
    return emitError(locationWithCallers(op))
           << "the type " << type << " has more than " << limits::kElements
           << " elements";
  return success();
}

static LogicalResult checkTypes(Operation *op) {
  uint64_t budget = limits::kParts;
  return success(llvm::all_of(typesDefinedBy(op), [&](Type type) {
    return succeeded(checkType(type, op, budget));
  }));
}

static SmallVector<int64_t> numbersIn(Attribute list) {
  if (auto array = dyn_cast_or_null<DenseI64ArrayAttr>(list))
    return SmallVector<int64_t>(array.asArrayRef());
  if (auto pairs = dyn_cast_or_null<DenseIntElementsAttr>(list))
    return llvm::map_to_vector(pairs, std::mem_fn(&APInt::getSExtValue));
  return {};
}

static LogicalResult checkSteps(Operation *op) {
  if (!isa<SliceOp, PadOp, ReduceWindowOp, SelectAndScatterOp, ConvolutionOp,
           DynamicConvOp>(op))
    return success();
  for (StringRef name :
       {"strides", "edge_padding_low", "edge_padding_high", "interior_padding",
        "padding", "window_strides", "base_dilations", "window_dilations",
        "lhs_dilation", "rhs_dilation"})
    for (int64_t step : numbersIn(op->getInherentAttr(name).value_or(nullptr)))
      if (step > limits::kStep || step < -limits::kStep)
        return emitError(locationWithCallers(op))
               << op->getName().getStringRef() << " has " << step << " in its "
               << name << ", but the limit is 2^60";
  return success();
}

/// Before any pass, and MLIR's verifier, recurses on a smaller stack.
static LogicalResult checkDepth(Operation *op) {
  uint64_t parents = 0;
  for (Operation *parent = op; (parent = parent->getParentOp());)
    ++parents;
  // Beside the bodies there are a module and a function.
  if (parents > limits::kBodyDepth + 2)
    return emitError(op->getLoc(), limits::explainBodyDepth());
  return success();
}

static LogicalResult checkConstant(ConstantOp constant) {
  ElementsAttr value = constant.getValue();
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (resource && !resource.getRawHandle().getBlob())
    return emitError(constant.getLoc())
           << "the data of a constant of type " << value.getType()
           << " was left out when the program was printed; print it without "
              "eliding large constants, or pass the serialized program";
  if (!resource && !isa<DenseIntOrFPElementsAttr>(value))
    return emitError(constant.getLoc())
           << "a constant that is not dense is not supported yet";
  return success();
}

/// Stops at the first failure. Visits an op before its regions, so that an
/// unsupported op is reported rather than its terminator.
template <typename Op>
static LogicalResult checkEach(ModuleOp module, LogicalResult (*check)(Op)) {
  return failure(module.getBodyRegion()
                     .walk<WalkOrder::PreOrder>(
                         [&](Op op) -> WalkResult { return check(op); })
                     .wasInterrupted());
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

  if (failed(checkEach(module, checkDepth)) || failed(adoptShardings(module)) ||
      failed(checkEach(module, checkOp)) ||
      failed(checkEach(module, checkTypes)) || failed(verify(module)) ||
      failed(checkEach(module, checkSteps)) ||
      failed(checkEach(module, checkConstant)) ||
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
