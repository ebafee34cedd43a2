#include "Driver/CrashGuard.h"

#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/SaveAndRestore.h"

#include <pthread.h>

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
  pool.wait();
  std::scoped_lock lock(handlersMutex);
  if (--numGuards == 0) {
    if (std::get_new_handler() == handleFailedNew)
      std::set_new_handler(callersNewHandler);
    remove_bad_alloc_error_handler();
    remove_fatal_error_handler();
    CrashRecoveryContext::Disable();
  }
}

void CrashGuard::run(function_ref<void()> work) {
  // Unlike llvm::thread, this can fail without ending the process.
  std::function<void()> body = [&] { runOnThisThread(work); };
  auto start = [](void *function) -> void * {
    (*static_cast<std::function<void()> *>(function))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  if (pthread_t thread = {};
      pthread_create(&thread, &attributes, start, &body) == 0)
    pthread_join(thread, nullptr);
  else
    reportLackOfMemory();
  pthread_attr_destroy(&attributes);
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

void CrashGuard::asyncEnqueue(unique_function<void()> task,
                              ThreadPoolTaskGroup *group) {
  auto guarded = [this, task = std::move(task)]() mutable {
    runOnThisThread(task);
  };
  if (group)
    pool.async(*group, std::move(guarded));
  else
    pool.async(std::move(guarded));
}

void CrashGuard::runOnThisThread(function_ref<void()> work) {
  SaveAndRestore current(guardOfThread, this);
  CrashRecoveryContext recovery;
  // The code is a shell's: 128 plus the signal.
  if (!recovery.RunSafely(work))
    if (!lacksMemory())
      reportBug(strsignal(recovery.RetCode - 128));
}

} // namespace plait
