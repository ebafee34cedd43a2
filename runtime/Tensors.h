// Element types and tensors, as DLPack and as messages have them.

#pragma once

#include "format/File.h"
#include "plait/runtime.h"

#include <span>
#include <string>

namespace plait::runtime {

DLDataType toDLPack(format::ElementType type);

inline bool sameType(DLDataType a, DLDataType b) {
  return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

/// Null for a type that Plait lacks.
const char *typeName(DLDataType type);

/// Names any type, for a message.
std::string describeType(DLDataType type);

/// Such as "f32[n, 3]".
std::string describeType(const format::TensorT &tensor);
std::string describeType(const DLTensor &tensor);

inline std::span<const int64_t> shapeOf(const DLTensor &tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.ndim)};
}

/// -1 if a size is negative or the product overflows.
int64_t denseBytes(const DLTensor &tensor);

/// Whether a tensor that has elements is laid out row-major without gaps.
bool isDense(const DLTensor &tensor);

DLTensor describeState(const format::StateT &state, void *data);

} // namespace plait::runtime
