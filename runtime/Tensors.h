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

/// A view of dense, row-major host memory. It points at `shape`.
inline DLTensor hostTensor(void *data, DLDataType type,
                           std::span<const int64_t> shape) {
  return {.data = data,
          .device = {kDLCPU, 0},
          .ndim = static_cast<int>(shape.size()),
          .dtype = type,
          .shape = const_cast<int64_t *>(shape.data()),
          .strides = nullptr,
          .byte_offset = 0};
}

/// An element of fewer than 8 bits has a byte of its own.
inline int64_t elementBytes(DLDataType type) {
  return (int64_t{type.bits} * type.lanes + 7) / 8;
}

/// -1 if a size is negative or the product overflows.
int64_t denseBytes(const DLTensor &tensor);

/// Whether a tensor that has elements is laid out row-major without gaps.
bool isDense(const DLTensor &tensor);

inline DLTensor viewOfState(const format::StateT &state, void *data = nullptr) {
  return hostTensor(data, toDLPack(state.type), state.shape);
}

} // namespace plait::runtime
