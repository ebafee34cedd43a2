// Loads and stores, in the form that an offset's course along the lanes allows.

#pragma once

#include "Kernels/Emit/LoopNest.h"

namespace plait::kernels {

/// Elements of an integer or float `type`, with no alignment assumed.
struct Buffer {
  mlir::Value address;
  mlir::Type type;
};

mlir::Value addressOf(LoopNest &nest, const Buffer &buffer, const Size &offset);
/// The part of `buffer` from `offset` on.
Buffer advance(LoopNest &nest, const Buffer &buffer, const Size &offset);
/// Into the second-level cache. Any offset will do.
void prefetch(LoopNest &nest, const Buffer &buffer, const Size &offset);
/// Never touches the element of an inactive lane.
mlir::Value load(LoopNest &nest, const Buffer &buffer, const Size &offset);
inline constexpr int64_t kQuad = 4;
/// What `load` gives at `offset` and at the next three, for lanes that lie a
/// stride apart. Each lane's four elements take one load, and shuffles deal
/// them out. Empty if the lanes do not allow that.
Values loadQuads(LoopNest &nest, const Buffer &buffer, const Size &offset);
void store(LoopNest &nest, const Buffer &buffer, const Size &offset,
           mlir::Value value);

/// Room on the stack of the function that is being built.
Buffer allocateOnStack(mlir::ImplicitLocOpBuilder &b, mlir::Type type,
                       int64_t count);

} // namespace plait::kernels
