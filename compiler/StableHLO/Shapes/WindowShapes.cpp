// The shape rules of convolutions and window reductions.

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/IR/MissingCase.h"
#include "StableHLO/Shapes/IntegerArithmetic.h"
#include "StableHLO/Shapes/RuleContext.h"
#include "StableHLO/Shapes/Windows.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using llvm::createStringError;
using llvm::Expected;

namespace plait::stablehlo {

namespace {
struct WindowRules : RuleContext {
  Shape countWindows(const SymbolicWindow &window) {
    nonNegative(window.padding.interior);
    return window.countIn(window.padding.applyTo(operands[0], ranges), ranges);
  }

  Shape rule(ReduceWindowOp typed) {
    unifyOperands(0, typed.getInputs().size());
    return countWindows(windowOf(typed));
  }

  Shape rule(SelectAndScatterOp typed) {
    for (auto [source, windows] :
         llvm::zip(operands[1], countWindows(windowOf(typed)))) {
      require.equal(op, source, windows, "one source element for each window");
      source = windows;
    }
    return operands[0];
  }

  Expected<Shape> rule(CustomCallOp call) {
    unsigned count = countWindowInputs(call);
    auto hasResultRank = [&](const Shape &input) {
      return std::ssize(input) == declared.getRank();
    };
    if (count == 0 || !llvm::all_of(operands.take_front(count), hasResultRank))
      return createStringError("the custom call '" + call.getCallTargetName() +
                               "' is unknown; if you have a handler for it, "
                               "name it in the option custom-call");
    std::optional<SymbolicWindow> window = windowOf(call, known);
    if (!window)
      return dependsOnData();
    for (const Size &size :
         llvm::concat<Size>(window->sizes, window->strides, window->dilations))
      require.atMost(op, 1, size, "positive windows, strides and dilations");
    SmallVector<Type> scalars = scalarTypesOf(call.getResults());
    SmallVector<Type> pairs = scalars;
    pairs.append(scalars);
    if (scalarTypesOf(call.getOperands().take_front(count)) != scalars ||
        call.getOperands().slice(count, count).getTypes() != TypeRange(scalars))
      return createStringError("the custom call '" + call.getCallTargetName() +
                               "' needs inputs and rank-0 initial values of "
                               "its results' element types");
    if (llvm::Error error = checkCalledBody(call, pairs, scalars))
      return error;
    unifyOperands(0, count);
    return countWindows(*window);
  }

  Size divideIntoGroups(const Size &size, int64_t groups, StringRef what) {
    Size perGroup = divide(size, groups, ranges);
    require.equal(op, size, perGroup * groups, "whole groups of " + what);
    return perGroup;
  }

  template <typename Op>
  Shape convolve(Op typed, const SymbolicWindow &window) {
    ConvDimensionNumbersAttr layouts = typed.getDimensionNumbers();
    Shape &input = operands[0], &kernel = operands[1];
    auto featureGroups = static_cast<int64_t>(typed.getFeatureGroupCount());
    auto batchGroups = static_cast<int64_t>(typed.getBatchGroupCount());
    Size &features = input[layouts.getInputFeatureDimension()];
    Size expected =
        kernel[layouts.getKernelInputFeatureDimension()] * featureGroups;
    require.unify(op, {&expected, &features},
                  "as many input features as its kernel has");
    const Size &outputs = kernel[layouts.getKernelOutputFeatureDimension()];
    divideIntoGroups(outputs, featureGroups, "output features");
    divideIntoGroups(outputs, batchGroups, "output features");

    Shape shape(input.size()), counts = countWindows(window);
    shape[layouts.getOutputFeatureDimension()] = outputs;
    shape[layouts.getOutputBatchDimension()] = divideIntoGroups(
        input[layouts.getInputBatchDimension()], batchGroups, "batch entries");
    for (auto [to, from] : llvm::zip(layouts.getOutputSpatialDimensions(),
                                     layouts.getInputSpatialDimensions()))
      shape[to] = counts[from];
    return shape;
  }

  Shape rule(ConvolutionOp typed) {
    return convolve(typed, windowOf(typed, operands[1]));
  }

  Expected<Shape> rule(DynamicConvOp typed) {
    std::optional<SymbolicWindow> window = windowOf(typed, operands[1], known);
    if (!window)
      return dependsOnData();
    return convolve(typed, *window);
  }
};
} // namespace

Expected<Shape> inferWindowShape(RuleContext &context) {
  WindowRules rules = {context};
  return TypeSwitch<Operation *, Expected<Shape>>(context.op)
      .Case<ConvolutionOp, CustomCallOp, DynamicConvOp, ReduceWindowOp,
            SelectAndScatterOp>([&](auto typed) { return rules.rule(typed); })
      .Default(missingCase<Expected<Shape>>);
}

} // namespace plait::stablehlo
