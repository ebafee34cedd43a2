// Evaluates arena layouts at many sizes, and looks for buffers that collide.

#include "Plan/Transforms/Buffers/Arena.h"
#include "format/CallingConvention.h"
#include "llvm/ADT/STLExtras.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace plait::plan {
namespace {

const Size m = Size::symbol("m"), n = Size::symbol("n");
constexpr int64_t kMaxM = 40;

/// `m` may be zero, and `n` has no upper bound.
Ranges makeRanges() {
  Ranges ranges;
  ranges.addSymbol("m", {0, kMaxM}, 8);
  ranges.addSymbol("n", {1, Interval::kInfinity}, 16);
  return ranges;
}

class ArenaTest : public testing::Test {
protected:
  int64_t between(int64_t low, int64_t high) {
    return std::uniform_int_distribution<int64_t>(low, high)(random);
  }

  /// Sizes whose order by bounds is often not their order by value.
  Lifetime randomBuffer() {
    const std::array<Size, 10> extents = {
        0, 1, 100, m, n, n - 1, kMaxM - m, min(m, n), max(m, n), ceilDiv(n, 3)};
    auto extent = [&] { return extents[random() % extents.size()]; };
    Size bytes = between(1, 9);
    bytes *= extent();
    bytes *= extent();
    auto first = static_cast<unsigned>(between(0, 20));
    return {bytes, first, first + static_cast<unsigned>(between(0, 6))};
  }

  std::mt19937_64 random{1};
};

void expectSound(llvm::ArrayRef<Lifetime> buffers, const ArenaLayout &layout,
                 int64_t mValue, int64_t nValue) {
  SCOPED_TRACE(testing::Message() << "m = " << mValue << ", n = " << nValue);
  auto valueOf = [&](const Size &size) {
    return size.substitute("m", mValue).substitute("n", nValue).constantTerm();
  };
  int64_t total = valueOf(layout.bytes);
  llvm::SmallVector<int64_t> begins, ends;
  for (auto [buffer, offset] : llvm::zip(buffers, layout.offsets)) {
    begins.push_back(valueOf(offset));
    ends.push_back(begins.back() + valueOf(buffer.bytes));
    EXPECT_EQ(begins.back() % format::kScratchAlignment, 0);
    EXPECT_GE(begins.back(), 0);
    EXPECT_LE(ends.back(), total);
  }
  for (size_t a = 0; a < buffers.size(); ++a)
    for (size_t b = 0; b < a; ++b) {
      bool liveTogether = buffers[a].first <= buffers[b].last &&
                          buffers[b].first <= buffers[a].last;
      bool shareBytes =
          std::max(begins[a], begins[b]) < std::min(ends[a], ends[b]);
      EXPECT_FALSE(liveTogether && shareBytes) << a << " and " << b;
    }
}

TEST_F(ArenaTest, LiveBuffersNeverOverlap) {
  for (int trial = 0; trial < 200 && !HasFailure(); ++trial) {
    SCOPED_TRACE(testing::Message() << "trial " << trial);
    llvm::SmallVector<Lifetime> buffers;
    for (int64_t left = between(0, 16); left > 0; --left)
      buffers.push_back(randomBuffer());
    ArenaLayout layout = layOutArena(buffers, makeRanges(), makeRanges());
    ASSERT_EQ(layout.offsets.size(), buffers.size());
    for (int64_t mValue : {int64_t(0), between(1, kMaxM), kMaxM})
      for (int64_t nValue : {int64_t(1), between(2, 50), between(51, 100'000)})
        expectSound(buffers, layout, mValue, nValue);
  }
}

TEST_F(ArenaTest, AChainNeedsTwoBuffers) {
  Size bytes = n * format::kScratchAlignment;
  llvm::SmallVector<Lifetime> buffers;
  for (unsigned step = 0; step < 10; ++step)
    buffers.push_back({bytes, step, step + 1});
  EXPECT_EQ(layOutArena(buffers, makeRanges(), makeRanges()).bytes.str(),
            (bytes * 2).str());
}

TEST_F(ArenaTest, TwoSmallBuffersShareTheRoomOfALargeOne) {
  Size small = n * format::kScratchAlignment;
  std::array<Lifetime, 3> buffers = {
      {{small * 2, 0, 0}, {small, 1, 1}, {small, 1, 1}}};
  EXPECT_EQ(layOutArena(buffers, makeRanges(), makeRanges()).bytes.str(),
            (small * 2).str());
}

} // namespace
} // namespace plait::plan
