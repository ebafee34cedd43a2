#include "Kernels/Emit/Movement.h"

#include "Kernels/Emit/Conversions.h"
#include "StableHLO/IR/InBounds.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::kernels {

/// Two slices of one tensor, as `roll` joins them, differ only in where they
/// read, and that can be chosen outside the inner loops. Null for any other op.
static Value readRolled(Elements &elements, ConcatenateOp op,
                        ArrayRef<Size> index) {
  LoopNest &nest = elements.nest();
  size_t axis = op.getDimension();
  auto first = op.getOperand(0).getDefiningOp<SliceOp>();
  auto second = op.getInputs().back().getDefiningOp<SliceOp>();
  if (op.getNumOperands() != 2 || !first || !second ||
      first.getOperand() != second.getOperand() || index[axis].constant() ||
      nest.isVarying(index[axis]))
    return nullptr;
  auto sourceIndex = [&](unsigned part, SliceOp slice) {
    return operandIndex(
        slice.getOperandMutable(),
        operandIndex(op->getOpOperand(part), index, {}, nest.ranges()), {},
        nest.ranges());
  };
  Index early = sourceIndex(0, first), late = sourceIndex(1, second),
        source = early;
  source[axis] = late[axis];
  if (source != late)
    return nullptr;
  source[axis] =
      nest.bindAt(index[axis], shapeOf(first.getOperand())[axis], [&] {
        Number isEarly =
            nest.numberOf(index[axis]) < nest.numberOf(shapeOf(first)[axis]);
        Number start = nest.numberOf(early[axis]);
        return isEarly.choose(start, nest.numberOf(late[axis]));
      });
  return elements.at(first.getOperand(), source);
}

/// A binary search, since a concatenation may have thousands of inputs. Lanes
/// that are not active keep `result`.
static Value chooseInput(Elements &elements, MutableArrayRef<OpOperand> inputs,
                         ArrayRef<Size> index, Value result) {
  LoopNest &nest = elements.nest();
  if (inputs.size() == 1)
    return product(shapeOf(inputs[0].get())) == 0
               ? result
               : elements.at(inputs[0], index);
  size_t half = inputs.size() / 2;
  Size intoSecond = operandIndex(
      inputs[half], index, {},
      nest.ranges())[cast<ConcatenateOp>(inputs[0].getOwner()).getDimension()];
  for (auto [part, margin] :
       {std::pair(inputs.take_front(half), -1 - intoSecond),
        std::pair(inputs.drop_front(half), intoSecond)})
    if (!nest.ranges().provesAtMost(margin, -1))
      result =
          nest.when(nest.allNonNegative(margin), {result}, [&]() -> Values {
            return {chooseInput(elements, part, index, result)};
          })[0];
  return result;
}

Number emitConcatenate(Elements &elements, ConcatenateOp op,
                       ArrayRef<Size> index) {
  LoopNest &nest = elements.nest();
  ImplicitLocOpBuilder &b = nest.builder();
  if (Value element = readRolled(elements, op, index))
    return {b, element};
  Value result = Number::zero(b, registerType(op.getType().getElementType()));
  if (nest.isVarying(index))
    result = nest.splat(result);
  return {b, chooseInput(elements, op->getOpOperands(), index, result)};
}

Number emitPad(Elements &elements, PadOp op, ArrayRef<Size> index) {
  LoopNest &nest = elements.nest();
  ImplicitLocOpBuilder &b = nest.builder();
  Index source = operandIndex(op.getOperandMutable(), index, {}, nest.ranges());
  Shape shape = shapeOf(op.getOperand());
  Shape low = op.getEdgePaddingLow(), high = op.getEdgePaddingHigh();
  Shape gaps = op.getInteriorPadding();
  Shape conditions;
  for (size_t d : llvm::seq(shape.size())) {
    if (!nest.ranges().provesAtMost(low[d], 0))
      conditions.push_back(source[d]);
    if (!nest.ranges().provesAtMost(high[d], 0))
      conditions.push_back(shape[d] - 1 - source[d]);
    // The remainder, negated: zero except between two elements.
    conditions.push_back(source[d] * (gaps[d] + 1) + low[d] - index[d]);
  }
  Value filler = elements.at(op.getPaddingValue(), {});
  if (nest.isVarying(index))
    filler = nest.splat(filler);
  if (llvm::any_of(conditions, [&](const Size &condition) {
        return nest.ranges().provesAtMost(condition, -1);
      }))
    return {b, filler};
  auto read = [&]() -> Values {
    return {elements.at(op.getOperand(), source)};
  };
  return {b, nest.when(nest.allNonNegative(conditions), {filler}, read)[0]};
}

Size clampedStart(Elements &elements, Value indices, ArrayRef<Size> index,
                  const Size &lowest, const Size &highest, bool isInBounds) {
  LoopNest &nest = elements.nest();
  ImplicitLocOpBuilder &b = nest.builder();
  if (lowest == highest)
    return lowest;
  Type element = getElementTypeOrSelf(indices);
  return lowest + nest.bindAt(index, highest - lowest + 1, [&] {
    Number start =
        convert(elements.at(indices, index), element, b.getI64Type());
    auto limit = [&](const Size &size) {
      Value value = nest.valueOf(size);
      bool varies = isa<VectorType>(Value(start).getType());
      return Number(b, varies ? nest.splat(value) : value);
    };
    if (!isInBounds)
      start = isUnsigned(element) ? start.apply<arith::MinUIOp>(limit(highest))
                                  : start.apply<arith::MinSIOp>(limit(highest))
                                        .apply<arith::MaxSIOp>(limit(lowest));
    return start - limit(lowest);
  });
}

Index windowStart(Elements &elements, Operation *op, ValueRange starts,
                  ArrayRef<Size> window) {
  Index start;
  for (auto [value, extent, length] :
       llvm::zip(starts, shapeOf(op->getOperand(0)), window))
    start.push_back(clampedStart(
        elements, value, {}, 0, extent - length,
        llvm::is_contained(dimensionsInBounds(op), std::ssize(start))));
  return start;
}

Number emitGather(Elements &elements, GatherOp op, ArrayRef<Size> index) {
  LoopNest &nest = elements.nest();
  Shape shape = shapeOf(op.getOperand()), window = op.getSliceSizes();
  Index start;
  for (int64_t d : op.getDimensionNumbers().getStartIndexMap()) {
    Index position = operandIndex(op.getStartIndicesMutable(), index,
                                  Size(start.size()), nest.ranges());
    start.push_back(clampedStart(
        elements, op.getStartIndices(), position, 0, shape[d] - window[d],
        llvm::is_contained(dimensionsInBounds(op), d)));
  }
  return elements.at(op.getOperandMutable(), index, start);
}

} // namespace plait::kernels
