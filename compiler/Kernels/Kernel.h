// A kernel is a function of StableHLO ops that becomes one loop nest.

#pragma once

#include "Kernels/Indexing.h"
#include "format/CallingConvention.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

namespace plait::kernels {

/// Marks a backend's op that needs a schedule of its own, such as a blocked
/// matrix product. Fusion stores its operands, and makes the elementwise ops
/// that follow it its epilogue.
template <typename Op>
struct Anchor : mlir::OpTrait::TraitBase<Op, Anchor> {};

/// Whether `op` reads its operands from memory, in an order of its own.
inline bool needsStoredOperands(mlir::Operation *op) {
  return op->hasTrait<Anchor>() || mlir::isa<stablehlo::LibraryCallOp>(op);
}

/// On a function: it is a kernel.
inline constexpr llvm::StringLiteral kKernel = "kernel";
/// On the native function made from a kernel: what profiles say about it.
inline constexpr llvm::StringLiteral kSummary = "kernel.summary";
/// On such a function, if a loop may take it in: the simple operations that it
/// runs at most.
inline constexpr llvm::StringLiteral kBriefWork = "kernel.brief_work";
/// On an op in a kernel: each row of it, along the last dimension, is computed
/// once and kept on the stack.
inline constexpr llvm::StringLiteral kCachesRow = "kernel.caches_row";
/// On an op: it is the point of a rewrite that its result is stored.
inline constexpr llvm::StringLiteral kStored = "kernel.stored";
/// For all the rows of one kernel.
inline constexpr int64_t kMaxCachedBytes = format::kStackBytes / 8;

/// On a kernel: the buffers, by number, whose first dimension lies last in
/// memory.
inline constexpr llvm::StringLiteral kBatchLast = "kernel.batch_last";

inline bool hasBatchLast(mlir::func::FuncOp kernel, size_t buffer) {
  auto numbers = kernel->getAttrOfType<mlir::DenseI64ArrayAttr>(kBatchLast);
  return numbers &&
         llvm::is_contained(numbers.asArrayRef(), static_cast<int64_t>(buffer));
}

/// Where an element lies in a kernel's buffer: an argument, or else a result.
inline Size offsetIn(mlir::func::FuncOp kernel, size_t buffer,
                     llvm::ArrayRef<Size> index) {
  size_t arguments = kernel.getNumArguments();
  Shape shape =
      shapeOf(buffer < arguments ? kernel.getArgumentTypes()[buffer]
                                 : kernel.getResultTypes()[buffer - arguments]);
  if (!hasBatchLast(kernel, buffer))
    return linearize(index, shape);
  return linearize(index.drop_front(), llvm::ArrayRef(shape).drop_front()) *
             shape[0] +
         index[0];
}

/// On an fma: a processor without that instruction may round the product.
inline constexpr llvm::StringLiteral kMaySplit = "kernel.may_split";

/// The op whose results a kernel stores. It may also store other values of the
/// same shape.
inline mlir::Operation *rootOf(mlir::func::FuncOp kernel) {
  return kernel.front().getTerminator()->getOperand(0).getDefiningOp();
}

/// The kernel's first anchor, or null.
inline mlir::Operation *anchorOf(mlir::func::FuncOp kernel) {
  for (mlir::Operation &op : kernel.front())
    if (op.hasTrait<Anchor>())
      return &op;
  return nullptr;
}

/// Adds a kernel that was made from another. Reports show its name, which is
/// its kind and the first free number from the other's on.
inline void addKernel(mlir::SymbolTable &symbols, mlir::func::FuncOp kernel,
                      llvm::StringRef kind) {
  unsigned number = 0;
  kernel.getName().drop_while(llvm::isAlpha).getAsInteger(10, number);
  while (symbols.lookup((kind + llvm::Twine(number)).str()))
    ++number;
  kernel.setName((kind + llvm::Twine(number)).str());
  symbols.insert(kernel);
}

/// What `locationsIn` takes apart.
inline mlir::Location locationOfCall(mlir::Location root,
                                     llvm::ArrayRef<mlir::Location> ops) {
  mlir::Builder builder(root.getContext());
  return builder.getFusedLoc(
      root, builder.getArrayAttr(llvm::to_vector_of<mlir::Attribute>(ops)));
}

/// The location of each op of `kernel`, as one call of it has them. Equal
/// kernels from different lines are one function, so `call` holds them.
inline llvm::SmallVector<mlir::Location> locationsIn(mlir::func::FuncOp kernel,
                                                     mlir::Location call) {
  if (auto own = mlir::dyn_cast<mlir::FusedLocWith<mlir::ArrayAttr>>(call))
    return llvm::to_vector_of<mlir::Location>(
        own.getMetadata().getAsRange<mlir::LocationAttr>());
  return llvm::map_to_vector(kernel.front(),
                             [](mlir::Operation &op) { return op.getLoc(); });
}

} // namespace plait::kernels
