#include "Specializations.h"

#include "Executable.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <thread>

namespace plait::runtime {
namespace {

/// The sizes that are remembered, and the calls that make one hot.
constexpr size_t kSlots = 32;
constexpr uint64_t kHotCalls = 16;

struct Compilers {
  /// Held during a compile, so that there is one at a time.
  std::mutex busy;
  std::mutex mutex;
  std::map<std::string, plait_cluster_compiler, std::less<>> byProducer;
  std::atomic<bool> isExiting = false;
  const int process = getpid();
};

/// Never destroyed, since a worker may outlive `main`.
Compilers &compilers() {
  static auto *const instance = new Compilers;
  return *instance;
}

/// A compile must not run on while its library's globals are destroyed.
void finishCompiling() {
  compilers().isExiting = true;
  if (compilers().process == getpid())
    std::scoped_lock wait(compilers().busy);
}

std::shared_ptr<const Executable> compile(const plait_cluster &cluster) {
  plait_cluster_compiler compiler = nullptr;
  {
    std::scoped_lock lock(compilers().mutex);
    compiler = compilers().byProducer[cluster.producer];
  }
  std::scoped_lock busy(compilers().busy);
  if (!compiler || compilers().isExiting)
    return nullptr;
  std::unique_ptr<plait_executable> code(compiler(&cluster));
  return code && code->shared->info().chosen_variant ? code->shared : nullptr;
}

} // namespace

void registerCompiler(std::string_view producer,
                      plait_cluster_compiler compiler) {
  // The main thread's own objects end first, even before the globals that a
  // compile has only just made.
  struct Finisher {
    ~Finisher() { finishCompiling(); }
  };
  if (gettid() == getpid()) {
    static thread_local Finisher finisher;
  } else {
    std::atexit(finishCompiling);
  }
  std::scoped_lock lock(compilers().mutex);
  compilers().byProducer[std::string(producer)] = compiler;
}

Specializations::Specializations(const format::HeaderT &header,
                                 std::span<const std::byte> file)
    : process(getpid()), slots(kSlots) {
  for (const auto &cluster : header.clusters) {
    const format::SegmentT &ir = *header.segments[cluster->segment];
    clusters.push_back({cluster->producer, cluster->metadata,
                        file.subspan(ir.offset, ir.size)});
  }
  for (const auto &function : header.functions)
    for (Slot &slot : slots)
      slot.sizes.reserve(function->symbols.size());
}

Specializations::Slot *
Specializations::slotFor(size_t cluster, std::span<const int64_t> sizes) {
  Slot *oldest = nullptr;
  for (Slot &slot : slots) {
    if (slot.calls > 0 && slot.cluster == cluster &&
        std::ranges::equal(slot.sizes, sizes))
      return &slot;
    if (!slot.isDue && (!oldest || slot.lastCall < oldest->lastCall))
      oldest = &slot;
  }
  if (oldest) {
    oldest->cluster = cluster;
    oldest->sizes.assign(sizes.begin(), sizes.end());
    oldest->calls = 0;
    oldest->code = nullptr;
  }
  return oldest;
}

std::shared_ptr<const Executable>
Specializations::find(size_t cluster, std::span<const int64_t> sizes) {
  std::unique_lock lock(mutex, std::try_to_lock);
  Slot *slot = lock ? slotFor(cluster, sizes) : nullptr;
  if (!slot)
    return nullptr;
  slot->lastCall = ++clock;
  if (++slot->calls == kHotCalls && compilers().process == getpid()) {
    slot->isDue = true;
    startWorker();
  }
  return slot->code;
}

void Specializations::startWorker() {
  if (hasWorker)
    return;
  try {
    std::thread([self = shared_from_this()] { self->work(); }).detach();
    hasWorker = true;
  } catch (const std::system_error &) {
    isClosed = true;
  }
}

void Specializations::work() {
  // Calls come first. The compiler's own threads inherit this.
  constexpr int kLowestPriority = 19;
  setpriority(PRIO_PROCESS, gettid(), kLowestPriority);
  std::unique_lock lock(mutex);
  while (!isClosed) {
    auto slot = std::ranges::find_if(slots, &Slot::isDue);
    if (slot == slots.end())
      break;
    const Cluster &cluster = clusters[slot->cluster];
    // The file may be gone before the compile has its turn.
    std::vector<std::byte> ir(cluster.ir.begin(), cluster.ir.end());
    lock.unlock();
    std::shared_ptr<const Executable> code =
        compile({cluster.producer.c_str(), cluster.metadata.c_str(), ir.data(),
                 ir.size(), slot->sizes.data(), slot->sizes.size()});
    lock.lock();
    slot->code = std::move(code);
    slot->isDue = false;
  }
  hasWorker = false;
  idle.notify_all();
}

size_t Specializations::await() {
  if (process != getpid())
    return 0;
  std::unique_lock lock(mutex);
  idle.wait(lock, [&] { return !hasWorker; });
  return std::ranges::count_if(
      slots, [](const Slot &slot) { return slot.code != nullptr; });
}

void Specializations::close() {
  if (process != getpid())
    return;
  std::scoped_lock lock(mutex);
  isClosed = true;
}

} // namespace plait::runtime
