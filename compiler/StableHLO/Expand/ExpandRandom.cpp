// The generators are those of Salmon et al., "Parallel random numbers: as easy
// as 1, 2, 3". Counters and words are laid out as XLA's CPU backend does it.

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Expansion.h"
#include "StableHLO/Builders/RealMath.h"
#include "StableHLO/Expand/Passes.h"

#include <numbers>

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDRANDOMPASS
#include "StableHLO/Expand/Passes.h.inc"

namespace {

/// Random words, and the counter that comes after those that they used up.
struct Draw {
  Tensor words;
  Tensors counter;
};

Type unsignedType(Builder &b, unsigned width) {
  return b.getIntegerType(width, /*isSigned=*/false);
}

Tensor lowHalf(Tensor x) { return x.convert(unsignedType(x.builder(), 32)); }
Tensor highHalf(Tensor x) { return lowHalf(x >> 32); }

Tensor joinHalves(Tensor low, Tensor high) {
  Type whole = unsignedType(low.builder(), 64);
  return low.convert(whole) | (high.convert(whole) << 32);
}

Tensor countLike(Tensor like, const Size &count) {
  ImplicitLocOpBuilder &b = like.builder();
  return {b, createSize(b, b.getLoc(), count, like.element())};
}

/// `count` values from `first` on.
Tensor countFrom(Tensor first, const Size &count) {
  return Tensor::iota(first.builder(), count, first.element(), 0) + first;
}

/// Threefry-2x32 with 20 rounds.
std::pair<Tensor, Tensor> threeFry(Tensor key, Tensor counters) {
  constexpr int kRotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  constexpr uint32_t kParity = 0x1BD11BDA;
  Tensor low = lowHalf(key), high = highHalf(key);
  Tensor schedule[] = {low, high, low ^ high ^ kParity};
  Tensor x = lowHalf(counters) + low, y = highHalf(counters) + high;
  for (int group = 1; group <= 5; ++group) {
    for (int distance : kRotations[(group - 1) % 2]) {
      x = x + y;
      y = x ^ ((y << distance) | (y >> (32 - distance)));
    }
    x = x + schedule[group % 3];
    y = y + (schedule[(group + 1) % 3] + group);
  }
  return {x, y};
}

/// The two words of a counter become neighbours along `dimension`.
Draw drawThreeFryPairs(Tensor key, Tensor counter, ArrayRef<Size> shape,
                       size_t dimension) {
  Size before = product(shape.take_front(dimension));
  Size after = product(shape.drop_front(dimension + 1));
  Size pairs = ceilDiv(shape[dimension], 2), count = before * pairs * after;
  auto [x, y] = threeFry(key, countFrom(counter, count));
  Shape half = {before, pairs, 1, after};
  return {Tensor::concatenate({x.reshape(half), y.reshape(half)}, 2)
              .reshape({before, 2 * pairs, after})
              .slice(1, 0, shape[dimension])
              .reshape(shape),
          {counter + countLike(counter, count)}};
}

/// The first even dimension, or else the first of the largest.
Tensor choosePairedDimension(Tensor counter, ArrayRef<Size> shape) {
  Builder &b = counter.builder();
  Tensor choice = Tensor::splat(counter.builder(), {}, b.getI32Type(), 0);
  Size largest = shape.front();
  for (auto [i, size] : llvm::enumerate(shape)) {
    choice = (countLike(counter, size) > countLike(counter, largest))
                 .choose(choice.constant(static_cast<double>(i)), choice);
    largest = max(largest, size);
  }
  for (size_t i : llvm::reverse(llvm::seq(shape.size())))
    choice = countLike(counter, mod(shape[i], 2))
                 .equals(0)
                 .choose(choice.constant(static_cast<double>(i)), choice);
  return choice;
}

Draw drawThreeFry(Tensor key, Tensor counter, ArrayRef<Size> shape, bool wide) {
  Size count = product(shape);
  if (wide) {
    auto [x, y] = threeFry(key, countFrom(counter, count));
    return {joinHalves(x, y), {counter + countLike(counter, count)}};
  }
  if (shape.size() <= 1)
    return drawThreeFryPairs(key, counter, count, 0);

  // With symbolic sizes the choice is made anew in each call.
  ImplicitLocOpBuilder &b = key.builder();
  auto choice = CaseOp::create(
      b, {getTensorType(shape, unsignedType(b, 32)), Value(counter).getType()},
      choosePairedDimension(counter, shape), shape.size());
  for (Region &branch : choice.getBranches())
    buildBody(b, branch, {}, [&](ValueRange) -> SmallVector<Value> {
      Draw draw =
          drawThreeFryPairs(key, counter, shape, branch.getRegionNumber());
      return {draw.words, draw.counter[0]};
    });
  return {{b, choice.getResult(0)}, {{b, choice.getResult(1)}}};
}

/// Philox-4x32 with 10 rounds.
Tensors philox(Tensor key, Tensor low, Tensor high) {
  constexpr uint32_t kKeySteps[] = {0x9E3779B9, 0xBB67AE85};
  constexpr uint32_t kMultipliers[] = {0xD2511F53, 0xCD9E8D57};
  Tensors x = {lowHalf(low), highHalf(low), lowHalf(high), highHalf(high)};
  Tensor firstKey = lowHalf(key), secondKey = highHalf(key);
  for (int round = 0; round < 10; ++round) {
    if (round > 0) {
      firstKey = firstKey + kKeySteps[0];
      secondKey = secondKey + kKeySteps[1];
    }
    Tensor p = x[0].convert(key.element()) * kMultipliers[0];
    Tensor q = x[2].convert(key.element()) * kMultipliers[1];
    x = {highHalf(q) ^ x[1] ^ firstKey, lowHalf(q),
         highHalf(p) ^ x[3] ^ secondKey, lowHalf(p)};
  }
  return x;
}

/// The counter has 128 bits. Each value of it gives consecutive words.
Draw drawPhilox(Tensor key, Tensor low, Tensor high, const Size &count,
                bool wide) {
  auto carriedInto = [&](Tensor sum) {
    return (sum < low).convert(high.element()) + high;
  };
  int64_t perCounter = wide ? 2 : 4;
  Size counters = ceilDiv(count, perCounter);
  Tensor lows = countFrom(low, counters), next = low + countLike(low, counters);
  Tensors words = philox(key, lows, carriedInto(lows));
  if (wide)
    words = {joinHalves(words[0], words[1]), joinHalves(words[2], words[3])};
  for (Tensor &column : words)
    column = column.reshape({counters, 1});
  return {Tensor::concatenate(words, 1)
              .reshape(counters * perCounter)
              .slice(0, 0, count),
          {next, carriedInto(next)}};
}

/// Keeps the low bits of each word.
Tensor asBitsOf(Tensor words, Type element) {
  unsigned width = widthOf(element);
  if (width == 1)
    return (words & 1).convert(element);
  if (llvm::isPowerOf2_32(width))
    return words.convert(unsignedType(words.builder(), width)).bitcast(element);
  // No integer type is as wide as a 6-bit float.
  Tensor bits = words & ((1 << width) - 1);
  Tensor result = Tensor::splat(words.builder(), words.shape(), element, 0);
  for (int value = 1; value < 1 << width; ++value)
    result =
        bits.equals(value).choose(result.constant(APInt(width, value)), result);
  return result;
}

/// The state is a key and then the counter.
Tensors expand(ImplicitLocOpBuilder &b, RngBitGeneratorOp op) {
  Tensor given(b, op.getInitialState());
  Tensor state = given.bitcast(unsignedType(b, 64));
  auto word = [&](int64_t i) { return state.slice(0, i, 1).reshape({}); };
  int64_t length = state.shape().front().constantTerm();
  Shape shape = shapeOf(op.getOutput());
  Type element = getElementTypeOrSelf(op.getOutput());
  bool wide = widthOf(element) > 32;

  // In a state of two words, the key is also the counter's upper half.
  Draw draw = op.getRngAlgorithm() == RngAlgorithm::THREE_FRY
                  ? drawThreeFry(word(0), word(1), shape, wide)
                  : drawPhilox(word(0), word(1), word(length > 2 ? 2 : 0),
                               product(shape), wide);
  Tensors next = {state.slice(0, 0, 1)};
  for (Tensor part : ArrayRef(draw.counter).take_front(length - 1))
    next.push_back(part.reshape({1}));
  if (int64_t used = std::ssize(next); used < length)
    next.push_back(state.slice(0, used, length - used));
  return {Tensor::concatenate(next, 0).bitcast(given.element()),
          asBitsOf(draw.words.reshape(shape), element)};
}

/// Words that no other draw shares.
Tensor drawFresh(ImplicitLocOpBuilder &b, ArrayRef<Size> shape, bool wide) {
  Tensor key(b, SeedOp::create(b, getTensorType({}, unsignedType(b, 64))));
  Tensor zero = key.constant(0);
  return drawPhilox(key, zero, zero, product(shape), wide).words.reshape(shape);
}

/// Evenly spread over [0, 1), in f32 or f64.
Tensor drawFractions(ImplicitLocOpBuilder &b, ArrayRef<Size> shape,
                     FloatType type) {
  auto digits = static_cast<int>(type.getFPMantissaWidth());
  Tensor words = drawFresh(b, shape, type.isF64());
  return (words >> (type.getWidth() - digits)).convert(type) *
         std::ldexp(1.0, -digits);
}

Tensor expand(ImplicitLocOpBuilder &b, RngOp op) {
  Shape shape = shapeOf(op.getResult());
  Tensor first(b, op.getA()), second(b, op.getB());
  Type element = first.element();
  if (element.isInteger()) {
    Type word = unsignedType(b, 64);
    Tensor low = first.convert(word), range = second.convert(word) - low;
    return (drawFresh(b, shape, /*wide=*/true).apply<RemOp>(range) + low)
        .convert(element);
  }

  FloatType type = element.isF64() ? FloatType(b.getF64Type()) : b.getF32Type();
  Tensor fraction = drawFractions(b, shape, type), rest = -fraction + 1;
  if (op.getRngDistribution() == RngDistribution::NORMAL) {
    // The method of Box and Muller.
    Tensor radius = sqrt(log(rest) * -2);
    Tensor angle = drawFractions(b, shape, type) * (2 * std::numbers::pi);
    return (radius * cos(angle) * second.convert(type) + first.convert(type))
        .convert(element);
  }
  // The difference of the bounds could overflow, and rounding could pass them.
  Tensor value = (rest * first.convert(type) + fraction * second.convert(type))
                     .convert(element);
  return ((value >= first) & (value < second)).choose(value, first);
}

struct ExpandRandomPass : impl::ExpandRandomPassBase<ExpandRandomPass> {
  void runOnOperation() override {
    expandEach<RngBitGeneratorOp, RngOp>(
        getOperation(), [](auto &b, auto op) { return expand(b, op); });
  }
};

} // namespace
} // namespace plait::stablehlo
