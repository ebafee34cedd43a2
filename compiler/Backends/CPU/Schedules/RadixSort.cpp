#include "Backends/CPU/Schedules/RadixSort.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

/// Wide digits save passes, but each pass also walks all their counts.
static int64_t widestDigitFor(int64_t length) { return length < 2048 ? 8 : 11; }

static Number resize(Number x, Type to) {
  unsigned bits = to.getIntOrFloatBitWidth();
  return bits == x.bits()  ? x
         : bits > x.bits() ? x.cast<arith::ExtUIOp>(to)
                           : x.cast<arith::TruncIOp>(to);
}

RadixSorter::RadixSorter(LoopNest &nest, const Buffer &entries,
                         const Size &length, unsigned keyBits)
    : nest(nest), b(nest.builder()), entries(entries), length(length),
      passes(llvm::divideCeilSigned(
          int64_t{keyBits}, widestDigitFor(nest.ranges().typicalOf(length)))),
      digitBits(llvm::divideCeilSigned(int64_t{keyBits}, passes)),
      digits(int64_t{1} << digitBits),
      counts(allocateOnStack(b, b.getIntegerType(kPositionBits),
                             passes * digits)) {}

Number RadixSorter::read(const Buffer &buffer, const Size &offset) {
  return {b, load(nest, buffer, offset)};
}

/// A load may have to wait for the addresses of all earlier stores, so several
/// come before them.
void RadixSorter::forEachBatch(const Size &start,
                               function_ref<void(ArrayRef<Number>)> body) {
  constexpr int64_t kBatch = 6;
  auto run = [&](const Size &first, const Size &batches, int64_t size) {
    nest.forEach(batches, [&](const Size &batch) {
      body(llvm::map_to_vector(llvm::seq(size), [&](int64_t i) {
        return read(entries, start + first + batch * size + i);
      }));
    });
  };
  Size whole = floorDiv(length, kBatch);
  run(0, whole, kBatch);
  run(whole * kBatch, length - whole * kBatch, 1);
}

void RadixSorter::setKey(const Size &position, Number key) {
  if (nest.isVarying(position))
    key = {b, nest.splat(key)};
  store(nest, entries, position,
        (resize(key, entries.type) << kPositionBits) |
            resize(nest.numberOf(position), entries.type));
}

/// Returns the count from before.
Number RadixSorter::countDigit(Number entry, int64_t pass) {
  Number shifted = entry.apply<arith::ShRUIOp>(
      static_cast<double>(kPositionBits + pass * digitBits));
  Number digit =
      resize(shifted, b.getI64Type()) & static_cast<double>(digits - 1);
  Size offset = pass * digits + nest.bind(digit, digits);
  Number count = read(counts, offset);
  store(nest, counts, offset, count + 1);
  return count;
}

void RadixSorter::accumulateCounts() {
  Value zero = arith::ConstantIntOp::create(b, counts.type, 0);
  nest.loop(digits, Values(passes, zero), [&](const Size &digit, Values sums) {
    for (int64_t pass : llvm::seq(passes)) {
      Number count = read(counts, pass * digits + digit);
      store(nest, counts, pass * digits + digit, sums[pass]);
      sums[pass] = count + Number(b, sums[pass]);
    }
    return sums;
  });
}

void RadixSorter::sort() {
  LLVM::MemsetOp::create(b, counts.address,
                         arith::ConstantIntOp::create(b, 0, 8),
                         nest.valueOf(passes * digits * kPositionBits / 8),
                         /*isVolatile=*/false);
  forEachBatch(0, [&](ArrayRef<Number> batch) {
    for (Number entry : batch)
      for (int64_t pass : llvm::seq(passes))
        countDigit(entry, pass);
  });
  accumulateCounts();
  for (int64_t pass : llvm::seq(passes))
    forEachBatch(pass % 2 * length, [&](ArrayRef<Number> batch) {
      auto targets = llvm::map_to_vector(batch, [&](Number entry) {
        return nest.bind(resize(countDigit(entry, pass), b.getI64Type()),
                         length);
      });
      for (auto [entry, target] : llvm::zip(batch, targets))
        store(nest, entries, (pass + 1) % 2 * length + target, entry);
    });
}

Size RadixSorter::sourceOf(const Size &rank) {
  Number entry = read(entries, passes % 2 * length + rank);
  return nest.bind(resize(resize(entry, counts.type), b.getI64Type()), length);
}

} // namespace plait::cpu
