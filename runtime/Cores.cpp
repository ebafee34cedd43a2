#include "Cores.h"

#include "Error.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <fstream>

namespace plait::runtime {
namespace {

namespace fs = std::filesystem;

std::optional<int> coresOfGroup(const fs::path &group, bool version2) {
  // "No limit" is "max" in version 2, which reads as 0, and -1 in version 1.
  int64_t quota = 0;
  int64_t period = 0;
  if (version2) {
    std::ifstream(group / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0)
    return std::nullopt;
  return std::min<int64_t>((quota - 1) / period + 1, kMaxThreads);
}

} // namespace

std::optional<int> controlGroupCores(const fs::path &root) {
  std::optional<int> tightest;
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(memberships, id, ':') &&
         std::getline(memberships, controllers, ':') &&
         std::getline(memberships, path)) {
    bool version2 = controllers.empty();
    if (!version2 &&
        concat(",", controllers, ",").find(",cpu,") == std::string::npos)
      continue;
    // Every ancestor's quota applies. A container may see only its own group,
    // mounted as the top one.
    fs::path mount = root / "sys/fs/cgroup" / (version2 ? "" : "cpu");
    for (fs::path group = fs::path(path).relative_path();;
         group = group.parent_path()) {
      if (std::optional<int> cores = coresOfGroup(mount / group, version2))
        tightest = std::min(*cores, tightest.value_or(kMaxThreads));
      if (group.empty())
        break;
    }
  }
  return tightest;
}

CoreSet allowedCores() {
  std::array<cpu_set_t, CoreSet().size() / CPU_SETSIZE> set = {};
  if (sched_getaffinity(0, sizeof(set), set.data()) != 0)
    return 1;
  return std::bit_cast<CoreSet>(set);
}

int shareOfCores(const CoreSet &own, std::span<const CoreSet> all,
                 std::optional<int> quota) {
  // Three thirds must make a whole.
  double share = 1e-6;
  for (size_t core = 0; core < own.size(); ++core)
    if (own[core])
      share += 1.0 / static_cast<double>(std::ranges::count_if(
                         all, [&](const CoreSet &set) { return set[core]; }));
  int most = quota ? *quota / static_cast<int>(all.size()) : kMaxThreads;
  return std::max(1, std::min(static_cast<int>(share), most));
}

int usableCores() {
  return std::min(static_cast<int>(allowedCores().count()),
                  controlGroupCores("/").value_or(kMaxThreads));
}

int defaultThreads(std::optional<int> share) {
  const char *setting = std::getenv("PLAIT_THREADS");
  if (!setting || *setting == '\0')
    return share ? *share : usableCores();
  std::istringstream text(setting);
  int threads = 0;
  char trailing = 0;
  if (!(text >> threads) || text >> trailing || threads < 1 ||
      threads > kMaxThreads)
    refuse("PLAIT_THREADS is '", setting, "'; it must be a number in 1..",
           kMaxThreads);
  return threads;
}

} // namespace plait::runtime
