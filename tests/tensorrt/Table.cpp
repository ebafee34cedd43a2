// A provider whose functions scripts/nvidia_builder.py fills in.

#include "modules/tensorrt/Provider.h"

extern "C" {
// NOLINTNEXTLINE(readability-identifier-naming)
plait::runtime::tensorrt::Provider plait_tensorrt_provider = {};
}
