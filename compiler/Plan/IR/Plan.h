// The plan dialect, and the interfaces through which it meets backends and ops.

#pragma once

#include "Sizes/SizesDialect.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

#include <map>

#include "Plan/IR/Enums.h.inc"

namespace mlir {
class OpPassManager;
class RewritePatternSet;
} // namespace mlir

namespace plait::plan {

/// The dialects that a program may be written in.
enum class InputKind : uint8_t { StableHLO, TensorRT };

/// When a backend's passes run: before its weights are prepared, before buffers
/// are planned, or after. Those of `Define` rewrite copies of its kernels as
/// StableHLO that the CPU takes, for `verify`, and may drop some.
enum class Phase : uint8_t { Prepare, Fuse, Generate, Define };

struct BufferEffects {
  enum class Kind : uint8_t {
    /// The op writes its results.
    Writes,
    /// Its one result shares the buffer of its one operand.
    Views,
    /// Its one result is data that must never be written.
    Constant,
  };
  Kind kind = Kind::Writes;
  /// By result number, the operands that results replace in their buffers.
  std::map<unsigned, unsigned> overwrites = {};
  /// The bytes that the op needs while it runs.
  Size scratch = 0;
};

class ClusterOp;
class ClosedClusterOp;

/// What a backend's `close` and `outline` do, unless it has its own.
void closeWithArguments(ClusterOp &cluster);
mlir::SymbolOpInterface outlineAsFunction(ClosedClusterOp &cluster,
                                          mlir::SymbolTable &module,
                                          llvm::StringRef kind = "cluster");

} // namespace plait::plan

#include "Plan/IR/AttrInterfaces.h.inc"
#include "Plan/IR/Dialect.h.inc"
#include "Plan/IR/OpInterfaces.h.inc"
#define GET_ATTRDEF_CLASSES
#include "Plan/IR/Attrs.h.inc"
#define GET_OP_CLASSES
#include "Plan/IR/Ops.h.inc"

namespace plait::plan {

/// Of a buffer on the stack.
inline constexpr int64_t kStackAlignment = 16;

/// On a nested module: the backend that owns it.
inline constexpr llvm::StringLiteral kBackend = "plan.backend";
/// On a function's result: the number of the argument that it overwrites.
inline constexpr llvm::StringLiteral kOverwrites = "plan.overwrites";
/// On a function: the scratch bytes that it needs. It marks one whose buffers
/// need no more planning.
inline constexpr llvm::StringLiteral kScratch = "plan.scratch";
/// On an entry function: the same for its arena on the device.
inline constexpr llvm::StringLiteral kDeviceScratch = "plan.device_scratch";
/// On an entry function: the bytes at the start of its scratch that are pinned.
inline constexpr llvm::StringLiteral kPinnedScratch = "plan.pinned_scratch";
/// On an entry's argument or result: its buffer is the device's.
inline constexpr llvm::StringLiteral kOnDevice = "plan.on_device";
/// On a cluster, and then on its call: a `RefusalAttr` for each op that a
/// preferred backend did not get.
inline constexpr llvm::StringLiteral kRefusals = "plan.refusals";
/// On an outermost loop, on each function that runs inside one, and on the
/// copies that it reads in place of outer values.
inline constexpr llvm::StringLiteral kInLoop = "plan.in_loop";
/// On an op: a `PlaceAttr` for each result, and one for its scratch memory.
inline constexpr llvm::StringLiteral kPlaces = "plan.places";
inline constexpr llvm::StringLiteral kScratchPlace = "plan.scratch_place";

/// The first function of the outermost module.
mlir::func::FuncOp entryOf(mlir::ModuleOp top);
/// The module in `top` for a backend's clusters. It is added if it is missing.
mlir::ModuleOp moduleFor(Backend backend, mlir::ModuleOp top);
/// The functions whose buffers are still to be planned, callees first.
llvm::SmallVector<mlir::func::FuncOp> unplannedFunctions(mlir::ModuleOp module);
/// The argument whose buffer a function's result takes, or null.
mlir::BlockArgument argumentOverwrittenBy(mlir::func::FuncOp function,
                                          unsigned result);

/// That of the backend whose module is, or holds, `op`; else the host's.
Space spaceAround(mlir::Operation *op);
/// The backends on a device that have modules beside an entry function.
llvm::SmallVector<Backend> devicesBeside(mlir::func::FuncOp entry);
/// Where a tensor lies, once transfers are explicit.
Space spaceOf(mlir::Value tensor);

} // namespace plait::plan
