// The modules `cuda`, `cublas` and `cudnn`. Their functions add work to the
// call's queue.

#pragma once

#include "modules/Modules.h"

namespace plait::runtime::cuda {

extern const Module kDriverModule, kProductModule, kConvolutionModule;

} // namespace plait::runtime::cuda
