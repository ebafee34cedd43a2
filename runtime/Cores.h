// How many threads are worth running.

#pragma once

#include <bitset>
#include <filesystem>
#include <optional>
#include <span>

namespace plait::runtime {

inline constexpr int kMaxThreads = 1024;

/// The tightest processor quota of this process's control groups, of version 1
/// or 2, in cores and rounded up. `root` holds the folders proc and sys.
std::optional<int> controlGroupCores(const std::filesystem::path &root);

/// Linux has no more processors than this.
using CoreSet = std::bitset<8192>;
/// By this process's affinity.
CoreSet allowedCores();
/// What is due to one of `all` the processes on a machine, if each core is
/// divided among those that may use it, and the quota among them all.
int shareOfCores(const CoreSet &own, std::span<const CoreSet> all,
                 std::optional<int> quota);

/// The cores that affinity and quotas let this process use.
int usableCores();

/// PLAIT_THREADS if that is set, and otherwise this rank's share of the cores,
/// or all that are usable.
int defaultThreads(std::optional<int> share = std::nullopt);

} // namespace plait::runtime
