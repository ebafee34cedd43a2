// A safetensors file is the length of a JSON header, that header, and the data.

#pragma once

#include "plait/runtime.h"

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace plait::runtime {

/// Its view points into the file, and at `shape`.
struct StoredTensor {
  std::string name;
  std::vector<int64_t> shape;
  DLTensor view = {nullptr, {kDLCPU, 0}, 0, {}, nullptr, nullptr, 0};
  /// Why it cannot be used, which matters only if it is needed.
  std::optional<std::string> obstacle;
};

/// Checks the file, and gives each tensor to `take`. Messages use `name`.
void readSafetensors(std::span<const std::byte> file, const std::string &name,
                     const std::function<void(StoredTensor)> &take);

/// From the JSON index of a sharded set: each file's name, and its tensors'.
std::map<std::string, std::set<std::string>>
readShardIndex(std::span<const std::byte> index, const std::string &name);

} // namespace plait::runtime
