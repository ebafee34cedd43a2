// A row with a key goes to a sorting network or, if it is long, to a radix
// sort. Any other is merged from the bottom up. All are stable. Where a merge
// reads and writes follows from counts alone, so the result is a permutation of
// the row whatever the comparator answers.

#include "Backends/CPU/Schedules/Schedules.h"

#include "Backends/CPU/Schedules/RadixSort.h"
#include "Backends/CPU/Schedules/SortingNetwork.h"
#include "Kernels/Emit/Arithmetic.h"
#include "Kernels/Emit/Conversions.h"
#include "Kernels/Rows.h"
#include "Kernels/SortKey.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {
namespace {

/// About ten passes, of ten operations for each element.
constexpr int64_t kWorkPerElement = 100;
/// A shorter row is merged sooner than its digits are counted.
constexpr int64_t kMinRadixLength = 64;

/// A network's time for each element grows with the row's length, and falls
/// with the lanes.
int64_t longestNetworkFor(int64_t lanes) {
  return lanes >= 16 ? 16384 : lanes >= 8 ? 2048 : 256;
}

class Sorter {
public:
  Sorter(Elements &elements, stablehlo::SortOp op, const SortScratch &scratch,
         const Size &number);

  void sort(ArrayRef<Size> row);

private:
  Type elementType(size_t operand) {
    return getElementTypeOrSelf(op.getResult(operand));
  }
  /// Where the row lies in each room after this many passes.
  Size placeAfter(const Size &passes) const {
    return mod(passes, 2) * rows.length;
  }

  void forEachElement(function_ref<void(const Size &position)> body);
  void storeResults(ArrayRef<Size> row,
                    function_ref<Size(const Size &rank)> sourceOf);
  Number unsignedKeyAt(const SortKey &key, const Size &position);
  void sortByKey(const SortKey &key, ArrayRef<Size> row, auto sorter);
  void sortByMerging(ArrayRef<Size> row);
  void mergeRuns(const Size &pass);
  void merge(const Size &pass, const Span &first, const Size &end);

  Elements &elements;
  LoopNest &nest;
  ImplicitLocOpBuilder &b;
  stablehlo::SortOp op;
  Rows rows;
  /// One for each operand.
  SmallVector<Buffer> rooms;
  Buffer entries;
};

Sorter::Sorter(Elements &elements, stablehlo::SortOp op,
               const SortScratch &scratch, const Size &number)
    : elements(elements), nest(elements.nest()), b(nest.builder()), op(op),
      rows(op) {
  for (auto [operand, start] : llvm::enumerate(scratch.starts)) {
    Type element = elementType(operand);
    Size offset = start + number * scratch.stride * bytesPerElement(element);
    rooms.push_back(
        {addressOf(nest, elements.scratch(), offset), memoryType(element)});
  }
  Size offset =
      scratch.entriesStart + number * scratch.stride * scratch.bytesPerEntry;
  entries = {addressOf(nest, elements.scratch(), offset),
             b.getIntegerType(8 * scratch.bytesPerEntry)};
}

void Sorter::forEachElement(function_ref<void(const Size &)> body) {
  int64_t width =
      elements.options().widthFor(nest.ranges().typicalOf(rows.length), 1);
  nest.forEachVector(rows.length, width, body);
}

/// Joins neighbouring runs of 2^pass elements.
void Sorter::mergeRuns(const Size &pass) {
  Size width = nest.bind(nest.numberOf(1) << nest.numberOf(pass), rows.length);
  nest.forEach(ceilDiv(rows.length, 2 * width), [&](const Size &pair) {
    auto boundary = [&](int64_t runs) {
      return nest.abbreviate(min((2 * pair + runs) * width, rows.length));
    };
    merge(pass, {boundary(0), boundary(1)}, boundary(2));
  });
}

/// The second run lies between the first and `end`, and may be empty.
void Sorter::merge(const Size &pass, const Span &first, const Size &end) {
  auto read = [&](Number position) {
    Size offset = placeAfter(pass) + nest.bind(position, rows.length);
    return llvm::map_to_vector(rooms, [&](const Buffer &room) {
      return Number(b, load(nest, room, offset));
    });
  };
  auto takeOne = [&](const Size &target, const Values &carried) -> Values {
    // What has not come from the first run has come from the second.
    Number left(b, carried[0]),
        right = nest.numberOf(first.end + target) - left;
    SmallVector<Number> earlier = read(left);
    SmallVector<Number> later =
        read(right.apply<arith::MinSIOp>(nest.numberOf(end - 1)));
    Values arguments;
    for (size_t operand : llvm::seq(rooms.size()))
      arguments.append({fromMemory(later[operand], elementType(operand)),
                        fromMemory(earlier[operand], elementType(operand))});
    Number overtakes(b, elements.run(op.getComparator().front(), arguments)[0]);
    Number takesLater = (right < nest.numberOf(end)) &
                        (left.equals(nest.numberOf(first.end)) | overtakes);
    for (auto [room, x, y] : llvm::zip(rooms, later, earlier))
      store(nest, room, placeAfter(pass + 1) + target, takesLater.choose(x, y));
    return {takesLater.choose(left, left + 1)};
  };
  nest.loop(rows.length, {first.begin, end}, {nest.valueOf(first.begin)},
            takeOne);
}

void Sorter::storeResults(ArrayRef<Size> row,
                          function_ref<Size(const Size &)> sourceOf) {
  forEachElement([&](const Size &rank) {
    Size source = sourceOf(rank);
    for (auto [operand, room] : llvm::enumerate(rooms))
      elements.storeResult(
          operand, rows.at(row, rank),
          fromMemory({b, load(nest, room, source)}, elementType(operand)));
  });
}

void Sorter::sortByMerging(ArrayRef<Size> row) {
  Size passes = nest.ceilLog2(rows.length);
  nest.forEach(passes, [&](const Size &pass) { mergeRuns(pass); });
  storeResults(row,
               [&](const Size &rank) { return placeAfter(passes) + rank; });
}

Number Sorter::unsignedKeyAt(const SortKey &key, const Size &position) {
  Values arguments;
  for (auto [operand, room] : llvm::enumerate(rooms))
    arguments.append(
        2, fromMemory({b, load(nest, room, position)}, elementType(operand)));
  Number x(b, elements.run(op.getComparator().front(), arguments,
                           ValueRange(key.value))[0]);
  APInt flipped(x.bits(), 0);
  if (x.isFloat() || !stablehlo::isUnsigned(getElementTypeOrSelf(key.value)))
    flipped.setSignBit();
  if (key.descends)
    flipped.flipAllBits();
  if (x.isFloat())
    x = totalOrderOf(x);
  return x ^ x.constant(flipped);
}

void Sorter::sortByKey(const SortKey &key, ArrayRef<Size> row, auto sorter) {
  forEachElement([&](const Size &position) {
    sorter.setKey(position, unsignedKeyAt(key, position));
  });
  sorter.sort();
  storeResults(row, [&](const Size &rank) { return sorter.sourceOf(rank); });
}

void Sorter::sort(ArrayRef<Size> row) {
  forEachElement([&](const Size &position) {
    for (auto [operand, room] : llvm::enumerate(rooms))
      store(
          nest, room, position,
          toMemory(elements.at(op.getOperand(operand), rows.at(row, position)),
                   elementType(operand)));
  });
  std::optional<SortKey> key = sortKeyOf(op);
  if (!key || elements.options().lanes == 1)
    return sortByMerging(row);
  unsigned bits =
      registerType(getElementTypeOrSelf(key->value)).getIntOrFloatBitWidth();
  int64_t lanes = elements.options().lanes;
  bool hasNetwork = bits <= SortingNetwork::kKeyBits;
  // The first is negative if the row is too short for a radix sort, and the
  // second if it is too long.
  Size intoRadix = rows.length - (hasNetwork ? longestNetworkFor(lanes) + 1
                                             : kMinRadixLength);
  Size toSpare = llvm::maxIntN(RadixSorter::kPositionBits) - rows.length;
  // A vector holds half as many 64-bit entries.
  if (hasNetwork)
    nest.whenNonNegative(-1 - intoRadix, [&] {
      sortByKey(*key, row,
                SortingNetwork(nest, entries, rows.length, lanes / 2));
    });
  nest.whenNonNegative(min(intoRadix, toSpare), [&] {
    sortByKey(*key, row, RadixSorter(nest, entries, rows.length, bits));
  });
  nest.whenNonNegative(-1 - (hasNetwork ? toSpare : min(intoRadix, toSpare)),
                       [&] { sortByMerging(row); });
}

} // namespace

void emitSortKernel(const KernelContext &context) {
  auto op = cast<stablehlo::SortOp>(rootOf(context.kernel));
  Rows rows(op);
  SortScratch scratch(op);
  Size count = product(rows.others);
  if (count * rows.length == 0)
    return;

  auto emitSorter = [&](Elements &elements, const Size &number) {
    LoopNest &nest = elements.nest();
    Sorter sorter(elements, op, scratch, number);
    auto firstRowOf = [&](const Size &which) {
      return nest.ranges().floorDiv(which * count, scratch.sorters);
    };
    nest.forEach(
        count, {firstRowOf(number), firstRowOf(number + 1)},
        [&](const Size &row) { sorter.sort(nest.split(row, rows.others)); });
  };
  emitTasks(context, scratch.sorters, count * rows.length * kWorkPerElement,
            emitSorter);
}

} // namespace plait::cpu
