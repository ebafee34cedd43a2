#include "StableHLO/Shapes/Windows.h"

#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/Shapes/IntegerArithmetic.h"
#include "StableHLO/Shapes/KnownValues.h"

using namespace mlir;

namespace plait::stablehlo {

Shape SymbolicWindow::countIn(ArrayRef<Size> padded,
                              const Ranges &ranges) const {
  Shape counts;
  for (auto [i, room] : llvm::enumerate(padded)) {
    Size span = sizes[i] + ranges.max(sizes[i] - 1, 0) * (dilations[i] - 1);
    Size count = divide(room - span, strides[i], ranges) + 1;
    counts.push_back(room == 0 ? 0 : ranges.max(count, 0));
  }
  return counts;
}

Padding SymbolicWindow::paddingOf(Value operand, const Ranges &ranges) const {
  Padding limited = padding;
  for (auto [high, size] :
       llvm::zip(limited.high, padding.applyTo(shapeOf(operand), ranges)))
    high += ranges.max(-size, 0);
  return limited;
}

/// Puts entry `i` of `window` at `dimensions[i]`.
static SymbolicWindow spread(const Window &window, size_t rank,
                             ArrayRef<int64_t> dimensions) {
  SymbolicWindow result(rank);
  for (auto [i, dimension] : llvm::enumerate(dimensions)) {
    result.sizes[dimension] = window.sizes[i];
    result.strides[dimension] = window.strides[i];
    result.dilations[dimension] = window.windowDilations[i];
    result.padding.low[dimension] = window.padLow[i];
    result.padding.high[dimension] = window.padHigh[i];
    result.padding.interior[dimension] = window.baseDilations[i] - 1;
  }
  return result;
}

static SymbolicWindow inEachDimension(const Window &window) {
  auto rank = std::ssize(window.sizes);
  return spread(window, rank, llvm::to_vector(llvm::seq<int64_t>(rank)));
}

SymbolicWindow windowOf(ReduceWindowOp op) {
  return inEachDimension(op.getWindow());
}

SymbolicWindow windowOf(SelectAndScatterOp op) {
  return inEachDimension(op.getWindow());
}

static SymbolicWindow convolutionWindow(const Window &window,
                                        ConvDimensionNumbersAttr layouts,
                                        ArrayRef<Size> kernel) {
  ArrayRef<int64_t> spatial = layouts.getInputSpatialDimensions();
  SymbolicWindow result = spread(window, kernel.size(), spatial);
  for (auto [input, dimension] :
       llvm::zip(spatial, layouts.getKernelSpatialDimensions()))
    result.sizes[input] = kernel[dimension];
  return result;
}

SymbolicWindow windowOf(ConvolutionOp op, ArrayRef<Size> kernel) {
  return convolutionWindow(op.getWindow(), op.getDimensionNumbers(), kernel);
}

std::optional<SymbolicWindow> windowOf(DynamicConvOp op, ArrayRef<Size> kernel,
                                       const KnownValues &known) {
  ConvDimensionNumbersAttr layouts = op.getDimensionNumbers();
  ArrayRef<int64_t> spatial = layouts.getInputSpatialDimensions();
  std::optional<Shape> pairs = known.lookupAll(op.getPadding());
  if (!pairs || pairs->size() != 2 * spatial.size())
    return std::nullopt;
  SymbolicWindow window = convolutionWindow(op.getWindow(), layouts, kernel);
  for (auto [i, dimension] : llvm::enumerate(spatial)) {
    window.padding.low[dimension] = (*pairs)[2 * i];
    window.padding.high[dimension] = (*pairs)[2 * i + 1];
  }
  return window;
}

constexpr unsigned kWindowOperands = 5;

unsigned countWindowInputs(CustomCallOp op) {
  unsigned count = op.getNumResults();
  return op.getCallTargetName() == kDynamicReduceWindow &&
                 op.getNumOperands() == 2 * count + kWindowOperands
             ? count
             : 0;
}

std::optional<SymbolicWindow> windowOf(CustomCallOp dynamicReduceWindow,
                                       const KnownValues &known) {
  ValueRange operands = dynamicReduceWindow.getOperands();
  size_t rank = cast<ShapedType>(operands.front().getType()).getRank();
  SmallVector<Shape, kWindowOperands> lists;
  for (Value operand : operands.take_back(kWindowOperands)) {
    std::optional<Shape> list = known.lookupAll(operand);
    if (!list || list->size() != (lists.size() == 4 ? 2 * rank : rank))
      return std::nullopt;
    lists.push_back(*list);
  }
  SymbolicWindow window(rank);
  window.sizes = lists[0];
  window.strides = lists[1];
  window.dilations = lists[3];
  for (size_t i = 0; i < rank; ++i) {
    window.padding.interior[i] = lists[2][i] - 1;
    window.padding.low[i] = lists[4][2 * i];
    window.padding.high[i] = lists[4][2 * i + 1];
  }
  return window;
}

} // namespace plait::stablehlo
