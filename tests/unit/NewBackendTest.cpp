// All that Plait knows of this backend is its folder and one line.

#include "Adder/Adder.h"
#include "Driver/Targets.h"
#include "plait/plait.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

using namespace plait;
using testing::ElementsAre;

TEST(NewBackendTest, RunsItsPartOfAProgram) {
  addTarget(adder::kEntry);

  Executable executable = Compiler().compile(R"(
    !v = tensor<?xf32>
    func.func @main(%x: !v) -> !v {
      %0 = stablehlo.multiply %x, %x : !v
      %1 = stablehlo.subtract %0, %x : !v
      %2 = stablehlo.multiply %1, %x : !v
      return %2 : !v
    })",
                                             {{"target", "adder"}});
  std::vector<std::string> kernels;
  const plait_executable_info &info = executable.info();
  for (const auto *kernel : std::span(info.kernels, info.kernel_count))
    kernels.emplace_back(kernel->name);
  EXPECT_THAT(kernels, testing::Contains("adder_map0"));

  Array x = Array::of<float>({4});
  std::iota(x.elements<float>().begin(), x.elements<float>().end(), 1);
  EXPECT_THAT(Session(executable).run({x.view()})[0].elements<float>(),
              ElementsAre(0, 4, 18, 48));
}
