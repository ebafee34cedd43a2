#include "Tensors.h"

#include "Error.h"

#include <algorithm>
#include <array>

namespace plait::runtime {
namespace {

struct NamedType {
  const char *name;
  DLDataType type;
};

/// In the order of format::ElementType.
constexpr auto kTypes = std::to_array<NamedType>({
    {"bool", {PLAIT_DL_BOOL, 8, 1}},
    {"i8", {kDLInt, 8, 1}},
    {"i16", {kDLInt, 16, 1}},
    {"i32", {kDLInt, 32, 1}},
    {"i64", {kDLInt, 64, 1}},
    {"u8", {kDLUInt, 8, 1}},
    {"u16", {kDLUInt, 16, 1}},
    {"u32", {kDLUInt, 32, 1}},
    {"u64", {kDLUInt, 64, 1}},
    {"f16", {kDLFloat, 16, 1}},
    {"bf16", {kDLBfloat, 16, 1}},
    {"f32", {kDLFloat, 32, 1}},
    {"f64", {kDLFloat, 64, 1}},
    {"c64", {kDLComplex, 64, 1}},
    {"c128", {kDLComplex, 128, 1}},
    {"i2", {kDLInt, 2, 1}},
    {"i4", {kDLInt, 4, 1}},
    {"u2", {kDLUInt, 2, 1}},
    {"u4", {kDLUInt, 4, 1}},
    {"f8E3M4", {PLAIT_DL_F8E3M4, 8, 1}},
    {"f8E4M3", {PLAIT_DL_F8E4M3, 8, 1}},
    {"f8E4M3B11FNUZ", {PLAIT_DL_F8E4M3B11FNUZ, 8, 1}},
    {"f8E4M3FN", {PLAIT_DL_F8E4M3FN, 8, 1}},
    {"f8E4M3FNUZ", {PLAIT_DL_F8E4M3FNUZ, 8, 1}},
    {"f8E5M2", {PLAIT_DL_F8E5M2, 8, 1}},
    {"f8E5M2FNUZ", {PLAIT_DL_F8E5M2FNUZ, 8, 1}},
    {"f8E8M0FNU", {PLAIT_DL_F8E8M0FNU, 8, 1}},
    {"f6E2M3FN", {PLAIT_DL_F6E2M3FN, 6, 1}},
    {"f6E3M2FN", {PLAIT_DL_F6E3M2FN, 6, 1}},
    {"f4E2M1FN", {PLAIT_DL_F4E2M1FN, 4, 1}},
});
static_assert(kTypes.size() ==
              static_cast<size_t>(format::ElementType::MAX) + 1);

} // namespace

DLDataType toDLPack(format::ElementType type) {
  return kTypes[static_cast<size_t>(type)].type;
}

const char *typeName(DLDataType type) {
  for (const NamedType &known : kTypes)
    if (sameType(known.type, type))
      return known.name;
  return nullptr;
}

std::string describeType(DLDataType type) {
  if (const char *name = typeName(type))
    return name;

  return concat("(DLPack code ", +type.code, ", ", counted(type.bits, "bit"),
                ", ", counted(type.lanes, "lane"), ")");
}

std::string describeType(const format::TensorT &tensor) {
  return concat(typeName(toDLPack(tensor.type)), "[",
                join(tensor.shape, [](const auto &size) { return size->text; }),
                "]");
}

std::string describeType(const DLTensor &tensor) {
  return concat(describeType(tensor.dtype), "[", join(shapeOf(tensor)), "]");
}

int64_t denseBytes(const DLTensor &tensor) {
  int64_t bytes = elementBytes(tensor.dtype);
  bool overflow = false;
  bool empty = false;
  for (int64_t size : shapeOf(tensor)) {
    if (size < 0)
      return -1;
    empty |= size == 0;
    overflow |= __builtin_mul_overflow(bytes, size, &bytes);
  }
  return overflow && !empty ? -1 : bytes;
}

bool isDense(const DLTensor &tensor) {
  if (!tensor.strides)
    return true;
  int64_t stride = 1;
  for (int dimension = tensor.ndim - 1; dimension >= 0; --dimension) {
    if (tensor.shape[dimension] != 1 && tensor.strides[dimension] != stride)
      return false;
    stride *= tensor.shape[dimension];
  }
  return true;
}

} // namespace plait::runtime
