#include "Fixtures.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>

namespace plait::test {
namespace {

using format::CallContext;

/// result[i] = x[i] + the first byte of segment 1, by way of the scratch.
int32_t addWeight(CallContext *context, void *const *buffers,
                  const int64_t *sizes, void *scratch) {
  const auto *x = static_cast<const float *>(buffers[0]);
  auto *staged = static_cast<float *>(scratch);
  float weight = *static_cast<const char *>(context->segments[1]);
  std::transform(x, x + sizes[0], staged, [&](float v) { return v + weight; });
  std::copy_n(staged, sizes[0], static_cast<float *>(buffers[1]));
  return reinterpret_cast<uintptr_t>(scratch) % format::kScratchAlignment != 0;
}

TEST(Session, GrowsItsScratch) {
  FileBuilder file(addWeight);
  file.addSegment("weights", format::Access::ReadOnly, "\x05");
  FileBuilder::Size n = file.symbol("n", 1, PLAIT_UNBOUNDED, 0, 0);
  file.addArgument("x", {n});
  file.addResult({n});
  file.body().scratch =
      file.combine(format::SizeKind::Multiply, n, file.constant(4), "").node;
  file.function().max_scratch_bytes = -1;
  Loaded loaded(file);

  for (int64_t size : {1, 5000, 3, 5001, 3'000'000}) {
    Floats x({size});
    Floats result({size});
    x.values.back() = 2;
    expectSuccess(loaded.call({x.view()}, {result.view()}));
    EXPECT_EQ(result.values.back(), 7);
  }
}

TEST(Session, HoldsNoNewMemoryDuringAWarmCall) {
  static size_t heldDuringCall = 0;
  FileBuilder file([](CallContext *context, auto...) {
    context->parallelFor(context, [](auto...) {}, nullptr, 100, 1);
    heldDuringCall = mallinfo2().uordblks;
    return 0;
  });
  file.addArgument("x", {file.symbol("n", 1, 9, 0, 0)});
  Loaded loaded(file);
  Floats x({4});
  std::vector<DLTensor> arguments = {x.view()};
  expectSuccess(loaded.call(arguments));

  size_t heldBefore = mallinfo2().uordblks;
  expectSuccess(loaded.call(arguments));
  EXPECT_EQ(heldDuringCall, heldBefore);
}

TEST(Session, RefusesASecondCallAtOnce) {
  static const Loaded *running = nullptr;
  FileBuilder file([](auto...) {
    EXPECT_TRUE(messageOf(running->call())
                    .starts_with("the session is already in a call"));
    return 0;
  });
  Loaded loaded(file);
  running = &loaded;
  expectSuccess(loaded.call());
  expectSuccess(loaded.call());
}

TEST(Session, ReportsKernelsToAProfiler) {
  FileBuilder file([](CallContext *context, auto...) {
    if (context->trace)
      for (int64_t kernel : {1, -1, 0, -1, 1, -1})
        context->trace(context, kernel);
    return 0;
  });
  for (int kernel = 0; kernel < 2; ++kernel)
    file.header.kernels.push_back(std::make_unique<format::KernelT>());
  Loaded loaded(file);
  std::vector<size_t> heard;
  plait_profiler profiler = [](void *list, size_t kernel, int64_t start,
                               int64_t end) {
    EXPECT_LE(start, end);
    static_cast<std::vector<size_t> *>(list)->push_back(kernel);
  };

  for (plait_profiler each : {profiler, plait_profiler{}}) {
    expectSuccess(
        plait_session_set_profiler(loaded.session.get(), each, &heard));
    expectSuccess(loaded.call());
    EXPECT_EQ(heard, (std::vector<size_t>{1, 0, 1}));
  }
}

TEST(Session, ShowsKernelsToAnObserver) {
  static void *const buffers[] = {nullptr};
  FileBuilder file([](CallContext *context, auto...) {
    if (context->observe)
      for (int64_t kernel : {1, -1, 0, -1})
        context->observe(context, kernel, buffers);
    return 0;
  });
  Loaded loaded(file);
  using Events = std::vector<std::pair<size_t, int>>;
  Events heard;
  plait_observer observer = [](void *list, size_t kernel, int hasRun,
                               void *const *shown) {
    EXPECT_EQ(shown, buffers);
    static_cast<Events *>(list)->emplace_back(kernel, hasRun);
  };

  for (plait_observer each : {observer, plait_observer{}}) {
    expectSuccess(
        plait_session_set_observer(loaded.session.get(), each, &heard));
    expectSuccess(loaded.call());
    EXPECT_EQ(heard, (Events{{1, 0}, {1, 1}, {0, 0}, {0, 1}}));
  }
}

TEST(Session, TakesItsThreadCountFromTheEnvironment) {
  FileBuilder file;
  Loaded loaded(file);
  plait_session *session = loaded.session.get();
  setenv("PLAIT_THREADS", "5", 1);
  expectSuccess(plait_session_set_threads(session, 0));
  EXPECT_EQ(plait_session_threads(session), 5);

  setenv("PLAIT_THREADS", "5x", 1);
  EXPECT_EQ(messageOf(plait_session_set_threads(session, 0)),
            "PLAIT_THREADS is '5x'; it must be a number in 1..1024");
  unsetenv("PLAIT_THREADS");
  EXPECT_EQ(messageOf(plait_session_set_threads(session, -1)),
            "the thread count is -1; it must be in 1..1024, or 0 for the "
            "default");
  EXPECT_EQ(plait_session_threads(session), 5);
}

} // namespace
} // namespace plait::test
