// All that differs among TensorRT's versions, from 8.6 on.

#pragma once

#include <NvInfer.h>

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#define PLAIT_TENSORRT_FROM(major, minor)                                      \
  (NV_TENSORRT_MAJOR * 100 + NV_TENSORRT_MINOR >= (major) * 100 + (minor))

static_assert(PLAIT_TENSORRT_FROM(8, 6), "Plait needs TensorRT 8.6 or later");

namespace plait::runtime::tensorrt {

/// Before 10, TensorRT has neither i64 nor bf16, and chooses each layer's type
/// by itself among those that are switched on. So narrow types stay off.
inline std::optional<nvinfer1::DataType> typeFor(int32_t onnxType) {
  using enum nvinfer1::DataType;
  switch (onnxType) {
  case 1:
    return kFLOAT;
  case 6:
    return kINT32;
  case 9:
    return kBOOL;
#if PLAIT_TENSORRT_FROM(10, 0)
  case 2:
    return kUINT8;
  case 3:
    return kINT8;
  case 7:
    return kINT64;
  case 10:
    return kHALF;
  case 16:
    return kBF16;
#endif
  default:
    return std::nullopt;
  }
}

inline nvinfer1::INetworkDefinition *
createNetwork(nvinfer1::IBuilder &builder) {
  using enum nvinfer1::NetworkDefinitionCreationFlag;
#if PLAIT_TENSORRT_FROM(11, 0)
  return builder.createNetworkV2(0);
#elif PLAIT_TENSORRT_FROM(10, 0)
  return builder.createNetworkV2(1U << static_cast<int>(kSTRONGLY_TYPED));
#else
  return builder.createNetworkV2(1U << static_cast<int>(kEXPLICIT_BATCH));
#endif
}

/// Else it takes x - x for 0, and x / x for 1.
inline void keepNaNs([[maybe_unused]] nvinfer1::IBuilderConfig &config) {
#if PLAIT_TENSORRT_FROM(10, 6)
  config.setFlag(nvinfer1::BuilderFlag::kSTRICT_NANS);
#endif
}

inline bool setValues(nvinfer1::IOptimizationProfile &profile, const char *name,
                      nvinfer1::OptProfileSelector point,
                      std::span<const int64_t> values) {
  auto count = static_cast<int32_t>(values.size());
#if PLAIT_TENSORRT_FROM(10, 11)
  return profile.setShapeValuesV2(name, point, values.data(), count);
#else
  std::vector<int32_t> narrow(values.begin(), values.end());
  return std::equal(narrow.begin(), narrow.end(), values.begin()) &&
         profile.setShapeValues(name, point, narrow.data(), count);
#endif
}

/// A dimension has 32 bits before 10, and Plait's networks need no more.
inline nvinfer1::Dims dimensionsOf(const int64_t *shape, int32_t rank) {
  nvinfer1::Dims dimensions = {};
  dimensions.nbDims = rank;
  std::copy_n(shape, rank, dimensions.d);
  return dimensions;
}

} // namespace plait::runtime::tensorrt
