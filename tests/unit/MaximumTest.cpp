// Compares the largest values of sizes with a count through every point.

#include "Sizes/Maximum.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace plait {
namespace {

const Size m = Size::symbol("m"), n = Size::symbol("n");
constexpr int64_t kMaxM = 12, kMaxN = 40;

Size randomSize(std::mt19937 &random) {
  const std::array<Size, 8> factors = {
      1, m, n, kMaxM - m, ceilDiv(n, 16), min(m, n), max(m, 3), mod(n, 5)};
  Size sum;
  for (int term = 0; term < 3; ++term) {
    Size product = static_cast<int64_t>(random() % 9) - 2;
    for (int factor = 0; factor < 2; ++factor)
      product *= factors[random() % factors.size()];
    sum += product;
  }
  return sum;
}

int64_t valueAt(const Size &size, int64_t mValue, int64_t nValue) {
  return size.substitute("m", mValue).substitute("n", nValue).constantTerm();
}

TEST(MaximumTest, IsExactUnderABoundOnAProduct) {
  mlir::MLIRContext context;
  context.loadDialect<SizesDialect>();
  auto symbol = [&](llvm::StringRef name, int64_t most) {
    return SymbolAttr::get(&context, name, 1, 1, most, 0, 0, 1, nullptr,
                           Origin::Dimension, nullptr);
  };
  std::mt19937 random;
  for (int64_t budget = 1; budget < 200; ++budget) {
    Size size = randomSize(random);
    int64_t expected = INT64_MIN;
    for (int64_t i = 1; i <= kMaxM; ++i)
      for (int64_t j = 1; j <= std::min(kMaxN, budget / i); ++j)
        expected = std::max(expected, valueAt(size, i, j));
    Maximum found =
        maximumOf(size, {symbol("m", kMaxM), symbol("n", kMaxN)},
                  ConstraintAttr::get(&context, budget - m * n, "", Shape()));
    EXPECT_EQ(found.value, expected) << size.str();
    EXPECT_EQ(found.point.typicalOf(size), expected) << size.str();
  }
}

TEST(MaximumTest, AnUpperBoundCoversEveryLocalValue) {
  Ranges ranges;
  ranges.addSymbol("m", {1, kMaxM}, 1);
  ranges.addSymbol("n", {0, kMaxN}, 1);
  ranges.setLimit("n", m * 4);
  std::mt19937 random;
  for (int trial = 0; trial < 200; ++trial) {
    Size size = randomSize(random), bound = ranges.upperBound(size);
    ASSERT_FALSE(bound.uses("n"));
    for (int64_t i = 1; i <= kMaxM; ++i)
      for (int64_t j = 0; j <= std::min(kMaxN, 4 * i); ++j)
        ASSERT_LE(valueAt(size, i, j), valueAt(bound, i, j)) << size.str();
  }
}

} // namespace
} // namespace plait
