#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/IR/Limits.h"
#include "StableHLO/IR/Ops.h"
#include "StableHLO/Shapes/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_VERIFYSIZESPASS
#include "StableHLO/Shapes/Passes.h.inc"

static bool isSupportedElement(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return isa<Float32Type, Float64Type>(complex.getElementType());
  if (auto integer = dyn_cast<IntegerType>(type))
    return type.isSignlessInteger(1) ||
           (!integer.isSigned() &&
            llvm::is_contained({2U, 4U, 8U, 16U, 32U, 64U},
                               integer.getWidth()));
  return isa<FloatType>(type) && !type.isTF32() &&
         type.getIntOrFloatBitWidth() <= 64;
}

/// Kernels know no complex numbers, so those only lie in memory.
static bool computesWithComplex(Operation *op) {
  auto isComplex = [](Value value) {
    return isa<ComplexType>(getElementTypeOrSelf(value));
  };
  return isa<StablehloDialect>(op->getDialect()) && !isa<ConstantOp>(op) &&
         !op->getName().stripDialect().starts_with("plait.") &&
         (llvm::any_of(op->getOperands(), isComplex) ||
          llvm::any_of(op->getResults(), isComplex));
}

namespace {
class Verifier {
public:
  explicit Verifier(ModuleOp module) {
    for (SymbolAttr symbol : symbolsOf(module)) {
      declared.insert(symbol.getName());
      smallest.addSymbol(symbol.getName(), {symbol.getMin(), symbol.getMin()},
                         symbol.getMin());
    }
  }

  LogicalResult verify(Operation *op) {
    if (failed(verifyKind(op)))
      return failure();
    for (Value value : valuesDefinedBy(op))
      if (verified.insert(value.getType()).second &&
          failed(verifyType(value.getType(), op->getLoc())))
        return failure();
    return success(succeeded(verifyAttributes(op)) &&
                   succeeded(verifyIdenticalShapes(op)));
  }

private:
  static LogicalResult verifyKind(Operation *op) {
    if (auto call = dyn_cast<CustomCallOp>(op))
      return emitError(op->getLoc())
             << "the custom call '" << call.getCallTargetName()
             << "' is unknown; if you have a handler for it, name it in the "
                "option custom-call";
    if (computesWithComplex(op))
      return emitError(op->getLoc())
             << op->getName() << " on complex numbers is left after expansion";
    if (isa<DynamicIotaOp, DynamicReshapeOp, DynamicBroadcastInDimOp,
            DynamicPadOp, DynamicGatherOp, DynamicConvOp, RealDynamicSliceOp,
            GetDimensionSizeOp, IfOp, CompositeOp, OptimizationBarrierOp,
            func::CallOp>(op))
      return emitError(op->getLoc())
             << op->getName() << " is left after inlining and size inference";
    return success();
  }

  LogicalResult verifyDeclared(ArrayRef<Size> sizes, Location location) const {
    for (const Size &size : sizes)
      for (StringRef name : size.symbols())
        if (!declared.contains(name))
          return emitError(location)
                 << "the size '" << name << "' is not declared on the module";
    return success();
  }

  LogicalResult verifyAttributes(Operation *op) const {
    if (auto size = dyn_cast<SizeOp>(op))
      return verifyDeclared(size.getValue(), op->getLoc());
    if (isa<SliceOp, DynamicSliceOp, PadOp, GatherOp>(op))
      for (NamedAttribute attribute : op->getAttrDictionary())
        if (auto sizes = dyn_cast<SizesAttr>(attribute.getValue()))
          if (failed(verifyDeclared(sizes.getValues(), op->getLoc())))
            return failure();
    return success();
  }

  LogicalResult verifyType(Type type, Location location) const {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor)
      return emitError(location)
             << "the type " << type
             << " is not supported yet; only ranked tensors are";
    if (!isSupportedElement(tensor.getElementType()))
      return emitError(location)
             << "the element type " << tensor.getElementType()
             << " is not one of StableHLO's";
    if (!hasSizes(type) ||
        type != getTensorType(shapeOf(type), tensor.getElementType()))
      return emitError(location)
             << "the type " << type << " does not carry its sizes";
    if (failed(verifyDeclared(shapeOf(type), location)))
      return failure();
    Size bytes = bytesOf(type);
    if (bytes.overflowed() || smallest.typicalOf(bytes) > limits::kTensorBytes)
      return emitError(location) << "a value of type " << type
                                 << " needs more than the limit of 2^47 bytes";
    return success();
  }

  static LogicalResult verifyIdenticalShapes(Operation *op) {
    if (!op->hasTrait<Elementwise>())
      return success();
    Shape shape = shapeOf(op->getResult(0));
    for (Value operand : op->getOperands())
      if (Shape other = shapeOf(operand); !other.empty() && other != shape)
        return emitError(op->getLoc())
               << op->getName() << " has an operand of type "
               << operand.getType()
               << ", whose sizes are not those of its result";
    return success();
  }

  llvm::StringSet<> declared;
  Ranges smallest;
  DenseSet<Type> verified;
};

struct VerifySizesPass : impl::VerifySizesPassBase<VerifySizesPass> {
  void runOnOperation() override {
    Verifier verifier(getOperation());
    WalkResult result = getOperation()->walk<WalkOrder::PreOrder>(
        [&](Operation *op) { return WalkResult(verifier.verify(op)); });
    if (result.wasInterrupted())
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace

} // namespace plait::stablehlo
