#include "Backends/CPU/Schedules/Tiles.h"

#include "Backends/CPU/CPU.h"
#include "Kernels/Emit/Memory.h"
#include "Kernels/Emit/NativeFunction.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

/// There must be eight sums to hide the latency of a multiply-add, and all must
/// stay in registers.
int64_t Tiles::panelsAtOnce(const executor::Processor &processor,
                            int64_t rows) {
  constexpr std::array kAVX512 = {4, 4, 4, 4, 4, 4};
  constexpr std::array kAVX2AndNEON = {4, 2, 1, 1, 1, 1};
  if (processor.lanes() == 16)
    return kAVX512[rows - 1];
  return processor.lanes() == 8 ||
                 processor.level == executor::Processor::kAArch64
             ? kAVX2AndNEON[rows - 1]
             : 1;
}

namespace {

/// The bits of each of the two factors in a word.
constexpr int kHalf = 16;

/// In the order of a tile function's parameters.
SmallVector<Value *> fieldsOf(TileArguments &a) {
  return {&a.lhs,       &a.rowOffsets, &a.packed,      &a.sums,
          &a.depth,     &a.panels,     &a.panelStride, &a.sumsStride,
          &a.continues, &a.nextPanels, &a.tile,        &a.tileCount};
}

/// The extension of the processor that would speed up a tile, if any.
StringRef extensionFor(const executor::Processor &processor, Type factor,
                       Type element) {
  if (!factor.isInteger())
    return {};
  return !element.isInteger()      ? executor::kBF16Dots
         : processor.lanes() == 16 ? executor::kVNNI512
                                   : executor::kVNNI256;
}

class TileWriter {
public:
  TileWriter(ImplicitLocOpBuilder &b, const TileArguments &a, int64_t rows,
             const executor::Processor &processor)
      : b(b), nest(b, {}), processor(processor), factor(a.factor),
        element(a.element), rows(rows),
        width(processor.lanes() * int64_t{sizeof(float)} /
              bytesPerElement(element)),
        lhs{a.lhs, factor}, rowOffsets{a.rowOffsets, b.getI64Type()},
        packed{a.packed, factor}, sums{a.sums, element}, depth(bind(a.depth)),
        panels(bind(a.panels)), panelStride(bind(a.panelStride)),
        sumsStride(bind(a.sumsStride)), continues(bind(a.continues)),
        nextPanels(bind(a.nextPanels)), tileNumber(bind(a.tile)),
        tileCount(bind(a.tileCount)) {}

  void run(int64_t mostPanels) {
    for (int64_t row : llvm::seq(rows))
      rowStarts.push_back(
          advance(nest, lhs, bind(load(nest, rowOffsets, row))));
    // Wide tiles first, then narrower ones for what is left.
    Size done = 0;
    for (int64_t count = mostPanels; count > 0; count /= 2) {
      Size tiles = nest.abbreviate(floorDiv(panels - done, count));
      nest.forEach(tiles, [&](const Size &tile) {
        emitTile(done + tile * count, count);
      });
      done += tiles * count;
    }
  }

private:
  Size bind(Value value) { return nest.bind(value, Interval::kInfinity); }
  VectorType vectorType() const { return VectorType::get(width, element); }
  Value loadVector(const Buffer &buffer, const Size &offset) {
    return LLVM::LoadOp::create(b, VectorType::get(width, buffer.type),
                                addressOf(nest, buffer, offset),
                                /*alignment=*/1);
  }

  Value halvesOf(Value words, Type half) {
    return LLVM::BitcastOp::create(b, VectorType::get(2 * width, half), words);
  }
  Number callIntrinsic(StringRef name, ValueRange operands) {
    return {b, LLVM::CallIntrinsicOp::create(b, vectorType(),
                                             b.getStringAttr(name), operands)
                   .getResult(0)};
  }

  Number addIntegerPairs(Number left, Number right, Number sum);
  Number addFloatPairs(Number left, Number right, Number sum);
  void emitTile(const Size &firstPanel, int64_t count);

  ImplicitLocOpBuilder &b;
  LoopNest nest;
  const executor::Processor &processor;
  Type factor, element;
  int64_t rows;
  /// The elements in a register.
  int64_t width;
  Buffer lhs, rowOffsets, packed, sums;
  Size depth, panels, panelStride, sumsStride, continues;
  Size nextPanels, tileNumber, tileCount;
  SmallVector<Buffer> rowStarts;
};

Number TileWriter::addIntegerPairs(Number left, Number right, Number sum) {
  if (processor.level == executor::Processor::kAArch64)
    return (left << kHalf >> kHalf) * (right << kHalf >> kHalf) +
           (left >> kHalf) * (right >> kHalf) + sum;
  StringRef name = width == 16  ? "llvm.x86.avx512.pmaddw.d.512"
                   : width == 8 ? "llvm.x86.avx2.pmadd.wd"
                                : "llvm.x86.sse2.pmadd.wd";
  // With VNNI, LLVM makes one instruction of this and the addition.
  Type half = b.getIntegerType(kHalf);
  return callIntrinsic(name, {halvesOf(left, half), halvesOf(right, half)}) +
         sum;
}

Number TileWriter::addFloatPairs(Number left, Number right, Number sum) {
  if (Type half = b.getBF16Type(); processor.has(executor::kBF16Dots))
    return callIntrinsic("llvm.x86.avx512bf16.dpbf16ps.512",
                         {sum, halvesOf(left, half), halvesOf(right, half)});
  // A product of two weights is computed by the machine that compiles.
  auto top = [&](Number words) -> Number {
    return {b,
            LLVM::BitcastOp::create(b, vectorType(), words >> kHalf << kHalf)};
  };
  return multiplyAdd(top(left << kHalf), top(right << kHalf),
                     multiplyAdd(top(left), top(right), sum));
}

void TileWriter::emitTile(const Size &firstPanel, int64_t count) {
  int64_t columns = panelWidth(element), vectors = count * columns / width;
  SmallVector<Buffer> panelStarts, sumStarts;
  for (int64_t panel : llvm::seq(count))
    panelStarts.push_back(
        advance(nest, packed, (firstPanel + panel) * panelStride));
  for (int64_t row : llvm::seq(rows))
    sumStarts.push_back(
        advance(nest, sums, row * sumsStride + firstPanel * columns));

  // Registers allow one stream of prefetches, so the tiles take turns at the
  // panels.
  Size step =
      nest.abbreviate(ceilDiv(columns, max(floorDiv(tileCount, count), 1)));
  Buffer ahead =
      advance(nest, packed,
              (firstPanel + mod(tileNumber, count)) * panelStride + nextPanels +
                  floorDiv(tileNumber, count) * depth * step);

  Values zeros(rows * vectors, Number::zero(b, vectorType()));
  Values tile = nest.when(nest.allNonNegative({continues - 1}), zeros, [&] {
    Values earlier;
    for (const Buffer &start : sumStarts)
      for (int64_t vector : llvm::seq(vectors))
        earlier.push_back(loadVector(start, vector * width));
    return earlier;
  });

  tile = nest.loop(depth, tile, [&](const Size &k, Values next) {
    SmallVector<Number> right;
    for (const Buffer &start : panelStarts)
      for (int64_t column = 0; column < columns; column += width)
        right.emplace_back(
            b, loadVector(advance(nest, start, k * columns), column));
    prefetch(nest, ahead, k * step);
    Value *sum = next.begin();
    for (const Buffer &start : rowStarts) {
      Number left(b, nest.splat(load(nest, start, k), width));
      for (Number vector : right) {
        *sum = left.isFloat()      ? multiplyAdd(left, vector, {b, *sum})
               : factor == element ? addIntegerPairs(left, vector, {b, *sum})
                                   : addFloatPairs(left, vector, {b, *sum});
        ++sum;
      }
    }
    return next;
  });

  const Value *sum = tile.begin();
  for (const Buffer &start : sumStarts)
    for (int64_t vector : llvm::seq(vectors))
      LLVM::StoreOp::create(b, *sum++, addressOf(nest, start, vector * width),
                            /*alignment=*/1);
}

} // namespace

LLVM::LLVMFuncOp Tiles::define(ImplicitLocOpBuilder &b, int64_t rows,
                               TileArguments parameters) {
  Type factor = parameters.factor, element = parameters.element;
  SmallVector<Value *> fields = fieldsOf(parameters);
  auto types =
      llvm::map_to_vector(fields, [](Value *x) { return x->getType(); });
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(module.getBody());
  LLVM::LLVMFuncOp function = startFunction(
      b,
      llvm::formatv("tile.{0}x{1}{2}", rows, element,
                    factor == element ? "" : ".pairs")
          .str(),
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(), types));
  for (auto [field, value] : llvm::zip(fields, function.getArguments()))
    *field = value;
  auto processor = executor::Processor::of(module);
  if (StringRef extension = extensionFor(processor, factor, element);
      processor.has(extension))
    function.setTargetFeaturesAttr(
        LLVM::TargetFeaturesAttr::get(b.getContext(), ("+" + extension).str()));
  TileWriter(b, parameters, rows, processor).run(panelsAtOnce(processor, rows));
  LLVM::ReturnOp::create(b, ValueRange());
  return function;
}

void Tiles::call(ImplicitLocOpBuilder &b, int64_t rows,
                 TileArguments arguments) {
  LLVM::LLVMFuncOp &function =
      made[{arguments.factor, arguments.element, rows}];
  if (!function)
    function = define(b, rows, arguments);
  LLVM::CallOp::create(
      b, function,
      llvm::map_to_vector(fieldsOf(arguments), [](Value *x) { return *x; }));
}

} // namespace plait::cpu
