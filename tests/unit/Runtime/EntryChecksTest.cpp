#include "Fixtures.h"

#include <array>

namespace plait::test {
namespace {

using format::SizeKind;
using Size = FileBuilder::Size;

/// main(tokens: f32[batch, length], mask: f32[batch, length]) -> f32[batch, 3]
Loaded encoder() {
  FileBuilder file;
  Size batch = file.symbol("batch", 0, PLAIT_UNBOUNDED, 0, 0);
  Size length = file.symbol("length", 1, 512, 0, 1);
  file.addArgument("tokens", {batch, length});
  file.addArgument("mask", {batch, length});
  file.addResult({batch, file.constant(3)});
  return Loaded(file);
}

class EntryChecks : public testing::Test {
protected:
  std::string refusal() const {
    return messageOf(loaded.call({tokens, mask}, {result}));
  }

  Loaded loaded = encoder();
  std::array<Floats, 3> storage = {Floats({2, 7}), Floats({2, 7}),
                                   Floats({2, 3})};
  DLTensor tokens = storage[0].view();
  DLTensor mask = storage[1].view();
  DLTensor result = storage[2].view();
};

TEST_F(EntryChecks, Counts) {
  EXPECT_EQ(messageOf(loaded.call({tokens}, {result})),
            "test.plait takes 2 arguments, but got 1: main(tokens: f32[batch, "
            "length], mask: f32[batch, length]) -> f32[batch, 3]");
  EXPECT_EQ(messageOf(loaded.call({tokens, mask}, {})),
            "test.plait has 1 result, but got room for 0");
}

TEST_F(EntryChecks, ElementType) {
  mask.dtype = {PLAIT_DL_BOOL, 8, 1};
  EXPECT_EQ(refusal(), "argument 1 (mask) has element type bool; test.plait "
                       "expects f32[batch, length]");
}

TEST_F(EntryChecks, Rank) {
  tokens.ndim = 1;
  EXPECT_EQ(refusal(), "argument 0 (tokens) has rank 1; test.plait expects "
                       "rank 2: f32[batch, length]");
}

TEST_F(EntryChecks, Range) {
  tokens.shape[1] = 700;
  EXPECT_EQ(refusal(), "argument 0 (tokens) has length = 700 in dimension 1; "
                       "test.plait allows 1..512");
  tokens.shape[1] = -1;
  EXPECT_EQ(refusal(), "argument 0 (tokens) has the negative size -1");
}

TEST_F(EntryChecks, SizesThatShouldAgree) {
  mask.shape[1] = 5;
  EXPECT_EQ(refusal(),
            "argument 1 (mask) has size 5 in dimension 1; test.plait expects "
            "length = 7, because argument 0 (tokens) has length = 7 in "
            "dimension 1");
}

TEST_F(EntryChecks, StaticSize) {
  result.shape[1] = 4;
  EXPECT_EQ(refusal(), "result 0 has size 4 in dimension 1; test.plait expects "
                       "3: f32[batch, 3]");
}

TEST_F(EntryChecks, BytesThatOverflow) {
  tokens.shape[0] = mask.shape[0] = int64_t{1} << 60;
  EXPECT_EQ(refusal(),
            "argument 0 (tokens) cannot have the shape [1152921504606846976, "
            "7]: its size in bytes overflows 64 bits");
}

TEST_F(EntryChecks, Strides) {
  std::array<int64_t, 2> strides = {1, 2};
  mask.strides = strides.data();
  EXPECT_EQ(refusal(), "argument 1 (mask) has strides [1, 2] for the shape [2, "
                       "7]; it must be dense and row-major");
  // The stride of a single row does not matter.
  strides = {0, 1};
  tokens.shape[0] = mask.shape[0] = result.shape[0] = 1;
  expectSuccess(loaded.call({tokens, mask}, {result}));
}

TEST_F(EntryChecks, Memory) {
  mask.data = nullptr;
  EXPECT_EQ(refusal(), "argument 1 (mask) has null data");
  tokens.shape[0] = mask.shape[0] = result.shape[0] = 0;
  expectSuccess(loaded.call({tokens, mask}, {result}));
  tokens.device.device_type = kDLCUDA;
  EXPECT_EQ(refusal(), "argument 0 (tokens) is on a device of DLPack type 2; "
                       "test.plait expects host memory (type 1)");
  tokens.shape = nullptr;
  EXPECT_EQ(refusal(), "argument 0 (tokens) has a null shape");
}

TEST_F(EntryChecks, Overlap) {
  Floats shared({26});
  tokens.data = result.data = shared.values.data();
  tokens.byte_offset = 6 * sizeof(float);
  for (int start = 0; start <= 20; ++start) {
    result.byte_offset = start * sizeof(float);
    plait_error *error = loaded.call({tokens, tokens}, {result});
    if (start == 0 || start == 20)
      expectSuccess(error);
    else
      EXPECT_TRUE(messageOf(error).starts_with("result 0 overlaps argument "));
  }
}

TEST_F(EntryChecks, ResultShapes) {
  std::array<int64_t, 2> shape = {};
  std::array arguments = {tokens, mask};
  DLTensor described = result;
  described.shape = nullptr;
  described.ndim = 0;
  auto describe = [&] {
    return plait_session_result_shapes(loaded.session.get(), loaded.main,
                                       arguments.data(), 2, &described, 1);
  };
  EXPECT_EQ(messageOf(describe()),
            "result 0 has a null shape; it needs room for 2 sizes");
  described.shape = shape.data();
  expectSuccess(describe());
  EXPECT_EQ(shape, (std::array<int64_t, 2>{2, 3}));
  EXPECT_EQ(plait_tensor_bytes(&described), 24);
}

TEST_F(EntryChecks, ArgumentShapes) {
  std::array arguments = {tokens, mask};
  auto describe = [&](std::vector<int64_t> sizes) {
    return plait_session_argument_shapes(loaded.session.get(), loaded.main,
                                         sizes.data(), sizes.size(),
                                         arguments.data(), 2);
  };
  expectSuccess(describe({5, 9}));
  EXPECT_EQ(storage[1].shape, (std::vector<int64_t>{5, 9}));
  EXPECT_EQ(messageOf(describe({-1, 9})),
            "batch = -1 is out of range; test.plait allows 0 or more");
  EXPECT_EQ(messageOf(describe({1})),
            "test.plait has 2 symbols, but got 1 size");
}

TEST_F(EntryChecks, FunctionOfAnotherExecutable) {
  Loaded other = encoder();
  loaded.main = other.main;
  EXPECT_EQ(refusal(), "the function does not belong to test.plait");
}

TEST(Symbols, AreSolvedThroughScaleAndOffset) {
  FileBuilder file(
      [](format::CallContext *, void *const *, const int64_t *sizes,
         void *) -> int32_t { return sizes[0] == 1 && sizes[1] == 3 ? 0 : 1; });
  Size m = file.symbol("m", 1, 9, 0, 0);
  Size n = file.symbol("n", 1, 4, 0, 1);
  file.function().symbols[1]->scale = 2;
  file.function().symbols[1]->offset = m.node;
  Size twice = file.combine(SizeKind::Multiply, file.constant(2), n, "2*n");
  file.addArgument("", {m, file.combine(SizeKind::Add, twice, m, "2*n + m")});
  Loaded loaded(file);

  expectSuccess(loaded.call({Floats({1, 7}).view()}));
  EXPECT_EQ(messageOf(loaded.call({Floats({1, 8}).view()})),
            "argument 0 has 2*n + m = 8 in dimension 1; test.plait needs 1 "
            "plus a multiple of 2");
  EXPECT_EQ(messageOf(loaded.call({Floats({1, 11}).view()})),
            "argument 0 has 2*n + m = 11 in dimension 1, so n = 5; test.plait "
            "allows 1..4");
}

TEST(Symbols, MeetConstraintsWhoseMessagesAreFilledIn) {
  FileBuilder file;
  Size n = file.symbol("n", 1, 9, 0, 0);
  file.addArgument("x", {n});
  Size margin = file.combine(SizeKind::Add, n, file.constant(-4), "n - 4");
  auto &constraint = *file.function().constraints.emplace_back(
      std::make_unique<format::ConstraintT>());
  constraint.condition = margin.node;
  constraint.message = "{1} is negative for n = {0} {2}";
  constraint.values = {n.node, margin.node};
  Loaded loaded(file);

  expectSuccess(loaded.call({Floats({4}).view()}));
  EXPECT_EQ(messageOf(loaded.call({Floats({3}).view()})),
            "test.plait does not allow n = 3: -1 is negative for n = 3 {2}");
}

TEST(Symbols, DivideDownwardsAndByZero) {
  FileBuilder file;
  Size n = file.symbol("n", 0, 9, 0, 0);
  file.addArgument("x", {n});
  Size quotient = file.combine(SizeKind::FloorDiv, file.constant(-7), n, "q");
  Size shifted = file.combine(SizeKind::Add, quotient, file.constant(10), "s");
  file.addResult({shifted, file.combine(SizeKind::Min, n, shifted, "min"),
                  file.combine(SizeKind::Max, n, shifted, "max")});
  Loaded loaded(file);
  expectSuccess(loaded.call({Floats({2}).view()}, {Floats({6, 2, 6}).view()}));
  expectSuccess(
      loaded.call({Floats({0}).view()}, {Floats({10, 0, 10}).view()}));
}

TEST(Symbols, MustNotOverflowASize) {
  FileBuilder file;
  Size n = file.symbol("n", 1, PLAIT_UNBOUNDED, 0, 0);
  file.addArgument("x", {n});
  file.body().scratch =
      file.combine(SizeKind::Multiply, n, file.constant(int64_t{1} << 61), "")
          .node;
  Loaded loaded(file);
  EXPECT_EQ(messageOf(loaded.call({Floats({4}).view()})),
            "the sizes of main overflow 64 bits with n = 4");
  EXPECT_EQ(messageOf(loaded.call({Floats({1}).view()}), PLAIT_OUT_OF_MEMORY),
            "cannot allocate 2305843009213693952 bytes for the scratch of "
            "test.plait");
}

} // namespace
} // namespace plait::test
