// Lays buffers out in one arena, for all sizes at once.

#pragma once

#include "Sizes/Ranges.h"
#include "format/CallingConvention.h"

namespace plait::plan {

/// A buffer that is in use from step `first` to step `last`, inclusive.
struct Lifetime {
  Size bytes;
  unsigned first, last;

  bool overlaps(const Lifetime &other) const {
    return first <= other.last && other.first <= last;
  }
};

struct ArenaLayout {
  /// One for each buffer.
  llvm::SmallVector<Size> offsets;
  Size bytes;
};

/// Packs the buffers tightly for the typical sizes of `point`, and keeps that
/// order for all others: each starts where the last of those below it ends. So
/// offsets shrink with the sizes.
ArenaLayout layOutArena(llvm::ArrayRef<Lifetime> buffers, const Ranges &ranges,
                        const Ranges &point,
                        int64_t alignment = format::kScratchAlignment);

/// Whether a buffer is small enough that a loop should keep it on the stack,
/// from where it can move into registers.
inline bool fitsOnStack(const Size &bytes) {
  constexpr int64_t kMaxBytes = 512;
  return bytes.constant() && bytes.constantTerm() <= kMaxBytes;
}

} // namespace plait::plan
