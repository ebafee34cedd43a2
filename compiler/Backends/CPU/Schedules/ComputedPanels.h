// The packed operand of a product, where the product's own kernel computes it:
// from narrow weights, or from a matrix that is not packed yet.

#pragma once

#include "Backends/CPU/Schedules/ProductWriter.h"

namespace plait::cpu {

/// One group of panels.
class ComputedPanels {
public:
  /// The depth of a piece, which then fits in the first-level cache.
  static constexpr int64_t kSlice = 128;

  ComputedPanels(kernels::Elements &elements, const Product &product,
                 llvm::ArrayRef<Size> batch, const Size &group);

  /// Computes one slice of a tap's depth, for the tiles.
  kernels::Buffer makePiece(const Size &tap, const Size &slice);

  /// Whether the rows make one tile, so that each element is needed only once.
  static bool staysInRegisters(const Product &product);
  /// For such a product, does the tiles' work too.
  void multiply(const RowBlock &block, const kernels::Buffer &sums);

private:
  using Step = llvm::function_ref<kernels::Values(const Size &k, bool isFirst,
                                                  kernels::Values)>;

  void withPanels(const Size &first, int64_t count,
                  llvm::function_ref<void(llvm::ArrayRef<Size>)> body);
  kernels::Values forEachK(const kernels::Span &span, kernels::Values carried,
                           Step body);
  kernels::Index indexOf(const Size &panel, const Size &k,
                         const Size &column) const;
  void prefetch(const Size &panel, const Size &k);

  kernels::Elements &elements;
  kernels::LoopNest &nest;
  mlir::ImplicitLocOpBuilder &b;
  const Product &product;
  kernels::Index batch;
  Size group;
};

} // namespace plait::cpu
