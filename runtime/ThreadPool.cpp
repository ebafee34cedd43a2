#include "ThreadPool.h"

#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <memory>

namespace plait::runtime {
namespace {

constexpr int64_t kMaxUnits = UINT16_MAX;
/// A claim takes this fraction of what is left of a share: few claims, and yet
/// small last pieces that even out the finish.
constexpr int kClaimDivisor = 4;
/// Leaves room for the host program's thread-local storage.
constexpr size_t kWorkerStackBytes = 8 * format::kStackBytes;

std::atomic<ThreadPool *> sharedPool = nullptr;

/// A child has none of the workers, and may have caught the pool in mid-loop.
[[maybe_unused]] const int forkHandler =
    pthread_atfork(nullptr, nullptr, [] { sharedPool.store(nullptr); });

bool startThread(void *(*body)(void *), void *argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kWorkerStackBytes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

  // Signals sent to the process are for the host program's own threads.
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (int own : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGPROF})
    sigdelset(&blocked, own);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  pthread_t thread = {};
  bool started = pthread_create(&thread, &attributes, body, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  return started;
}

} // namespace

ThreadPool *ThreadPool::shared() noexcept {
  ThreadPool *pool = sharedPool.load(std::memory_order_acquire);
  if (pool)
    return pool;
  try {
    std::unique_ptr<ThreadPool> fresh(new ThreadPool(usableCores()));
    return sharedPool.compare_exchange_strong(pool, fresh.get())
               ? fresh.release()
               : pool;
  } catch (const std::bad_alloc &) {
    return nullptr;
  }
}

void ThreadPool::Tasks::runUnits(int64_t begin, int64_t end) const {
  FloatingPointMode::set(subnormals);
  run(closure, begin * perUnit + std::min(begin, longUnits),
      end * perUnit + std::min(end, longUnits));
}

/// Returns how many of the participants exist.
int ThreadPool::startWorkers(int participants) {
  auto body = [](void *argument) -> void * {
    auto *member = static_cast<Participant *>(argument);
    member->pool->serve(
        static_cast<int>(member - member->pool->members.data()));
  };
  for (; started < participants; ++started) {
    members[started].pool = this;
    if (!startThread(body, &members[started]))
      return started;
  }
  return participants;
}

void ThreadPool::serve(int self) {
  pthread_setname_np(pthread_self(), "plait-worker");
  Share &own = shares[self];
  uint32_t loop = 0;
  while (true) {
    uint32_t finished = loop;
    members[self].waiter.waitUntil([&] {
      loop = own.left.load().loop;
      return loop != finished;
    });
    int participants = own.participants.load(std::memory_order_relaxed);
    wakeHelpers(self, participants);
    participate(self, participants, loop);
  }
}

/// Waking a parked thread takes microseconds, so it spreads as a binary tree.
void ThreadPool::wakeHelpers(int self, int participants) {
  for (int helper : {2 * self + 1, 2 * self + 2})
    if (helper < participants)
      members[helper].waiter.wake();
}

/// Runs pieces of a share until none is left. Returns how many units it ran.
int ThreadPool::drain(Share &share, uint32_t loop, Side side) {
  int done = 0;
  Units left = share.left.load(std::memory_order_acquire);
  while (left.loop == loop && left.begin != left.end) {
    int available = left.end - left.begin;
    int grain = share.grainUnits.load(std::memory_order_relaxed);
    int taken = std::max(grain, available / kClaimDivisor);
    if (available - taken < grain)
      taken = available;

    Units rest = left;
    if (side == Side::Front)
      rest.begin += taken;
    else
      rest.end -= taken;
    if (!share.left.compare_exchange_weak(left, rest,
                                          std::memory_order_acquire))
      continue;
    int begin = side == Side::Front ? left.begin : rest.end;
    share.tasks.runUnits(begin, begin + taken);
    done += taken;
    left = share.left.load(std::memory_order_acquire);
  }
  return done;
}

void ThreadPool::participate(int self, int participants, uint32_t loop) {
  int owner = self;
  for (int step = 0; step < participants; ++step) {
    int done = drain(shares[owner], loop, step == 0 ? Side::Front : Side::Back);
    if (done != 0 && unfinishedUnits.fetch_sub(done) == done)
      members[0].waiter.wake();
    if (unfinishedUnits.load(std::memory_order_relaxed) == 0)
      return;
    owner = owner + 1 < participants ? owner + 1 : 0;
  }
}

void ThreadPool::parallelFor(int threads, format::TaskFunction run,
                             void *closure, int64_t count, int64_t grain,
                             Subnormals subnormals) noexcept {
  int units = static_cast<int>(std::min(count, kMaxUnits));
  Tasks tasks = {run, closure, count / units, count % units, subnormals};
  int grainUnits =
      static_cast<int>(std::min((grain - 1) / tasks.perUnit + 1, kMaxUnits));
  int otherCallers = callers.load(std::memory_order_relaxed) - 1;
  int freeCores = std::max(cores, threads) - otherCallers;
  int participants = std::min({threads, freeCores, units / grainUnits});
  if (participants < 2 || busy.exchange(true, std::memory_order_acquire)) {
    run(closure, 0, count);
    return;
  }

  participants = startWorkers(participants);
  uint32_t loop = ++lastLoop;
  unfinishedUnits.store(units, std::memory_order_relaxed);
  // Last to first, so that a worker's helpers have their shares when it wakes
  // them.
  for (int owner = participants - 1; owner >= 0; --owner) {
    Share &share = shares[owner];
    share.tasks = tasks;
    share.grainUnits.store(grainUnits, std::memory_order_relaxed);
    share.participants.store(participants, std::memory_order_relaxed);
    share.left.store(
        {loop, static_cast<uint16_t>(units * owner / participants),
         static_cast<uint16_t>(units * (owner + 1) / participants)},
        std::memory_order_release);
  }
  std::atomic_thread_fence(std::memory_order_seq_cst);
  wakeHelpers(0, participants);

  participate(0, participants, loop);
  members[0].waiter.waitUntil([&] { return unfinishedUnits.load() == 0; });
  busy.store(false, std::memory_order_release);
}

} // namespace plait::runtime
