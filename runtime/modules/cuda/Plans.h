// What the calls of cuBLASLt and cuDNN have in common.

#pragma once

#include "format/Devices.h"
#include "modules/SharedLibrary.h"

#include <map>
#include <memory>

namespace plait::runtime::cuda {

/// What a library keeps for one queue: its handle, and its description of each
/// problem that it has seen. A `Plan` is made from a `Problem` and the handle.
template <typename Problem, typename Plan, auto &start, auto &stop>
class Plans {
public:
  /// Those in one of a queue's slots. They are made on first use.
  static Plans &in(std::shared_ptr<void> &slot) {
    if (!slot)
      slot = std::make_shared<Plans>();
    return *static_cast<Plans *>(slot.get());
  }

  void *handle() const { return library.get(); }

  const Plan &find(const Problem &problem) {
    // Symbolic sizes could otherwise fill the memory.
    constexpr size_t kMaxPlans = 4096;
    if (plans.size() == kMaxPlans && !plans.contains(problem))
      plans.clear();
    return plans.try_emplace(problem, problem, handle()).first->second;
  }

private:
  Owned<stop> library = create<stop>(start);
  std::map<Problem, Plan> plans;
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
