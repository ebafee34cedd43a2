#pragma once

#include "Plan/Transforms/Buffers/Peaks.h"

namespace plait::plan {

/// Tries other orders of the block's ops, and keeps that with the lowest peak.
void reorderForMemory(mlir::Block &block, Peaks &peaks);

} // namespace plait::plan
