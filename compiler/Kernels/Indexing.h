// Which elements of its operands an op reads to make one element of its result.
// Fusion, scheduling and code generation all ask here.

#pragma once

#include "Kernels/OpKinds.h"

namespace plait::kernels {

/// A position in a tensor, as expressions over loop variables.
using Index = Shape;

/// The shape that a kernel which ends in `op` loops over: that of the updates,
/// if it has any, or else of its results.
Shape domainOf(mlir::Operation *op);
/// The extents of a reduction's own loops.
Shape reducedExtents(mlir::Operation *op);

/// The index at which `use` is read for the element `index` of its op's domain.
/// What `own` holds depends on the op:
///   - a reduction: its own loop variables;
///   - what a gather, a scatter, a dynamic slice or its update indexes into:
///     the start of the window, in the order in which the op lists starts;
///   - the indices of gather or scatter: which start is wanted.
/// For pad and concatenate the index may lie outside the operand.
Index operandIndex(mlir::OpOperand &use, llvm::ArrayRef<Size> index,
                   llvm::ArrayRef<Size> own, const Ranges &ranges);

/// Where element `index` of its operand goes in a reshape or a transpose.
Index resultIndex(mlir::Operation *op, llvm::ArrayRef<Size> index,
                  const Ranges &ranges);

/// Between an index and its position in row-major order.
Size linearize(llvm::ArrayRef<Size> index, llvm::ArrayRef<Size> shape);
Index delinearize(Size position, llvm::ArrayRef<Size> shape,
                  const Ranges &ranges);

} // namespace plait::kernels
