// A block computes a square tile along the dimension in which its operands lie,
// and stores it along the last one, so that a warp's loads and stores are both
// contiguous.

#include "Backends/CUDA/Schedules.h"

#include "Kernels/Accesses.h"
#include "Kernels/Emit/Conversions.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cuda {

constexpr int64_t kTile = kWarp;
/// A column of the tile then touches each bank of shared memory once.
constexpr int64_t kPitch = kTile + 1;
constexpr size_t kMaxResults = 4;

/// The dimension along which most of what the kernel reads lies in memory.
static size_t dimensionOfReads(func::FuncOp kernel, const Ranges &ranges) {
  Accesses accesses(kernel, ranges);
  SmallVector<int64_t> bytes(accesses.domainLoops().size());
  for (BlockArgument argument : kernel.getArguments())
    for (const Access &access : accesses.of(argument))
      for (auto [loop, total] : llvm::zip(accesses.domainLoops(), bytes))
        if (loop && linearize(access.index, shapeOf(argument))
                            .coefficientOf(*loop->variable.symbolName()) == 1)
          total += ranges.typicalOf(bytesOf(argument.getType()));
  return bytes.rend() - llvm::max_element(llvm::reverse(bytes)) - 1;
}

bool tryTransposeKernel(Launcher &launcher) {
  func::FuncOp kernel = launcher.kernel;
  const Ranges &ranges = launcher.nest.ranges();
  Shape domain = domainOf(rootOf(kernel));
  if (domain.size() < 2 || kernel.getNumResults() > kMaxResults ||
      isAlwaysStored(rootOf(kernel)) ||
      llvm::any_of(kernel.front(),
                   [](Operation &op) { return isReduction(&op); }))
    return false;
  size_t last = domain.size() - 1, read = dimensionOfReads(kernel, ranges);
  if (read == last || ranges.typicalOf(domain[read]) < kTile / 2 ||
      ranges.typicalOf(domain[last]) < kTile / 2)
    return false;

  Shape tiles = domain;
  for (size_t d : {read, last})
    tiles[d] = ceilDiv(domain[d], kTile);
  launcher.run(product(tiles), kBlock, [&](Task &task) {
    LoopNest &nest = task.nest;
    ImplicitLocOpBuilder &b = nest.builder();
    Index tile = nest.split(task.number, tiles);
    // Neighbouring threads are neighbours `along` one of the two dimensions.
    auto forEachElement = [&](size_t along, auto visit) {
      nest.loopOverTeam(kTile * kTile, {}, [&](const Size &n, const Values &) {
        Index within = nest.split(n, {kTile, kTile}), index = tile;
        if (along == read)
          std::swap(within[0], within[1]);
        index[read] = tile[read] * kTile + within[0];
        index[last] = tile[last] * kTile + within[1];
        nest.whenNonNegative(
            {domain[read] - 1 - index[read], domain[last] - 1 - index[last]},
            [&] {
              for (size_t d : {read, last})
                index[d] = nest.bind(nest.valueOf(index[d]), domain[d]);
              visit(index, within[0] * kPitch + within[1]);
            });
        return Values();
      });
    };

    ValueRange results = kernel.front().getTerminator()->getOperands();
    auto arrays = llvm::map_to_vector(results, [&](Value result) {
      return task.threads.share(registerType(getElementTypeOrSelf(result)),
                                kTile * kPitch);
    });
    forEachElement(read, [&](const Index &index, const Size &slot) {
      for (auto [result, array] : llvm::zip(results, arrays))
        store(nest, array, slot, task.elements.at(result, index));
    });
    task.threads.synchronize();
    forEachElement(last, [&](const Index &index, const Size &slot) {
      for (auto [number, array] : llvm::enumerate(arrays))
        task.elements.storeResult(number, index, {b, load(nest, array, slot)});
    });
  });
  return true;
}

} // namespace plait::cuda
