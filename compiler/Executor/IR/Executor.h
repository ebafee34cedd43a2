// The executor dialect: the host program, and what the file holds.

#pragma once

#include "Sizes/SizesDialect.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

#include "Executor/IR/Dialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "Executor/IR/Types.h.inc"
#define GET_OP_CLASSES
#include "Executor/IR/Ops.h.inc"

namespace plait::executor {

/// On a module: the constants of its data segment, end to end. Those that are
/// there from the start keep their places, so several modules can share one.
inline constexpr llvm::StringLiteral kData = "executor.data";
/// The same for the constants that a device reads.
inline constexpr llvm::StringLiteral kDeviceData = "executor.device_data";
/// On a `plan.constant`: its offset in that segment.
inline constexpr llvm::StringLiteral kOffset = "executor.offset";
/// On an entry function, and then its export: the module as text, before its
/// kernels were generated.
inline constexpr llvm::StringLiteral kCarriedIR = "executor.carried_ir";
/// The compiler that reads such text.
inline constexpr llvm::StringLiteral kProducer = "cpu";

/// The position of a symbol among its module's, which is also that of its value
/// among the sizes of a call.
unsigned symbolNumber(llvm::ArrayRef<SymbolAttr> symbols, llvm::StringRef name);

/// Has the file carry the op's IR, and returns that cluster's number.
int64_t addCluster(CompileAndExecuteOp op);

/// A vector of i8 that MLIR neither copies nor hashes.
mlir::ElementsAttr keepBytes(mlir::MLIRContext *context, std::string bytes);

/// What a constant takes of a segment.
int64_t roomFor(mlir::Type tensor);

/// Where the constants of `kData` or `kDeviceData` lie.
struct SegmentLayout {
  /// Places `data` after the others, and returns its offset.
  int64_t append(mlir::ElementsAttr data);

  llvm::SmallVector<mlir::Attribute> contents;
  llvm::SmallVector<int64_t> offsets;
  int64_t size = 0;
};

/// The bytes of a constant as kernels read them. Where the attribute holds them
/// in another form, they are made in `storage`.
llvm::ArrayRef<char> bytesIn(mlir::ElementsAttr data,
                             llvm::SmallVectorImpl<char> &storage);

} // namespace plait::executor
