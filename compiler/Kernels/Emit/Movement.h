// The ops that move elements in ways that index arithmetic alone cannot follow:
// they choose between operands, or read positions from data.

#pragma once

#include "Kernels/Emit/Elements.h"

namespace plait::kernels {

Number emitConcatenate(Elements &elements, stablehlo::ConcatenateOp op,
                       llvm::ArrayRef<Size> index);
Number emitPad(Elements &elements, stablehlo::PadOp op,
               llvm::ArrayRef<Size> index);
Number emitGather(Elements &elements, stablehlo::GatherOp op,
                  llvm::ArrayRef<Size> index);

/// A symbol for an element of `indices`, limited to [lowest, highest] unless it
/// is known to lie there.
Size clampedStart(Elements &elements, mlir::Value indices,
                  llvm::ArrayRef<Size> index, const Size &lowest,
                  const Size &highest, bool isInBounds = false);
/// Where the `window` of a dynamic slice, or of its update, lies in the
/// operand.
Index windowStart(Elements &elements, mlir::Operation *op,
                  mlir::ValueRange starts, llvm::ArrayRef<Size> window);

} // namespace plait::kernels
