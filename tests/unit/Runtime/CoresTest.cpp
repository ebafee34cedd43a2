#include "Cores.h"
#include "Fixtures.h"

#include <sched.h>

#include <fstream>
#include <map>
#include <thread>

namespace plait::test {
namespace {

std::optional<int> coresWith(const std::map<std::string, std::string> &files) {
  std::filesystem::path root = makeTestFolder();
  for (const auto &[name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  std::optional<int> cores = runtime::controlGroupCores(root);
  std::filesystem::remove_all(root);
  return cores;
}

TEST(Cores, AreSharedAmongTheRanksThatMayUseThem) {
  using Sets = std::vector<runtime::CoreSet>;
  EXPECT_EQ(runtime::shareOfCores(0x3f, Sets(3, 0x3f), std::nullopt), 2);
  EXPECT_EQ(runtime::shareOfCores(0x3f, Sets(3, 0x3f), 4), 1);
  EXPECT_EQ(runtime::shareOfCores(0x0f, Sets{0x0f, 0xf0}, std::nullopt), 4);
  EXPECT_EQ(runtime::shareOfCores(0x0f, Sets{0x0f, 0x0f, 0xf0}, 64), 2);
  EXPECT_EQ(runtime::shareOfCores(0x01, Sets(4, 0x01), std::nullopt), 1);
}

TEST(Cores, FollowTheTightestAncestorInVersion2) {
  EXPECT_EQ(coresWith({{"proc/self/cgroup", "0::/a/b/c\n"},
                       {"sys/fs/cgroup/a/cpu.max", "250000 100000\n"},
                       {"sys/fs/cgroup/a/b/cpu.max", "max 100000\n"},
                       {"sys/fs/cgroup/a/b/c/cpu.max", "800000 100000\n"}}),
            3);
}

TEST(Cores, FollowAContainersOwnGroupInVersion1) {
  std::map<std::string, std::string> files = {
      {"proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/docker/abc\n"},
      {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n"},
      {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}};
  EXPECT_EQ(coresWith(files), 1);
  files["sys/fs/cgroup/cpu/cpu.cfs_quota_us"] = "-1\n";
  EXPECT_EQ(coresWith(files), std::nullopt);
}

TEST(Cores, FollowAffinity) {
  std::jthread pinned([] {
    cpu_set_t one = {};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    EXPECT_EQ(runtime::usableCores(), 1);
  });
}

} // namespace
} // namespace plait::test
