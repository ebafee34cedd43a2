#include "StableHLO/Import/ModuleCheck.h"

#include "StableHLO/IR/Limits.h"
#include "StableHLO/IR/TensorTypes.h"
#include "StableHLO/Import/ForeignDialects.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace plait::stablehlo {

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

static LogicalResult checkDepth(Operation *op) {
  uint64_t parents = 0;
  for (Operation *parent = op; (parent = parent->getParentOp());)
    ++parents;
  if (parents > limits::kRegionDepth)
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

LogicalResult checkNesting(ModuleOp module) {
  return checkEach(module, checkDepth);
}

LogicalResult checkModule(ModuleOp module) {
  return failure(failed(checkEach(module, checkOp)) ||
                 failed(checkEach(module, checkTypes)) ||
                 failed(verify(module)) ||
                 failed(checkEach(module, checkSteps)) ||
                 failed(checkEach(module, checkConstant)));
}

} // namespace plait::stablehlo
