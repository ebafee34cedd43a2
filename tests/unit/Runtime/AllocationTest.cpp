// A program of its own, since it replaces `new`.

#include "Fixtures.h"

#include <cstdlib>
#include <new>

/// How many more allocations of this thread succeed before one fails.
static thread_local int64_t allocationsLeft = -1;

void *operator new(size_t size) {
  void *memory = allocationsLeft-- == 0 ? nullptr : std::malloc(size);
  if (!memory)
    throw std::bad_alloc();
  return memory;
}
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }

namespace plait::test {
namespace {

/// Fails the step's first allocation, then its second, until it succeeds.
int failEachAllocationOf(const std::function<plait_error *()> &step) {
  for (int count = 0;; ++count) {
    allocationsLeft = count;
    plait_error *error = step();
    allocationsLeft = -1;
    if (!error)
      return count;
    messageOf(error, PLAIT_OUT_OF_MEMORY);
    if (testing::Test::HasFailure())
      return count;
  }
}

int32_t doubleIt(format::CallContext *context, void *const *buffers,
                 const int64_t *sizes, void *) {
  context->parallelFor(context, [](auto...) {}, nullptr, 100, 1);
  for (int64_t i = 0; i < sizes[0]; ++i)
    static_cast<float *>(buffers[1])[i] =
        2 * static_cast<float *>(buffers[0])[i];
  return 0;
}

TEST(Allocation, ThatFailsIsAnErrorAndLosesNothing) {
  FileBuilder builder(doubleIt);
  FileBuilder::Size n = builder.symbol("n", 1, 9, 0, 0);
  builder.addArgument("x", {n});
  builder.addResult({n});
  builder.body().scratch = n.node;
  std::string file = builder.build();

  plait_executable *executable = nullptr;
  EXPECT_GT(failEachAllocationOf([&] {
              return plait_executable_load_copy(file.data(), file.size(), "a",
                                                0, &executable);
            }),
            10);
  Owned<plait_executable> loaded(executable);
  plait_session *session = nullptr;
  failEachAllocationOf(
      [&] { return plait_session_create(executable, &session); });
  Owned<plait_session> created(session);

  Floats x({3}), y({3});
  x.values = {1, 2, 3};
  DLTensor argument = x.view(), result = y.view();
  const auto *main = plait_executable_describe(executable)->functions[0];
  failEachAllocationOf([&] {
    return plait_session_call(session, main, &argument, 1, &result, 1);
  });
  EXPECT_EQ(y.values, std::vector<float>({2, 4, 6}));

  std::filesystem::path folder = makeTestFolder(), path = folder / "a.plait";
  failEachAllocationOf(
      [&] { return plait_executable_save(executable, path.c_str()); });
  EXPECT_EQ(std::filesystem::file_size(path), file.size());
  EXPECT_EQ(std::filesystem::remove_all(folder), 2);
}

} // namespace
} // namespace plait::test
