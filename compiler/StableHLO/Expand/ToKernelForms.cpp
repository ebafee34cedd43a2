// Ops that backends know, but only in some of their forms.

#include "StableHLO/Builders/Dimensions.h"
#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Builders/Tensor.h"
#include "StableHLO/Expand/Passes.h"
#include "StableHLO/Shapes/Scans.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_TOKERNELFORMSPASS
#include "StableHLO/Expand/Passes.h.inc"

/// A collapsed dimension gives one element even if its slice is empty. Where
/// the operand has none to give, that is a zero.
static void fillEmptySlices(GatherOp op, const Ranges &ranges) {
  OpBuilder builder(op);
  Shape sizes = op.getSliceSizes(), shape = shapeOf(op.getOperand());
  Padding padding(shape.size());
  for (int64_t d : op.getDimensionNumbers().getCollapsedSliceDims())
    if (sizes[d] != 1) {
      sizes[d] = 1;
      padding.high[d] = ranges.max(1 - shape[d], 0);
    }
  op.setSliceSizesAttr(getSizeListAttr(op.getContext(), sizes));
  op.getOperandMutable().set(
      createZeroPad(builder, op.getLoc(), op.getOperand(), padding, ranges));
}

/// Kernels take updates in the order of their elements. Where windows can
/// overlap in part, that must be one whole window after another.
static void putWindowsLast(ScatterOp op) {
  ScatterDimensionNumbersAttr roles = op.getScatterDimensionNumbers();
  ArrayRef<int64_t> windows = roles.getUpdateWindowDims();
  Shape shape = shapeOf(op.getUpdates()[0]);
  SmallVector<int64_t> spanned = spannedDimensions(op);
  bool slides = llvm::any_of(llvm::zip(windows, spanned), [&](auto pair) {
    auto [window, d] = pair;
    return shape[window] != 1 &&
           llvm::is_contained(roles.getScatterDimsToOperandDims(), d);
  });
  SmallVector<int64_t> order = otherDimensions(shape.size(), windows);
  auto last = llvm::to_vector(llvm::seq(std::ssize(order), std::ssize(shape)));
  if (!slides || ArrayRef(last) == windows)
    return;
  llvm::append_range(order, windows);
  OpBuilder builder(op);
  for (OpOperand &update : op.getUpdatesMutable())
    update.set(createTranspose(builder, op.getLoc(), update.get(), order));
  op.setScatterDimensionNumbersAttr(ScatterDimensionNumbersAttr::get(
      op.getContext(), last, roles.getInsertedWindowDims(),
      roles.getInputBatchingDims(), roles.getScatterIndicesBatchingDims(),
      roles.getScatterDimsToOperandDims(), roles.getIndexVectorDim()));
}

/// Kernels convert a product's operands to its result's type, or to f32 for a
/// narrow float. Where that would lose too much, this is the type to sum in.
static Type typeOfSum(Operation *product, ArrayRef<Type> asked,
                      bool isConverted) {
  Type result = getElementTypeOrSelf(product->getResult(0));
  // A float may not hold an integer operand, as an integer result does.
  if (isa<ComplexType>(result) ||
      llvm::none_of(asked, llvm::IsaPred<FloatType>) ||
      (result.isInteger() && llvm::any_of(asked, llvm::IsaPred<IntegerType>)))
    return result;
  if (llvm::any_of(asked, std::mem_fn(&Type::isF64)))
    return Float64Type::get(result.getContext());
  bool loses = result.isInteger() ||
               (isConverted && result.getIntOrFloatBitWidth() < 32 &&
                llvm::count(asked.take_front(2), result) != 2);
  return loses ? Float32Type::get(result.getContext()) : result;
}

/// Gives both operands of a product one type, and first rounds them if the
/// algorithm asks for one product of narrower floats. An algorithm that splits
/// them imitates the full precision, which is then used.
static void convertOperands(Operation *op, DotAlgorithmAttr algorithm) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  bool rounds = algorithm && algorithm.getNumPrimitiveOperations() == 1;
  SmallVector<Type> asked;
  for (OpOperand &use : op->getOpOperands()) {
    Tensor operand(b, use.get());
    if (rounds && isa<FloatType>(operand.element()))
      if (Type precision = use.getOperandNumber() == 0
                               ? algorithm.getLhsPrecisionType()
                               : algorithm.getRhsPrecisionType();
          isa<FloatType>(precision) && !precision.isTF32())
        use.set(operand.convert(precision));
    asked.push_back(getElementTypeOrSelf(use.get()));
  }
  bool isConverted = rounds || asked[0] != asked[1];
  if (rounds)
    asked.push_back(algorithm.getAccumulationType());

  Value result = op->getResult(0);
  Type element = getElementTypeOrSelf(result);
  Type sum = typeOfSum(op, asked, isConverted);
  if (!isConverted && sum == element)
    return;
  for (OpOperand &use : op->getOpOperands())
    use.set(Tensor(b, use.get()).convert(sum));
  op->removeAttr("algorithm");
  if (sum == element)
    return;
  setElement(result, sum);
  b.setInsertionPointAfter(op);
  Value narrowed = Tensor(b, result).convert(element);
  result.replaceAllUsesExcept(narrowed, narrowed.getDefiningOp());
}

static void bringToKernelForm(Operation *op, const Ranges &ranges) {
  TypeSwitch<Operation *>(op)
      .Case([](DotGeneralOp dot) {
        convertOperands(dot, dot.getAlgorithmAttr());
      })
      .Case([&](ConvolutionOp) { convertOperands(op, nullptr); })
      .Case([](ScatterOp scatter) { putWindowsLast(scatter); })
      .Case([&](GatherOp gather) { fillEmptySlices(gather, ranges); })
      .Case([&](ReduceWindowOp reduce) {
        std::ignore = replaceByScan(op, windowOf(reduce),
                                    reduce.getBody().front(), ranges);
      });
}

namespace {
struct ToKernelFormsPass : impl::ToKernelFormsPassBase<ToKernelFormsPass> {
  void runOnOperation() override {
    Ranges ranges = rangesOf(getOperation());
    getOperation()->walk([&](Operation *op) { bringToKernelForm(op, ranges); });
  }
};
} // namespace

} // namespace plait::stablehlo
