// What the writer of a network for TensorRT and its runner agree on.

#pragma once

#include "format/Header_generated.h"

#include <string>

namespace plait::format {

/// ONNX's number for an element type that networks have.
constexpr int32_t onnxTypeOf(ElementType type) {
  switch (type) {
  case ElementType::F32:
    return 1;
  case ElementType::U8:
    return 2;
  case ElementType::I8:
    return 3;
  case ElementType::I32:
    return 6;
  case ElementType::I64:
    return 7;
  case ElementType::Bool:
    return 9;
  case ElementType::F16:
    return 10;
  case ElementType::BF16:
    return 16;
  default:
    return 0;
  }
}

/// How a source line stands in a layer's name.
inline std::string markOfLine(const std::string &line) {
  return "@" + line + "#";
}

} // namespace plait::format
