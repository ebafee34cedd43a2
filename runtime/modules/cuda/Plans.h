// What the calls of cuBLASLt and cuDNN have in common.

#pragma once

#include "format/Devices.h"

#include <algorithm>
#include <array>
#include <map>

namespace plait::runtime::cuda {

/// A library's descriptions of the problems that a queue has seen.
template <typename Plan, size_t kShapes, size_t kOptions>
class Plans {
public:
  const Plan &find(const int64_t *shapes, const int64_t *options,
                   void *handle) {
    // Symbolic sizes could otherwise fill the memory.
    constexpr size_t kMaxPlans = 4096;
    std::array<int64_t, kShapes + kOptions> key;
    std::copy_n(options, kOptions, std::copy_n(shapes, kShapes, key.begin()));
    if (plans.size() == kMaxPlans && !plans.contains(key))
      plans.clear();
    return plans.try_emplace(key, shapes, options, handle).first->second;
  }

private:
  std::map<std::array<int64_t, kShapes + kOptions>, Plan> plans;
};

/// The factor of the result, or of what was in its place, as the libraries take
/// it.
template <int kValue>
const void *scaleFor(format::Arithmetic arithmetic) {
  static constexpr float kNarrow = kValue;
  static constexpr double kWide = kValue;
  return arithmetic == format::Arithmetic::F64
             ? static_cast<const void *>(&kWide)
             : &kNarrow;
}

} // namespace plait::runtime::cuda
