// The compiler and the runtime together, through plait.hpp alone.

#include "plait/plait.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <thread>

using namespace plait;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Property;

namespace {

constexpr char kNegate[] = R"(
  func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
    %0 = stablehlo.negate %x : tensor<?xf32>
    return %0 : tensor<?xf32>
  })";

/// Ends at once for false, and never for true.
constexpr char kSpin[] = R"(
  func.func @main(%x: tensor<i1>) -> tensor<i1> {
    %0:2 = stablehlo.while(%y = %x, %z = %x) : tensor<i1>, tensor<i1>
      cond { stablehlo.return %y : tensor<i1> }
      do {
        %1 = stablehlo.not %z : tensor<i1>
        stablehlo.return %y, %1 : tensor<i1>, tensor<i1>
      }
    return %0#1 : tensor<i1>
  })";

constexpr char kScale[] = R"(
  func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.custom_call @scale(%x) {backend_config = "3"}
        : (tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  })";

auto throws(plait_status status, const char *cause) {
  return testing::Throws<Error>(
      AllOf(Property(&Error::status, status),
            Property(&Error::what, HasSubstr(cause))));
}

TEST(WrapperTest, CompilesAndRuns) {
  Session session(Compiler().compile(kNegate, {{"bound", "arg0.0=1..4"}}));
  session.reserve();
  Array x = Array::of<float>({3});
  x.elements<float>()[1] = 2;
  EXPECT_THAT(session.run({x.view()})[0].elements<float>(),
              ElementsAre(0, -2, 0));
  EXPECT_THAT([&] { session.run({Array::of<float>({5}).view()}); },
              throws(PLAIT_INVALID_ARGUMENT, "allows 1..4"));
  EXPECT_THAT([&] { session.reserve(PLAIT_UNBOUNDED); },
              throws(PLAIT_INVALID_ARGUMENT, "cannot reserve unbounded"));
}

TEST(WrapperTest, AnArrayKnowsItsTypeAndSize) {
  EXPECT_THAT([] { Array::of<bool>({1}).elements<std::complex<float>>(); },
              throws(PLAIT_INVALID_ARGUMENT, "holds bool, not c64"));
  EXPECT_THAT([] { Array::of<int>({-1}); },
              throws(PLAIT_INVALID_ARGUMENT, "negative"));
}

TEST(WrapperTest, ATaskChecksItsOptionsOnce) {
  EXPECT_THAT([] { Compiler().task({{"opt-level", "7"}}); },
              throws(PLAIT_INVALID_ARGUMENT, "cannot be '7'"));
  Task task = Compiler().task({{"target", " CPU "}});
  EXPECT_THAT(task.options(), HasSubstr("target={cpu}"));
  std::jthread other([&] { task.compile(kSpin).load(); });
  EXPECT_EQ(task.compile(kNegate).status(), PLAIT_COMPILE_OK);
}

TEST(WrapperTest, DiagnosticsHaveTheirPlaces) {
  Compilation failed = Compiler().task().compile(kScale, "scale.mlir");
  ASSERT_FALSE(failed.diagnostics().empty());
  const plait_diagnostic &first = *failed.diagnostics()[0];
  EXPECT_STREQ(first.severity, "error");
  EXPECT_STREQ(first.file, "scale.mlir");
  EXPECT_EQ(first.line, 3U);
  EXPECT_THAT(first.message, HasSubstr("'scale' is unknown"));
  EXPECT_THAT([&] { std::move(failed).load(); },
              throws(PLAIT_INVALID_ARGUMENT, "scale.mlir:3:"));
}

TEST(WrapperTest, LimitsStopAnEndlessLoop) {
  Session session(Compiler().compile(kSpin));
  auto spin = [&](bool isEndless, const plait_call_limits &limits) {
    bool result = true;
    session.call({view(&isEndless)}, {view(&result)}, limits);
    return result;
  };
  auto in = [](auto time) {
    return until(std::chrono::steady_clock::now() + time);
  };
  EXPECT_THAT([&] { spin(true, in(5ms)); },
              throws(PLAIT_DEADLINE_EXCEEDED, "after its deadline"));
  EXPECT_THAT([&] { spin(false, in(-1s)); },
              throws(PLAIT_DEADLINE_EXCEEDED, "after its deadline"));

  int cancel = 0;
  std::jthread other([&] {
    std::this_thread::sleep_for(5ms);
    std::atomic_ref<int>(cancel).store(1);
  });
  EXPECT_THAT(([&] { spin(true, {0, &cancel, nullptr, nullptr}); }),
              throws(PLAIT_CANCELLED, "was cancelled"));

  int trips = 0;
  auto afterThree = [](void *count) -> int {
    return ++*static_cast<int *>(count) >= 3;
  };
  EXPECT_THAT(([&] { spin(true, {0, nullptr, afterThree, &trips}); }),
              throws(PLAIT_CANCELLED, "was cancelled"));
  EXPECT_EQ(trips, 3);
  EXPECT_FALSE(spin(false, in(1h)));
}

TEST(WrapperTest, AHandlerRunsOrFails) {
  auto compile = [] {
    return Compiler().compile(kScale, {{"custom-call", "scale"}});
  };
  EXPECT_THAT([&] { Session session(compile()); },
              throws(PLAIT_UNSUPPORTED, "custom call 'scale'"));

  static int calls = 0;
  auto scale = [](const plait_custom_call *call) -> const char * {
    ++*static_cast<int *>(call->user_data);
    const auto *x = static_cast<const float *>(call->operands[0].data);
    auto *y = static_cast<float *>(call->results[0].data);
    for (int64_t index = 0; index < call->operands[0].shape[0]; ++index)
      y[index] = x[index] * std::stof(call->config);
    return x[0] < 0 ? "it is negative" : nullptr;
  };
  registerHandler("scale", scale, &calls);
  Session session(compile());
  Array x = Array::of<float>({2});
  x.elements<float>()[1] = 2;
  EXPECT_THAT(session.run({x.view()})[0].elements<float>(), ElementsAre(0, 6));
  x.elements<float>()[0] = -1;
  EXPECT_THAT([&] { session.run({x.view()}); },
              throws(PLAIT_EXECUTION_FAILED, "it is negative"));
  EXPECT_EQ(calls, 2);
}

TEST(WrapperTest, FunctionsShareASessionsState) {
  std::string add = R"(
    func.func @main(%sum: tensor<i32>, %x: tensor<i32>) -> tensor<i32> {
      %0 = stablehlo.add %sum, %x : tensor<i32>
      return %0 : tensor<i32>
    })";
  std::string peek = R"(
    func.func @main(%sum: tensor<i32>) -> tensor<f32> {
      %0 = stablehlo.convert %sum : (tensor<i32>) -> tensor<f32>
      return %0 : tensor<f32>
    })";
  Session session(Compiler()
                      .task({{"state", "arg0"}})
                      .compile({{add.data(), add.size(), "a", "add"},
                                {peek.data(), peek.size(), "b", "read"}})
                      .load());
  auto read = [&] {
    return session.select("read").run({})[0].elements<float>()[0];
  };
  for (int x : {3, 4})
    session.run({view(&x)});
  EXPECT_EQ(read(), 7);
  *static_cast<int *>(session.state(0).data) = 5;
  session.releaseState(0);
  EXPECT_THAT([&] { session.releaseState(0); },
              throws(PLAIT_INVALID_ARGUMENT, "no view of the state"));
  EXPECT_EQ(read(), 5);
  session.resetState();
  EXPECT_EQ(read(), 0);
  EXPECT_THAT([&] { session.select("erase"); },
              throws(PLAIT_INVALID_ARGUMENT, "has no function erase"));
}

TEST(WrapperTest, AResultHasItsActualShape) {
  Session session(Compiler().compile(R"(
    func.func @main(%n: tensor<f32>) -> tensor<?xi32> {
      %all = stablehlo.iota dim = 0 : tensor<8xi32>
      %count = stablehlo.convert %n : (tensor<f32>) -> tensor<i32>
      %0 = stablehlo.set_dimension_size %all, %count, dim = 0
          : (tensor<8xi32>, tensor<i32>) -> tensor<?xi32>
      return %0 : tensor<?xi32>
    })"));
  float count = 3;
  EXPECT_THAT(session.run({view(&count)})[0].elements<int>(),
              ElementsAre(0, 1, 2));
}

} // namespace
