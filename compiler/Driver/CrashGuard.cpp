#include "Driver/CrashGuard.h"

#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/SaveAndRestore.h"

#include <sys/resource.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <new>

using namespace llvm;

namespace plait {

/// An overflow cannot be recovered from. Only the pages in use cost memory.
constexpr size_t kStackBytes = 256U << 20;

// The handlers belong to the process, so all guards share them.
static std::mutex handlersMutex;
static unsigned numGuards = 0;
static thread_local CrashGuard *guardOfThread = nullptr;

static void handleFatalError(void *, const char *reason, bool) {
  if (guardOfThread)
    guardOfThread->reportBug(reason);
  else
    errs() << "LLVM ERROR: " << reason << '\n';
  // LLVM might call exit(), from which there is no recovery.
  std::abort();
}

static std::new_handler callersNewHandler = nullptr;

static void giveUpForLackOfMemory() {
  guardOfThread->reportLackOfMemory();
  std::abort();
}

static void handleFailedNew() {
  if (guardOfThread)
    giveUpForLackOfMemory();
  else if (callersNewHandler)
    callersNewHandler();
  else
    std::__throw_bad_alloc();
}

static void handleFailedMalloc(void *, const char *, bool) {
  if (guardOfThread)
    giveUpForLackOfMemory();
  std::__throw_bad_alloc();
}

CrashGuard::CrashGuard() {
  std::scoped_lock lock(handlersMutex);
  if (numGuards++ == 0) {
    CrashRecoveryContext::Enable();
    install_fatal_error_handler(handleFatalError);
    install_bad_alloc_error_handler(handleFailedMalloc);
    callersNewHandler = std::set_new_handler(handleFailedNew);
  }
}

CrashGuard::~CrashGuard() {
  join(nullptr);
  std::scoped_lock lock(handlersMutex);
  if (--numGuards == 0) {
    if (std::get_new_handler() == handleFailedNew)
      std::set_new_handler(callersNewHandler);
    remove_bad_alloc_error_handler();
    remove_fatal_error_handler();
    CrashRecoveryContext::Disable();
  }
}

/// Unlike llvm::thread, this can fail without ending the process.
bool CrashGuard::Worker::start(const pthread_attr_t *attributes) {
  auto enter = [](void *worker) -> void * {
    static_cast<Worker *>(worker)->body();
    return nullptr;
  };
  return pthread_create(&thread, attributes, enter, this) == 0;
}

void CrashGuard::run(function_ref<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  if (Worker worker = {[&] { runOnThisThread(work); }};
      worker.start(&attributes))
    pthread_join(worker.thread, nullptr);
  else
    reportLackOfMemory();
  pthread_attr_destroy(&attributes);
}

void CrashGuard::shareThreadsWith(mlir::MLIRContext &context) {
  auto isCapped = [](auto resource) {
    rlimit limit = {};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  };
  if (!isCapped(RLIMIT_AS) && !isCapped(RLIMIT_DATA))
    context.setThreadPool(*this);
}

void CrashGuard::reportBug(std::string cause) {
  std::scoped_lock lock(mutex);
  if (!bug)
    bug = std::move(cause);
}

std::optional<std::string> CrashGuard::getBug() const {
  std::scoped_lock lock(mutex);
  return bug;
}

/// A task gets a thread of its own, or else runs at once.
void CrashGuard::asyncEnqueue(unique_function<void()> task,
                              ThreadPoolTaskGroup *group) {
  auto body = [this, task = std::move(task)]() mutable {
    runOnThisThread(task);
    --running;
  };
  std::list<Worker> added;
  Worker &worker = added.emplace_back(std::move(body), group);
  // Half of them may only be waiting for tasks of their own.
  if (++running > 2 * cores || !worker.start(nullptr))
    return worker.body();
  std::scoped_lock lock(mutex);
  workers.splice(workers.end(), added);
}

/// Null stands for all groups.
void CrashGuard::join(ThreadPoolTaskGroup *group) {
  while (true) {
    std::unique_lock lock(mutex);
    auto next = find_if(workers, [&](const Worker &worker) {
      return !group || worker.group == group;
    });
    if (next == workers.end())
      return;
    std::list<Worker> taken;
    taken.splice(taken.end(), workers, next);
    lock.unlock();
    pthread_join(taken.front().thread, nullptr);
  }
}

void CrashGuard::runOnThisThread(function_ref<void()> work) {
  SaveAndRestore current(guardOfThread, this);
  CrashRecoveryContext recovery;
  errno = 0;
  if (recovery.RunSafely(work))
    return;
  // MLIR does not check every malloc, and crashes right after one fails.
  if (errno == ENOMEM)
    reportLackOfMemory();
  // The code is a shell's: 128 plus the signal.
  if (!lacksMemory())
    reportBug(strsignal(recovery.RetCode - 128));
}

} // namespace plait
