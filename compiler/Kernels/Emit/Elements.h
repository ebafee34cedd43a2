// Emits "the element of this value at this index", from elements of its
// operands. A schedule supplies the loops around that, and the stores.

#pragma once

#include "Kernels/Emit/Memory.h"
#include "Kernels/Kernel.h"

namespace plait::kernels {

struct EmitOptions {
  /// The 32-bit lanes in a vector register; 1 for scalar code.
  int64_t lanes = 1;
  bool inlineMath = false;
  /// A reduction's loop of at most this many trips is unrolled, unless it has
  /// the lanes. What it reads can then leave the loops around it.
  int64_t unrolledTrips = 0;

  bool unrolls(const Size &extent) const {
    return extent.constant() && extent.constantTerm() <= unrolledTrips;
  }
  /// The lanes for a loop of about `extent` steps: up to `registers` vectors at
  /// once, which hides the latency of each.
  int64_t widthFor(int64_t extent, int64_t registers) const;
};

class Elements {
public:
  /// `buffers`, `sizes` and `scratch` are those of the calling convention.
  Elements(mlir::ImplicitLocOpBuilder &b, mlir::func::FuncOp kernel,
           mlir::Value buffers, mlir::Value sizes, mlir::Value scratch,
           EmitOptions options);

  LoopNest &nest() { return loops; }
  const EmitOptions &options() const { return settings; }
  /// The buffer of one of the kernel's arguments.
  Buffer bufferOf(mlir::Value argument) const;
  Buffer bufferOfResult(size_t number) {
    return buffers[kernel.getNumArguments() + number];
  }
  /// The bytes that the kernel has asked of the arena.
  const Buffer &scratch() const { return scratchBytes; }

  /// The element in its register type: a vector only if `index` is varying.
  Number at(mlir::Value value, llvm::ArrayRef<Size> index);
  /// The element of an operand that `kernels::operandIndex` names.
  Number at(mlir::OpOperand &use, llvm::ArrayRef<Size> index,
            llvm::ArrayRef<Size> own = {});
  /// From here on, `supplier` gives the elements of `value`.
  using Supplier = std::function<mlir::Value(llvm::ArrayRef<Size> index)>;
  void supply(mlir::Value value, Supplier supplier);

  /// Computes and stores the kernel's results at one index of its domain.
  void storeResults(llvm::ArrayRef<Size> index);
  void storeResult(size_t number, llvm::ArrayRef<Size> index, Number element);

  /// Where a scatter's update goes, and the condition that this lies inside.
  std::pair<Index, mlir::Value> targetOf(stablehlo::ScatterOp op,
                                         llvm::ArrayRef<Size> index);

  /// Runs an op's scalar `body` on any lanes. Narrow floats are rounded after
  /// each op, unless they accumulate `wide`.
  Values run(mlir::Block &body, llvm::ArrayRef<mlir::Value> arguments,
             bool wide = false) {
    return run(body, arguments, body.getTerminator()->getOperands(), wide);
  }
  /// The same, for any `wanted` values of the body.
  Values run(mlir::Block &body, llvm::ArrayRef<mlir::Value> arguments,
             mlir::ValueRange wanted, bool wide = false);

private:
  mlir::Value readIfInside(mlir::BlockArgument argument,
                           llvm::ArrayRef<Size> index, const Size &offset);
  mlir::Value readArgument(mlir::BlockArgument argument,
                           llvm::ArrayRef<Size> index, const Size &offset);
  Values compute(mlir::Operation *op, llvm::ArrayRef<Size> index);
  Number arithmetic(mlir::Operation *op, llvm::SmallVector<Number> operands);
  mlir::Value readCachedRow(mlir::Operation *op, llvm::ArrayRef<Size> index);
  Number fromIndex(const Size &size, mlir::Type element);
  void scatter(stablehlo::ScatterOp op, llvm::ArrayRef<Size> index);
  void combineAt(stablehlo::ScatterOp op, llvm::ArrayRef<Size> target,
                 mlir::Value isInside, const Values &updates);

  mlir::ImplicitLocOpBuilder &b;
  mlir::func::FuncOp kernel;
  EmitOptions settings;
  LoopNest loops;
  /// The arguments' and then the results'.
  llvm::SmallVector<Buffer> buffers;
  Buffer scratchBytes;
  llvm::DenseMap<mlir::Value, Supplier> suppliers;
  int64_t cachedBytes = 0;
  /// Whether any of the kernel's tensors may have no elements.
  bool mayBeEmpty = false;
};

/// Lets `nest` compute the sizes of the module around `op`.
void defineSymbols(LoopNest &nest, mlir::Operation *op, mlir::Value sizes);

} // namespace plait::kernels
