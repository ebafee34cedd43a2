// What the stand-ins for cuBLASLt and cuDNN have in common.

#pragma once

#include "StandIn.h"

#include "llvm/ADT/APFloat.h"

#include <bit>
#include <cstring>
#include <map>
#include <vector>

namespace plait::stand_in {

/// A tensor in the device's memory. Sums are made in f64.
struct Array {
  Array(const void *address, const llvm::fltSemantics &type, int64_t count)
      : type(type), width(llvm::APFloat::getSizeInBits(type) / 8), count(count),
        data(translate(address, count * width)) {}

  std::vector<double> read(bool asTF32) const {
    constexpr uint32_t kDroppedByTF32 = (1 << 13) - 1;
    std::vector<double> values(count);
    for (int64_t index = 0; index < count; ++index) {
      uint64_t bits = 0;
      std::memcpy(&bits, data + index * width, width);
      values[index] = width == sizeof(float)
                          ? std::bit_cast<float>(static_cast<uint32_t>(bits) &
                                                 ~(asTF32 ? kDroppedByTF32 : 0))
                          : llvm::APFloat(type, llvm::APInt(8 * width, bits))
                                .convertToDouble();
    }
    return values;
  }

  void write(const std::vector<double> &values) const {
    for (int64_t index = 0; index < count; ++index) {
      llvm::APFloat value(values[index]);
      bool isInexact = false;
      value.convert(type, llvm::APFloat::rmNearestTiesToEven, &isInexact);
      std::memcpy(data + index * width, value.bitcastToAPInt().getRawData(),
                  width);
    }
  }

  const llvm::fltSemantics &type;
  int64_t width, count;
  std::byte *data;
};

inline void requirePlainScales(const void *alpha, const void *beta,
                               bool isWide) {
  auto valueOf = [&](const void *x) {
    return isWide ? *static_cast<const double *>(x)
                  : *static_cast<const float *>(x);
  };
  require(valueOf(alpha) == 1 && valueOf(beta) == 0,
          "the scales are not 1 and 0");
}

/// Any of the libraries' descriptors.
struct Object {
  std::vector<int64_t> fields = {};
  std::map<int, int64_t> attributes = {};
  void *stream = nullptr;

  int64_t get(int attribute, int64_t usual = 0) const {
    return attributes.contains(attribute) ? attributes.at(attribute) : usual;
  }
};

inline int make(Object **object, std::vector<int64_t> fields = {}) {
  *object = new Object{std::move(fields)};
  return 0;
}

inline int destroy(const Object *object) {
  delete object;
  return 0;
}

inline int setAttribute(Object *object, int attribute, const void *value,
                        size_t bytes, bool isWide) {
  return answer([&] {
    require(bytes == (isWide ? 8 : 4), "an attribute has the wrong size");
    std::memcpy(&(object->attributes[attribute] = 0), value, bytes);
  });
}

} // namespace plait::stand_in
