// The innermost loops of matrix products, which keep a tile of sums in
// registers. One function for each element type and number of rows serves all
// kernels.

#pragma once

#include "Executor/Native/Processor.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace plait::cpu {

/// sums[r][n] (+)= sum over k < depth of lhs[rowOffsets[r] + k] * packed(k, n),
/// for the columns n of some panels. Each sum runs over k in order, so it does
/// not matter in which tile a row falls. Strides count elements.
struct TileArguments {
  TileArguments(mlir::Type factor, mlir::Type element)
      : factor(factor), element(element) {}

  /// As in a `cpu.matmul`: the types of the operands, and of the sums.
  mlir::Type factor, element;
  mlir::Value lhs, rowOffsets, packed, sums;
  mlir::Value depth, panels, panelStride, sumsStride;
  /// Zero to start the sums afresh.
  mlir::Value continues;
  /// The panels that are needed next lie this far ahead. This tile is number
  /// `tile` of `tileCount` that each fetch a part of them into the cache.
  mlir::Value nextPanels, tile, tileCount;
};

class Tiles {
public:
  static constexpr int64_t kMaxRows = 6;
  /// What one task spans. Its sums then take 36 KiB.
  static constexpr int64_t kMaxPerBlock = 24, kPanelsPerGroup = 4;
  static constexpr int64_t kMaxRowsPerBlock = kMaxPerBlock * kMaxRows;

  explicit Tiles(mlir::ModuleOp module) : module(module) {}

  /// How many panels a tile of these rows spans at once.
  static int64_t panelsAtOnce(const executor::Processor &processor,
                              int64_t rows);

  void call(mlir::ImplicitLocOpBuilder &b, int64_t rows,
            TileArguments arguments);

private:
  mlir::LLVM::LLVMFuncOp define(mlir::ImplicitLocOpBuilder &b, int64_t rows,
                                TileArguments parameters);

  mlir::ModuleOp module;
  llvm::DenseMap<std::tuple<mlir::Type, mlir::Type, int64_t>,
                 mlir::LLVM::LLVMFuncOp>
      made;
};

} // namespace plait::cpu
