// The kind of processor that native code is made for.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace plait::executor {

/// On a module: its code runs with subnormal numbers taken as zero.
inline constexpr llvm::StringLiteral kFlushesSubnormals =
    "executor.flushes_subnormals";
/// Whether any module around `op` says so.
bool flushesSubnormals(mlir::Operation *op);

inline constexpr llvm::StringLiteral kVNNI256 = "avxvnni",
                                     kVNNI512 = "avx512vnni",
                                     kBF16Dots = "avx512bf16";

/// Code uses only the instructions of an x86-64 level, or those that every
/// AArch64 processor has, so a file runs on all processors of that kind, unless
/// it needs one of the `extensions`. The exact model only guides LLVM's
/// scheduling.
struct Processor {
  /// The level of AArch64.
  static constexpr int kAArch64 = 0;

  /// `name` is one of LLVM's, or empty for this machine.
  static llvm::Expected<Processor> named(llvm::StringRef name);
  /// The one recorded on the closest module, or else this machine's.
  static Processor of(mlir::Operation *op);
  void recordOn(mlir::ModuleOp module) const;

  /// As in a target triple.
  llvm::StringRef architecture() const {
    return level == kAArch64 ? "aarch64" : "x86_64";
  }
  std::string levelName() const;
  llvm::SmallVector<llvm::StringRef> features() const;
  bool has(llvm::StringRef extension) const {
    return llvm::is_contained(extensions, extension);
  }
  /// The 32-bit lanes in a vector register.
  int64_t lanes() const { return level == 4 ? 16 : level == 3 ? 8 : 4; }

  int level;
  std::string model;
  /// Its sets of dot-product instructions. A function that uses one names it in
  /// its `target_features`.
  llvm::SmallVector<llvm::StringRef> extensions;
};

} // namespace plait::executor
