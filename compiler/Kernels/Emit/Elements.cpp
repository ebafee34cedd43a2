#include "Kernels/Emit/Elements.h"

#include "Kernels/Emit/Arithmetic.h"
#include "Kernels/Emit/Conversions.h"
#include "Kernels/Emit/Movement.h"
#include "Kernels/Emit/NativeFunction.h"
#include "Kernels/Emit/Reduction.h"
#include "StableHLO/IR/MissingCase.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::kernels {

int64_t EmitOptions::widthFor(int64_t extent, int64_t registers) const {
  if (lanes == 1)
    return 1;
  // Wider than a register only where little would be left over.
  int64_t width = lanes * registers;
  while (width > lanes && extent % width != 0 && extent < 4 * width)
    width /= 2;
  return width;
}

void defineSymbols(LoopNest &nest, Operation *op, Value sizes) {
  for (auto [number, symbol] : llvm::enumerate(symbolsOf(op)))
    nest.define(symbol.getName(), loadSize(nest.builder(), sizes, number));
}

Elements::Elements(ImplicitLocOpBuilder &b, func::FuncOp kernel, Value array,
                   Value sizes, Value scratch, EmitOptions options)
    : b(b), kernel(kernel), settings(options), loops(b, rangesOf(kernel)),
      scratchBytes{scratch, b.getI8Type()} {
  defineSymbols(loops, kernel, sizes);
  for (ArrayRef<Type> types :
       {kernel.getArgumentTypes(), kernel.getResultTypes()})
    for (Type type : types)
      buffers.push_back({loadPointer(b, array, buffers.size()),
                         memoryType(getElementTypeOrSelf(type))});
  kernel.walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      for (const Size &extent : shapeOf(operand))
        mayBeEmpty |= loops.ranges().rangeOf(extent).min <= 0;
  });
}

Buffer Elements::bufferOf(Value argument) const {
  return buffers[cast<BlockArgument>(argument).getArgNumber()];
}

void Elements::supply(Value value, Supplier supplier) {
  suppliers[value] = std::move(supplier);
}

Number Elements::at(OpOperand &use, ArrayRef<Size> index, ArrayRef<Size> own) {
  return at(use.get(), operandIndex(use, index, own, loops.ranges()));
}

/// An index can lose a loop's variable, as in `i / 4` for i < n <= 4. Its read
/// then leaves that loop, though for n = 0 there is nothing to read.
Value Elements::readIfInside(BlockArgument argument, ArrayRef<Size> index,
                             const Size &offset) {
  auto read = [&]() -> Values {
    return {readArgument(argument, index, offset)};
  };
  Shape shape = shapeOf(argument);
  auto isInside = [&](const Size &position, const Size &extent) {
    return loops.ranges().provesAtMost(position + 1, extent);
  };
  if (!mayBeEmpty || !loops.isHoisted() ||
      llvm::all_of_zip(index, shape, isInside))
    return read()[0];
  Value zero = Number::zero(b, memoryType(getElementTypeOrSelf(argument)));
  return loops.when(loops.allNonNegative({offset, product(shape) - 1 - offset}),
                    {loops.isVarying(offset) ? loops.splat(zero) : zero},
                    read)[0];
}

Number Elements::at(Value value, ArrayRef<Size> index) {
  if (Supplier supplier = suppliers.lookup(value))
    return {b, supplier(index)};
  auto result = dyn_cast<OpResult>(value);
  if (!result) {
    auto argument = cast<BlockArgument>(value);
    Size offset = offsetIn(kernel, argument.getArgNumber(), index);
    auto read = [&]() -> Values {
      return {fromMemory({b, readIfInside(argument, index, offset)},
                         getElementTypeOrSelf(value))};
    };
    return {b, loops.memoize(value.getAsOpaquePointer(), offset, read)[0]};
  }
  Operation *op = result.getOwner();
  Values results = loops.memoize(op, index, [&]() -> Values {
    // Scalar code with rows is fully unrolled, and keeps them in registers.
    if (op->hasAttr(kCachesRow) && settings.lanes > 1)
      if (Value element = readCachedRow(op, index))
        return {element};
    return compute(op, index);
  });
  return {b, results[result.getResultNumber()]};
}

/// Where the lanes run down a column, its neighbours cost no more to load, and
/// unrolled code is likely to want them.
Value Elements::readArgument(BlockArgument argument, ArrayRef<Size> index,
                             const Size &offset) {
  Buffer buffer = bufferOf(argument);
  if (!loops.isVarying(offset) || loops.isVarying(index.back()) ||
      bytesPerElement(buffer.type) != sizeof(float) ||
      hasBatchLast(kernel, argument.getArgNumber()))
    return load(loops, buffer, offset);
  Size length = shapeOf(argument).back();
  std::optional<int64_t> place = mod(index.back(), kQuad).constant();
  if (place &&
      (mod(length, kQuad) == 0 ||
       loops.ranges().provesAtMost(index.back() - *place + kQuad, length))) {
    Values quads = loops.memoize(
        argument.getAsOpaquePointer(), {offset - *place, kQuad},
        [&] { return loadQuads(loops, buffer, offset - *place); });
    if (!quads.empty())
      return quads[*place];
  }
  return load(loops, buffer, offset);
}

/// Arithmetic, and the rounding of its result, may change the bits of a NaN.
static bool needsEveryBit(Operation *op) {
  auto test = dyn_cast<CompareOp>(op);
  return isa<BitcastConvertOp, SelectOp>(op) ||
         (test && test.getCompareType() == ComparisonType::TOTALORDER);
}

static Number roundResult(Operation *op, Number result) {
  return needsEveryBit(op)
             ? result
             : roundTo(result, getElementTypeOrSelf(op->getResult(0)));
}

Values Elements::compute(Operation *op, ArrayRef<Size> index) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (isReduction(op))
    return emitReduction(*this, op, index);
  if (isRearrangement(op))
    return {at(op->getOpOperand(0), index)};
  if (isElementwise(op)) {
    SmallVector<Number> operands;
    for (OpOperand &use : op->getOpOperands())
      operands.push_back(at(use, index));
    return {roundResult(op, arithmetic(op, operands))};
  }
  Number result =
      TypeSwitch<Operation *, Number>(op)
          .Case([&](ConstantOp) { return emitSplat(b, op); })
          .Case(
              [&](SizeOp size) { return fromIndex(size.getValue(), element); })
          .Case([&](SeedOp) {
            return Number(b,
                          callImport(b, format::kNextSeed, b.getI64Type(), {}));
          })
          .Case([&](IotaOp iota) {
            return fromIndex(index[iota.getIotaDimension()], element);
          })
          .Case([&](ConcatenateOp op) {
            return emitConcatenate(*this, op, index);
          })
          .Case([&](PadOp op) { return emitPad(*this, op, index); })
          .Case([&](GatherOp op) { return emitGather(*this, op, index); })
          .Case([&](DynamicSliceOp op) {
            return at(op.getOperandMutable(), index,
                      windowStart(*this, op, op.getStartIndices(),
                                  op.getSliceSizes()));
          })
          .Default(missingCase<Number>);
  return {result};
}

Number Elements::arithmetic(Operation *op, SmallVector<Number> operands) {
  if (!needsEveryBit(op))
    llvm::transform(operands, operands.begin(), withAnyNaN);
  for (Value operand : SmallVector<Number>(operands))
    if (auto lanes = dyn_cast<VectorType>(operand.getType()))
      for (Number &other : operands)
        other = {b, loops.splat(other, lanes.getNumElements())};
  return emitArithmetic(op, operands, settings.inlineMath);
}

Values Elements::run(Block &body, ArrayRef<Value> arguments, ValueRange wanted,
                     bool wide) {
  DenseMap<Value, Value> known;
  for (auto [argument, value] : llvm::zip(body.getArguments(), arguments))
    known[argument] = value;
  auto lookUp = [&](Value value) {
    return known.contains(value) ? Number(b, known[value]) : at(value, {});
  };
  for (Operation &op : body.without_terminator()) {
    if (isSplat(&op))
      continue;
    Number result =
        arithmetic(&op, llvm::map_to_vector(op.getOperands(), lookUp));
    known[op.getResult(0)] = wide ? result : roundResult(&op, result);
  }
  return llvm::to_vector_of<Value, 2>(llvm::map_range(wanted, lookUp));
}

/// Null if the stack has no more room, and the element must be computed again.
Value Elements::readCachedRow(Operation *op, ArrayRef<Size> index) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  Type kept = registerType(element);
  Size length = shapeOf(op->getResult(0)).back();
  // If each lane has a row of its own, their elements lie side by side.
  int64_t rows = loops.isVarying(index.drop_back()) ? loops.width() : 1;
  auto placeOf = [&](const Size &column) {
    return rows == 1 ? column : column * rows + loops.lane();
  };
  auto fill = [&]() -> Values {
    int64_t capacity = loops.ranges().rangeOf(length).max * rows;
    int64_t bytes = capacity * bytesPerElement(kept);
    if (bytes > kMaxCachedBytes - cachedBytes)
      return {};
    cachedBytes += bytes;
    Buffer row = allocateOnStack(b, memoryType(kept), capacity);
    int64_t width =
        rows > 1 ? 1 : settings.widthFor(loops.ranges().typicalOf(length), 2);
    loops.forEachVector(length, width, [&](const Size &column) {
      Index position(index);
      position.back() = column;
      store(loops, row, placeOf(column),
            toMemory({b, compute(op, position)[0]}, kept));
    });
    return {row.address};
  };
  Values row = loops.memoize(op, index.drop_back(), fill);
  if (row.empty())
    return nullptr;
  return fromMemory(
      {b, load(loops, {row[0], memoryType(kept)}, placeOf(index.back()))},
      kept);
}

Number Elements::fromIndex(const Size &size, Type element) {
  Number value(b, loops.narrowValueOf(size));
  return convert(value, value.element(), element);
}

std::pair<Index, Value> Elements::targetOf(ScatterOp op, ArrayRef<Size> index) {
  Shape shape = shapeOf(op.getResult(0));
  Size widest = product(shapeOf(op.getUpdates()[0]));
  Index start;
  for (int64_t d :
       op.getScatterDimensionNumbers().getScatterDimsToOperandDims()) {
    Index position = operandIndex(op.getScatterIndicesMutable(), index,
                                  Size(start.size()), loops.ranges());
    // Far enough outside that every element of the window still misses.
    start.push_back(clampedStart(*this, op.getScatterIndices(), position,
                                 -widest, shape[d]));
  }
  Index target =
      operandIndex(op->getOpOperand(0), index, start, loops.ranges());
  Shape conditions;
  for (auto [position, extent] : llvm::zip(target, shape))
    conditions.append({position, extent - 1 - position});
  return {target, loops.allNonNegative(conditions)};
}

void Elements::scatter(ScatterOp op, ArrayRef<Size> index) {
  auto [target, isInside] = targetOf(op, index);
  auto updates =
      llvm::map_to_vector<2>(op.getUpdates(), [&](Value update) -> Value {
        return at(update, index);
      });
  // Within one window lanes cannot meet.
  Index places(index);
  for (int64_t d : op.getScatterDimensionNumbers().getUpdateWindowDims())
    places[d] = 0;
  if (!loops.isVarying(places))
    return combineAt(op, target, isInside, updates);

  if (Value mask = loops.mask())
    isInside =
        isInside ? Number(b, mask) & Number(b, loops.splat(isInside)) : mask;
  auto coordinates = llvm::map_to_vector(
      target, [&](const Size &size) { return loops.valueOf(size); });
  for (int64_t lane : llvm::seq(loops.width())) {
    auto ofLane = [&](Value value) -> Value {
      return value && isa<VectorType>(value.getType())
                 ? vector::ExtractOp::create(b, value, lane)
                 : value;
    };
    Index own;
    for (auto [coordinate, extent] :
         llvm::zip(coordinates, shapeOf(op.getResult(0))))
      own.push_back(loops.bind(ofLane(coordinate), extent));
    combineAt(op, own, ofLane(isInside),
              llvm::map_to_vector<2>(updates, ofLane));
  }
}

void Elements::combineAt(ScatterOp op, ArrayRef<Size> target, Value isInside,
                         const Values &updates) {
  loops.when(isInside, {}, [&] {
    Values arguments;
    for (Value input : op.getInputs()) {
      Size offset =
          offsetIn(kernel, cast<BlockArgument>(input).getArgNumber(), target);
      arguments.push_back(fromMemory({b, load(loops, bufferOf(input), offset)},
                                     getElementTypeOrSelf(input)));
    }
    arguments.append(updates);
    for (auto [number, result] :
         llvm::enumerate(run(op.getUpdateComputation().front(), arguments)))
      storeResult(number, target, {b, result});
    return Values();
  });
}

void Elements::storeResult(size_t number, ArrayRef<Size> index,
                           Number element) {
  Type type = kernel.getResultTypes()[number];
  store(loops, bufferOfResult(number),
        offsetIn(kernel, kernel.getNumArguments() + number, index),
        toMemory(element, getElementTypeOrSelf(type)));
}

void Elements::storeResults(ArrayRef<Size> index) {
  Operation *root = rootOf(kernel);
  if (auto op = dyn_cast_or_null<ScatterOp>(root))
    return scatter(op, index);
  if (auto op = dyn_cast_or_null<DynamicUpdateSliceOp>(root)) {
    Index start =
        windowStart(*this, op, op.getStartIndices(), shapeOf(op.getUpdate()));
    return storeResult(
        0, operandIndex(op.getOperandMutable(), index, start, loops.ranges()),
        at(op.getUpdate(), index));
  }
  // All are read before any is written.
  auto elements =
      llvm::map_to_vector(kernel.front().getTerminator()->getOperands(),
                          [&](Value result) { return at(result, index); });
  for (auto [number, element] : llvm::enumerate(elements))
    storeResult(number, index, element);
}

} // namespace plait::kernels
