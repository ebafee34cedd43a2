#pragma once

#include "mlir/IR/MLIRContext.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/ThreadPool.h"

#include <pthread.h>

#include <atomic>
#include <list>
#include <mutex>
#include <optional>
#include <string>

namespace plait {

/// Turns a crash or one of LLVM's fatal errors into a value, so that a bug in
/// Plait does not end the process that called it. It also stands for a thread
/// pool that guards its tasks in the same way, for the passes that run in
/// parallel. LLVM's own pool would hang if it could not start a thread.
///
/// Work that crashes is abandoned: its memory leaks and its locks stay held.
/// The signal handlers are installed only while some guard exists.
class CrashGuard final : private llvm::ThreadPoolInterface {
public:
  CrashGuard();
  ~CrashGuard() override;

  /// Runs `work` to its end or its crash, on a stack fit for deep recursion.
  void run(llvm::function_ref<void()> work);
  /// Lets a context's passes run in parallel, unless memory is capped: work
  /// that ran out of it might hold a lock for which other threads wait.
  void shareThreadsWith(mlir::MLIRContext &context);

  /// Records a bug that was found without a crash.
  void reportBug(std::string cause);
  /// The cause of the first crash or reported bug.
  std::optional<std::string> getBug() const;

  /// Work is abandoned in the same way when an allocation fails.
  void reportLackOfMemory() { isOutOfMemory = true; }
  bool lacksMemory() const { return isOutOfMemory; }
  bool hasGivenUp() const { return lacksMemory() || getBug(); }

private:
  struct Worker {
    llvm::unique_function<void()> body;
    llvm::ThreadPoolTaskGroup *group = nullptr;
    pthread_t thread = {};

    bool start(const pthread_attr_t *attributes);
  };

  void wait() override { join(nullptr); }
  void wait(llvm::ThreadPoolTaskGroup &group) override { join(&group); }
  unsigned getMaxConcurrency() const override { return cores; }
  void asyncEnqueue(llvm::unique_function<void()> task,
                    llvm::ThreadPoolTaskGroup *group) override;
  void join(llvm::ThreadPoolTaskGroup *group);
  void runOnThisThread(llvm::function_ref<void()> work);

  mutable std::mutex mutex;
  std::optional<std::string> bug;
  std::atomic<bool> isOutOfMemory = false;
  unsigned cores = llvm::hardware_concurrency().compute_thread_count();
  std::atomic<unsigned> running = 0;
  std::list<Worker> workers;
};

} // namespace plait
