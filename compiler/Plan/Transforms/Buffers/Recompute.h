#pragma once

#include "Plan/Transforms/Buffers/Peaks.h"

namespace plait::plan {

/// Takes one of the tensors that only wait during `peak`, and computes it again
/// where it is next needed. Returns whether there was one.
bool recomputeAfter(const Peak &peak, Peaks &peaks);

} // namespace plait::plan
