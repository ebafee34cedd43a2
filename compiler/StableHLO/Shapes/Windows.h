// Where convolutions and window reductions put their windows.

#pragma once

#include "StableHLO/Builders/Builders.h"

namespace plait::stablehlo {

class KnownValues;

/// A window whose size and padding may be symbolic. Each list has an entry for
/// every dimension of the operand, so a convolution's other dimensions have a
/// window of size 1.
struct SymbolicWindow {
  explicit SymbolicWindow(size_t rank)
      : sizes(rank, 1), strides(rank, 1), dilations(rank, 1), padding(rank) {}

  /// How many windows fit into each dimension of the padded operand.
  Shape countIn(llvm::ArrayRef<Size> padded, const Ranges &ranges) const;
  /// Padding may take away more than there is, which no `pad` could. This one
  /// then leaves nothing.
  Padding paddingOf(mlir::Value operand, const Ranges &ranges) const;

  Shape sizes, strides, dilations;
  Padding padding;
};

SymbolicWindow windowOf(ReduceWindowOp op);
SymbolicWindow windowOf(SelectAndScatterOp op);
SymbolicWindow windowOf(ConvolutionOp op, llvm::ArrayRef<Size> kernel);
/// These have no answer where the window depends on data.
std::optional<SymbolicWindow> windowOf(DynamicConvOp op,
                                       llvm::ArrayRef<Size> kernel,
                                       const KnownValues &known);
std::optional<SymbolicWindow> windowOf(CustomCallOp dynamicReduceWindow,
                                       const KnownValues &known);

/// The number of inputs of a dynamic `reduce_window`, or zero if `op` is none.
unsigned countWindowInputs(CustomCallOp op);

} // namespace plait::stablehlo
