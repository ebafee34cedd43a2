// The CPU backend's dialect and passes. In Transforms are the passes that
// rewrite a program's ops and calls; in Schedules, what turns a finished kernel
// into loops.

#pragma once

#include "Kernels/Kernel.h"
#include "Plan/IR/BackendEntry.h"
#include "Plan/IR/Plan.h"
#include "mlir/Pass/Pass.h"

#include "Backends/CPU/Dialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "Backends/CPU/Attrs.h.inc"
#define GET_OP_CLASSES
#include "Backends/CPU/Ops.h.inc"

namespace plait::cpu {

extern const plan::BackendEntry kEntry;

/// Whether `module` holds this backend's clusters and kernels.
bool isOwnModule(mlir::Operation *module);

/// One row of a panel of a packed matrix.
inline constexpr int64_t kPanelBytes = 64;

inline int64_t panelWidth(mlir::Type element) {
  return kPanelBytes / bytesPerElement(element);
}

/// On a transpose: it takes a convolution's features away from the last
/// dimension, where the next one will want them again.
inline constexpr llvm::StringLiteral kRestoresLayout = "cpu.restores_layout";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Backends/CPU/Passes.h.inc"

} // namespace plait::cpu
