// Orders the positions of a row by their keys, with a bitonic network of vector
// minima and maxima. Each position is part of what is compared, which makes the
// order stable.

#pragma once

#include "Kernels/Emit/Memory.h"

namespace plait::cpu {

class SortingNetwork {
public:
  static constexpr unsigned kKeyBits = 32;

  /// `entries` has room for `length` i64, rounded up to a multiple of 64. A
  /// vector holds `lanes` of them.
  SortingNetwork(kernels::LoopNest &nest, const kernels::Buffer &entries,
                 const Size &length, int64_t lanes);

  /// `key` is an unsigned integer.
  void setKey(const Size &position, kernels::Number key);
  void sort();
  /// Afterwards: where the element of this rank was.
  Size sourceOf(const Size &rank);

private:
  /// The entries that are sorted in registers.
  using Tile = llvm::SmallVector<kernels::Number>;

  Tile read(const Size &number);
  void write(const Size &number, const Tile &tile);
  kernels::Number flipLanes(kernels::Number vector, int64_t bits);
  void exchangeWithin(Tile &tile, int64_t bits);
  void cleanWithin(Tile &tile, int64_t span);
  void exchangeTiles(kernels::Number bits, bool mirrors);
  void forEachTile(llvm::function_ref<void(Tile &)> body);

  kernels::LoopNest &nest;
  mlir::ImplicitLocOpBuilder &b;
  kernels::Buffer entries;
  Size length;
  int64_t lanes, tileLength;
  Size tiles;
};

} // namespace plait::cpu
