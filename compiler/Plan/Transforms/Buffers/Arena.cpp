#include "Plan/Transforms/Buffers/Arena.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace plait::plan {
namespace {

/// Processors take addresses that are a multiple of 4 KiB apart for the same,
/// so a large buffer is followed by a gap.
constexpr int64_t kStaggerLines = 9, kMinStaggered = 1 << 16;

/// The maximum of a few sums. Nested maxima would grow with each buffer.
class Envelope {
public:
  void include(const Size &size, const Ranges &ranges) {
    constexpr size_t kMaxSums = 3;
    if (any_of(sums,
               [&](const Size &x) { return ranges.provesAtMost(size, x); }))
      return;
    erase_if(sums, [&](const Size &x) { return ranges.provesAtMost(x, size); });
    if (sums.size() < kMaxSums)
      sums.push_back(size);
    else
      sums.back() = cover(sums.back(), size, ranges);
  }
  void include(const Envelope &other, const Size &more, const Ranges &ranges) {
    for (const Size &sum : other.sums)
      include(sum + more, ranges);
  }
  Size value() const {
    Size most = sums.front();
    for (const Size &sum : drop_begin(sums))
      most = max(most, sum);
    return most;
  }

private:
  /// Takes the larger coefficient of each term.
  static Size cover(const Size &a, const Size &b, const Ranges &ranges) {
    Size excess = b - a, sum = a + std::max<int64_t>(excess.constantTerm(), 0);
    for (const Size::Term &term : excess.terms())
      sum += ranges.max(Size(term), 0);
    return sum;
  }

  Shape sums = {0};
};

struct Block {
  const Lifetime *lifetime;
  Size room;
  /// At the sizes for which the arena is packed.
  int64_t bytes, start = 0;
  Envelope offset = {};

  int64_t end() const { return start + bytes; }
};

/// Those of `blocks` that are in use together with `block`.
SmallVector<Block *> rivalsOf(const Block &block, ArrayRef<Block *> blocks) {
  return filter_to_vector(blocks, [&](const Block *other) {
    return other->lifetime->overlaps(*block.lifetime);
  });
}

/// The largest go first, each into the tightest gap that holds it.
void pack(MutableArrayRef<Block *> blocks) {
  std::ranges::sort(
      blocks, {}, [](Block *block) { return std::pair(-block->bytes, block); });
  for (auto [placed, block] : enumerate(blocks)) {
    SmallVector<Block *> rivals = rivalsOf(*block, blocks.take_front(placed));
    std::ranges::sort(rivals, {}, &Block::start);
    int64_t top = 0, tightest = INT64_MAX;
    for (const Block *rival : rivals) {
      if (int64_t gap = rival->start - top;
          gap >= block->bytes && gap < tightest) {
        block->start = top;
        tightest = gap;
      }
      top = std::max(top, rival->end());
    }
    if (tightest == INT64_MAX)
      block->start = top;
  }
}

/// `blocks` are in rising order.
Envelope topOf(ArrayRef<Block *> blocks, const Ranges &ranges) {
  Envelope top;
  for (auto [number, block] : enumerate(blocks))
    // One that lies under another ends no later.
    if (none_of(blocks.drop_front(number + 1), [&](const Block *higher) {
          return higher->lifetime->overlaps(*block->lifetime);
        }))
      top.include(block->offset, block->room, ranges);
  return top;
}

} // namespace

ArenaLayout layOutArena(ArrayRef<Lifetime> buffers, const Ranges &ranges,
                        const Ranges &point, int64_t alignment) {
  // Keeps the sums of unbounded sizes from overflowing.
  constexpr int64_t kHuge = 1LL << 44;
  auto blocks = map_to_vector<0>(buffers, [&](const Lifetime &buffer) {
    Size room = ceilDiv(buffer.bytes, alignment) * alignment;
    if (ranges.typicalOf(room) >= kMinStaggered)
      room += kStaggerLines * alignment;
    return Block{&buffer, room,
                 std::clamp(point.typicalOf(room), alignment, kHuge)};
  });
  auto order = to_vector(make_pointer_range(blocks));
  pack(order);

  std::ranges::sort(
      order, {}, [](Block *block) { return std::pair(block->start, block); });
  for (auto [below, block] : enumerate(order))
    block->offset =
        topOf(rivalsOf(*block, ArrayRef(order).take_front(below)), ranges);
  return {map_to_vector(
              blocks, [](const Block &block) { return block.offset.value(); }),
          topOf(order, ranges).value()};
}

} // namespace plait::plan
