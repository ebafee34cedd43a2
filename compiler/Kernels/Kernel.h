// A kernel is a function of StableHLO ops that becomes one loop nest.

#pragma once

#include "Kernels/Indexing.h"
#include "format/CallingConvention.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace plait::kernels {

/// On a function: it is a kernel.
inline constexpr llvm::StringLiteral kKernel = "kernel";
/// On a kernel: the buffers, by number, whose first dimension lies last in
/// memory.
inline constexpr llvm::StringLiteral kBatchLast = "kernel.batch_last";

/// On the native function made from a kernel: what profiles say about it.
inline constexpr llvm::StringLiteral kSummary = "kernel.summary";
/// On such a function, if a loop may take it in: the simple operations that it
/// runs at most.
inline constexpr llvm::StringLiteral kBriefWork = "kernel.brief_work";

/// On an op: it is the point of a rewrite that its result is stored.
inline constexpr llvm::StringLiteral kStored = "kernel.stored";
/// On an fma: a processor without that instruction may round the product.
inline constexpr llvm::StringLiteral kMaySplit = "kernel.may_split";
/// On an op in a kernel: each row of it, along the last dimension, is computed
/// once and kept on the stack.
inline constexpr llvm::StringLiteral kCachesRow = "kernel.caches_row";
/// For all the rows of one kernel.
inline constexpr int64_t kMaxCachedBytes = format::kStackBytes / 8;

/// Marks a backend's op that needs a schedule of its own, such as a blocked
/// matrix product. Fusion stores its operands, and makes the elementwise ops
/// that follow it its epilogue.
template <typename Op>
struct Anchor : mlir::OpTrait::TraitBase<Op, Anchor> {};

/// Whether `op` reads its operands from memory, in an order of its own.
bool needsStoredOperands(mlir::Operation *op);

/// The op whose results a kernel stores. It may also store other values of the
/// same shape.
mlir::Operation *rootOf(mlir::func::FuncOp kernel);
/// The kernel's first anchor, or null.
mlir::Operation *anchorOf(mlir::func::FuncOp kernel);

/// A kernel's buffers are numbered through its arguments and then its results.
bool hasBatchLast(mlir::func::FuncOp kernel, size_t buffer);
/// Where an element lies in a buffer.
Size offsetIn(mlir::func::FuncOp kernel, size_t buffer,
              llvm::ArrayRef<Size> index);

/// Adds a kernel that was copied from another. Reports show its name, which is
/// its kind, by default the other's, and the first free number from the other's
/// on.
void addKernel(mlir::SymbolTable &symbols, mlir::func::FuncOp kernel,
               llvm::StringRef kind = {});

/// The location of each op of `kernel`, as one call of it has them. Equal
/// kernels from different lines are one function, so `call` holds them.
llvm::SmallVector<mlir::Location> locationsIn(mlir::func::FuncOp kernel,
                                              mlir::Location call);
/// What `locationsIn` takes apart.
mlir::Location locationOfCall(mlir::Location root,
                              llvm::ArrayRef<mlir::Location> ops);

} // namespace plait::kernels
