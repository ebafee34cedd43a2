// Every step pairs entry i with entry i ^ bits, and leaves the smaller one
// first. So the entries that a power of two would add can be taken as infinite,
// and left out.

#include "Backends/CPU/Schedules/SortingNetwork.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

/// The bit above a key makes an entry a normal f64, whose order is that of its
/// bits. Only AVX-512 has a minimum of 64-bit integers.
constexpr unsigned kPositionBits = 29,
                   kMarkBit = kPositionBits + SortingNetwork::kKeyBits;
constexpr int64_t kMaxTileVectors = 8;

static Number smaller(Number x, Number y) { return (x < y).choose(x, y); }
/// With a comparison of its own, so that each becomes one instruction.
static Number larger(Number x, Number y) { return (x > y).choose(x, y); }

SortingNetwork::SortingNetwork(LoopNest &nest, const Buffer &entries,
                               const Size &length, int64_t lanes)
    : nest(nest), b(nest.builder()), entries(entries), length(length),
      lanes(lanes), tileLength(lanes) {
  while (tileLength < kMaxTileVectors * lanes &&
         !nest.ranges().provesAtMost(length, tileLength))
    tileLength *= 2;
  tiles = ceilDiv(length, tileLength);
}

void SortingNetwork::setKey(const Size &position, Number key) {
  if (nest.isVarying(position))
    key = {b, nest.splat(key)};
  key = key.cast<arith::ExtUIOp>(entries.type);
  store(nest, entries, position,
        key.constant(APInt::getOneBitSet(64, kMarkBit)) | key << kPositionBits |
            nest.numberOf(position));
}

Size SortingNetwork::sourceOf(const Size &rank) {
  Number entry(b, load(nest, entries, rank));
  return nest.bind(entry & ((1 << kPositionBits) - 1), length);
}

SortingNetwork::Tile SortingNetwork::read(const Size &number) {
  Tile tile;
  for (int64_t first = 0; first < tileLength; first += lanes)
    tile.emplace_back(b,
                      LLVM::LoadOp::create(
                          b, VectorType::get(lanes, b.getF64Type()),
                          addressOf(nest, entries, number * tileLength + first),
                          sizeof(double)));
  return tile;
}

void SortingNetwork::write(const Size &number, const Tile &tile) {
  for (int64_t vector : llvm::seq(std::ssize(tile)))
    LLVM::StoreOp::create(
        b, tile[vector],
        addressOf(nest, entries, number * tileLength + vector * lanes),
        sizeof(double));
}

Number SortingNetwork::flipLanes(Number vector, int64_t bits) {
  auto order = llvm::map_to_vector(llvm::seq(lanes),
                                   [&](int64_t lane) { return lane ^ bits; });
  return {b, b.createOrFold<vector::ShuffleOp>(vector, vector, order)};
}

void SortingNetwork::exchangeWithin(Tile &tile, int64_t bits) {
  int64_t laneBits = bits % lanes;
  for (int64_t first : llvm::seq(std::ssize(tile))) {
    int64_t second = first ^ (bits / lanes);
    if (second < first)
      continue;
    Number x = tile[first], y = flipLanes(tile[second], laneBits);
    Number low = smaller(x, y), high = larger(x, y);
    if (second > first) {
      tile[first] = low;
      tile[second] = flipLanes(high, laneBits);
      continue;
    }
    auto picks = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
      return lane < (lane ^ bits) ? lane : lanes + lane;
    });
    tile[first] = {b, vector::ShuffleOp::create(b, low, high, picks)};
  }
}

/// Sorts each bitonic run of `span` entries.
void SortingNetwork::cleanWithin(Tile &tile, int64_t span) {
  for (int64_t bit = span / 2; bit > 0; bit /= 2)
    exchangeWithin(tile, bit);
}

void SortingNetwork::exchangeTiles(Number bits, bool mirrors) {
  auto orient = [&](Tile tile) {
    if (mirrors) {
      std::ranges::reverse(tile);
      for (Number &vector : tile)
        vector = flipLanes(vector, lanes - 1);
    }
    return tile;
  };
  nest.forEach(tiles, [&](const Size &first) {
    Number own = nest.numberOf(first), other = own ^ bits;
    Number count = nest.numberOf(tiles);
    nest.when((own < other) & (other < count), {}, [&] {
      Size second = nest.bind(other, tiles);
      Tile low = read(first), high = orient(read(second));
      for (auto [x, y] : llvm::zip(low, high))
        std::tie(x, y) = std::pair(smaller(x, y), larger(x, y));
      write(first, low);
      write(second, orient(high));
      return Values();
    });
  });
}

void SortingNetwork::forEachTile(function_ref<void(Tile &)> body) {
  nest.forEach(tiles, [&](const Size &number) {
    Tile tile = read(number);
    body(tile);
    write(number, tile);
  });
}

void SortingNetwork::sort() {
  nest.forEachVector(tiles * tileLength - length, lanes,
                     [&](const Size &spare) {
                       store(nest, entries, length + spare,
                             nest.valueOf(int64_t{2} << kMarkBit));
                     });
  forEachTile([&](Tile &tile) {
    for (int64_t span = 2; span <= tileLength; span *= 2) {
      exchangeWithin(tile, span - 1);
      cleanWithin(tile, span / 2);
    }
  });
  if (nest.ranges().provesAtMost(length, tileLength))
    return;

  // Each level merges runs of 2^level tiles.
  nest.forEach(nest.ceilLog2(tiles), [&](const Size &level) {
    auto powerOfTwo = [&](const Size &exponent) {
      return nest.numberOf(1) << nest.numberOf(exponent);
    };
    exchangeTiles(powerOfTwo(level + 1) - 1, /*mirrors=*/true);
    nest.forEach(level, [&](const Size &step) {
      exchangeTiles(powerOfTwo(level - 1 - step), /*mirrors=*/false);
    });
    forEachTile([&](Tile &tile) { cleanWithin(tile, tileLength); });
  });
}

} // namespace plait::cpu
