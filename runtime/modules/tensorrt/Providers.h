// Which provider serves this process, and how the runtime calls it.

#pragma once

#include "modules/Modules.h"
#include "modules/tensorrt/Provider.h"

#include <memory>
#include <vector>

namespace plait::runtime::tensorrt {

/// The one that PLAIT_TENSORRT names, or else TensorRT's. It fails with a
/// phrase that follows "which".
const Provider &openProvider();
const Provider &openOnnxRuntime();

/// Keeps what a provider says.
struct Answers : Listener {
  Answers();

  std::string errors;
  std::vector<std::byte> engine, timings;
};

using Object = std::unique_ptr<void, void (*)(void *)>;

} // namespace plait::runtime::tensorrt
