// The tensorrt dialect.

#pragma once

#include "Plan/IR/Plan.h"

#include "Backends/TensorRT/IR/Dialect.h.inc"
#include "Backends/TensorRT/IR/Enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "Backends/TensorRT/IR/Attrs.h.inc"
#define GET_OP_CLASSES
#include "Backends/TensorRT/IR/Ops.h.inc"

namespace plait::tensorrt {

inline constexpr size_t kMaxRank = 8;
/// Of one tensor.
inline constexpr int64_t kMaxElements = INT32_MAX;

inline bool isLayer(mlir::Operation *op) {
  return llvm::isa_and_nonnull<TensorRTDialect>(op->getDialect());
}

inline bool isComparison(ElementWiseOperation kind) {
  using enum ElementWiseOperation;
  return kind == kEQUAL || kind == kGREATER || kind == kLESS;
}

/// The one value of a constant, through any reshapes, broadcasts and casts that
/// lose nothing.
std::optional<double> splatOf(mlir::Value layer);

} // namespace plait::tensorrt
