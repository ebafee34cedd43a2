#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Builders/Tensor.h"
#include "StableHLO/Expand/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

using namespace mlir;
using quant::QuantizedType;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDQUANTIZEDPASS
#include "StableHLO/Expand/Passes.h.inc"

static IntegerType storageOf(QuantizedType type) {
  return IntegerType::get(type.getContext(), type.getStorageTypeIntegralWidth(),
                          type.isSigned() ? IntegerType::Signless
                                          : IntegerType::Unsigned);
}

/// The scale and the zero point of each element of a tensor.
static std::pair<Tensor, Tensor> parametersOf(QuantizedType type,
                                              ArrayRef<Size> shape,
                                              ImplicitLocOpBuilder &b) {
  SmallVector<double> scales;
  SmallVector<int64_t> zeros, axis, length;
  if (auto perAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(type)) {
    llvm::append_range(scales, perAxis.getScales());
    llvm::append_range(zeros, perAxis.getZeroPoints());
    axis = {perAxis.getQuantizedDimension()};
    length = {std::ssize(scales)};
  } else {
    scales = {cast<quant::UniformQuantizedType>(type).getScale()};
    zeros = {cast<quant::UniformQuantizedType>(type).getZeroPoint()};
  }

  auto spread = [&](Type element, ArrayRef<Attribute> values) {
    auto list =
        DenseElementsAttr::get(RankedTensorType::get(length, element), values);
    return Tensor(b, ConstantOp::create(b, list)).broadcast(shape, axis);
  };
  Type real = type.getExpressedType(), stored = storageOf(type);
  return {
      spread(real, llvm::map_to_vector(scales,
                                       [&](double scale) -> Attribute {
                                         return b.getFloatAttr(real, scale);
                                       })),
      spread(stored, llvm::map_to_vector(zeros, [&](int64_t zero) -> Attribute {
               return b.getIntegerAttr(stored, zero);
             }))};
}

static Value quantize(Value real, QuantizedType type, ImplicitLocOpBuilder &b) {
  auto [scale, zero] = parametersOf(type, shapeOf(real), b);
  return QuantizeOp::create(
      b, Value(zero).getType(), Tensor(b, real).convert(scale.element()), scale,
      zero, type.getStorageTypeMin(), type.getStorageTypeMax());
}

static Value dequantize(Value stored, QuantizedType type,
                        ImplicitLocOpBuilder &b) {
  auto [scale, zero] = parametersOf(type, shapeOf(stored), b);
  return DequantizeOp::create(b, Value(scale).getType(), stored, scale, zero);
}

/// Whether the stored integers serve `op` as well as the numbers would. The ops
/// inside a region compute for it.
static bool onlyMoves(Operation *op) {
  return op->getNumRegions() > 0 || op->hasTrait<OpTrait::IsTerminator>() ||
         isa<BitcastConvertOp, BroadcastInDimOp, ConcatenateOp, CustomCallOp,
             DynamicSliceOp, DynamicUpdateSliceOp, GatherOp, PadOp, ReshapeOp,
             ReverseOp, SliceOp, TransposeOp>(op) ||
         isa<AllGatherOp, AllToAllOp, ReceiveOp, SendToOp, ShardOp, UnshardOp>(
             op);
}

namespace {
class Expander {
public:
  void run(func::FuncOp function) {
    SmallVector<Operation *> ops;
    function.walk([&](Operation *op) {
      for (Value value : valuesDefinedBy(op))
        store(value);
      ops.push_back(op);
    });
    auto isQuantized = [&](Value value) { return quantized.contains(value); };
    for (Operation *op : ops)
      if (!onlyMoves(op) && (llvm::any_of(op->getOperands(), isQuantized) ||
                             llvm::any_of(op->getResults(), isQuantized)))
        computeOnNumbers(op);

    for (Operation *op : conversions)
      IRRewriter(op).replaceOp(op, op->getOperands());
    updateSignature(function);
  }

private:
  void store(Value value) {
    if (auto type = dyn_cast<QuantizedType>(getElementTypeOrSelf(value))) {
      quantized[value] = type;
      setElement(value, storageOf(type));
    }
  }

  void computeOnNumbers(Operation *op) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    for (OpOperand &use : op->getOpOperands())
      if (QuantizedType type = quantized.lookup(use.get())) {
        use.set(dequantize(use.get(), type, b));
        // Said of integers, it gives no leave to round the numbers for them.
        op->removeAttr("precision_config");
      }

    b.setInsertionPointAfter(op);
    for (Value result : op->getResults()) {
      QuantizedType type = quantized.lookup(result);
      if (!type)
        continue;
      auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
      Value stored;
      if (auto constant = dyn_cast<ConstantOp>(op)) {
        result.setType(constant.getValue().getType());
        stored = Tensor(b, result).bitcast(storageOf(type));
      } else {
        setElement(result, type.getExpressedType());
        stored = quantize(result, type, b);
      }
      quantized[stored] = type;
      for (OpOperand *use : uses)
        use->set(stored);
    }
    // Between numbers, these now change nothing.
    if (isa<UniformQuantizeOp, UniformDequantizeOp>(op))
      conversions.push_back(op);
  }

  DenseMap<Value, QuantizedType> quantized;
  SmallVector<Operation *> conversions;
};

struct ExpandQuantizedPass
    : impl::ExpandQuantizedPassBase<ExpandQuantizedPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      Expander().run(function);
  }
};
} // namespace

} // namespace plait::stablehlo
