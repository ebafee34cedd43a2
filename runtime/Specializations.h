// Code for the sizes that are called often, which is compiled in the
// background.

#pragma once

#include "format/File.h"
#include "plait/runtime.h"

#include <condition_variable>
#include <mutex>
#include <span>
#include <vector>

namespace plait::runtime {

class Executable;

void registerCompiler(std::string_view producer,
                      plait_cluster_compiler compiler);

/// Any threads may share it. Its worker keeps it alive.
class Specializations : public std::enable_shared_from_this<Specializations> {
public:
  /// It reads `file` until it is closed.
  Specializations(const format::HeaderT &header,
                  std::span<const std::byte> file);

  /// Counts a call. Returns null until the code is ready, and never waits.
  std::shared_ptr<const Executable> find(size_t cluster,
                                         std::span<const int64_t> sizes);
  /// Waits for the compiles that are due, and counts the sizes that have code.
  size_t await();
  /// Starts no further compile.
  void close();

private:
  struct Cluster {
    std::string producer, metadata;
    std::span<const std::byte> ir;
  };
  struct Slot {
    size_t cluster = 0;
    std::vector<int64_t> sizes;
    uint64_t calls = 0, lastCall = 0;
    /// Such a slot is never given to other sizes.
    bool isDue = false;
    std::shared_ptr<const Executable> code;
  };

  Slot *slotFor(size_t cluster, std::span<const int64_t> sizes);
  void startWorker();
  void work();

  std::vector<Cluster> clusters;
  /// A child of `fork` has no worker, and may find the mutex locked for good.
  int process;
  std::mutex mutex;
  std::condition_variable idle;
  std::vector<Slot> slots;
  uint64_t clock = 0;
  bool hasWorker = false, isClosed = false;
};

} // namespace plait::runtime
