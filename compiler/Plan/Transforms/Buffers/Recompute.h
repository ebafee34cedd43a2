#pragma once

#include "Plan/Transforms/Buffers/Peaks.h"

namespace plait::plan {

/// Gives each use of a view a view of its own, right before it, so that a
/// tensor's own uses tell how long it lives.
void sinkViews(mlir::Operation *root);

/// Takes one of the tensors that only wait during `peak`, and computes it again
/// where it is next needed. Returns whether there was one.
bool recomputeAfter(const Peak &peak, Peaks &peaks);

} // namespace plait::plan
