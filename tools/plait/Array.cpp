#include "Array.h"

#include "Failure.h"
#include "plait/plait.hpp"
#include "llvm/ADT/StringSwitch.h"

#include <cstring>

using namespace llvm;

namespace plait::tool {

Array::Array(DLDataType dtype, Shape shape)
    : type(dtype), sizes(std::move(shape)) {
  constexpr Align kCacheLine = Align::Constant<64>();
  if (int64_t size = denseBytes(type, sizes); size >= 0)
    memory = WritableMemoryBuffer::getNewUninitMemBuffer(size, "", kCacheLine);
  if (!memory)
    fail(Refused, "cannot allocate an array of {0}", formatType(type, sizes));
}

APInt Array::get(size_t index) const {
  std::array<uint64_t, 2> words = {};
  std::memcpy(words.data(), &bytes()[index * elementBytes()], elementBytes());
  return APInt(type.bits, words);
}

void Array::set(size_t index, const APInt &bits) {
  std::memcpy(&bytes()[index * elementBytes()], bits.getRawData(),
              elementBytes());
}

DLTensor Array::view() const {
  return plait::view(bytes().data(), type, sizes);
}

std::vector<DLTensor> viewsOf(ArrayRef<Array> arrays) {
  std::vector<DLTensor> views;
  for (const Array &array : arrays)
    views.push_back(array.view());
  return views;
}

Blanks::Blanks(ArrayRef<const plait_tensor_info *> infos)
    : shapes(infos.size()), tensors(infos.size()) {
  for (auto [info, shape, tensor] : zip_equal(infos, shapes, tensors)) {
    shape.resize(info->rank);
    tensor.shape = shape.data();
  }
}

int64_t denseBytes(DLDataType dtype, const Shape &shape) {
  DLTensor view = plait::view(nullptr, dtype, shape);
  return plait_tensor_bytes(&view);
}

std::string formatType(DLDataType dtype, const Shape &shape) {
  const char *name = plait_dtype_name(dtype);
  return formatv("{0}[{1}]", name ? name : "byte", iterator_range(shape));
}

bool isForeignToNumPy(DLDataType dtype) {
  return dtype.bits < 8 || dtype.code == kDLBfloat ||
         dtype.code >= PLAIT_DL_F8E3M4;
}

const fltSemantics *floatSemantics(DLDataType dtype) {
  return StringSwitch<const fltSemantics *>(plait_dtype_name(dtype))
      .Case("f16", &APFloat::IEEEhalf())
      .Case("bf16", &APFloat::BFloat())
      .Cases({"f32", "c64"}, &APFloat::IEEEsingle())
      .Cases({"f64", "c128"}, &APFloat::IEEEdouble())
      .Case("f8E3M4", &APFloat::Float8E3M4())
      .Case("f8E4M3", &APFloat::Float8E4M3())
      .Case("f8E4M3B11FNUZ", &APFloat::Float8E4M3B11FNUZ())
      .Case("f8E4M3FN", &APFloat::Float8E4M3FN())
      .Case("f8E4M3FNUZ", &APFloat::Float8E4M3FNUZ())
      .Case("f8E5M2", &APFloat::Float8E5M2())
      .Case("f8E5M2FNUZ", &APFloat::Float8E5M2FNUZ())
      .Case("f8E8M0FNU", &APFloat::Float8E8M0FNU())
      .Case("f6E2M3FN", &APFloat::Float6E2M3FN())
      .Case("f6E3M2FN", &APFloat::Float6E3M2FN())
      .Case("f4E2M1FN", &APFloat::Float4E2M1FN())
      .Default(nullptr);
}

} // namespace plait::tool
