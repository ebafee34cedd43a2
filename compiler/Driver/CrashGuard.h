#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/ThreadPool.h"

#include <atomic>
#include <mutex>
#include <optional>
#include <string>

namespace plait {

/// Turns a crash or one of LLVM's fatal errors into a value, so that a bug in
/// Plait does not end the process that called it. It is also a thread pool that
/// guards its tasks in the same way, for the passes that run in parallel.
///
/// Work that crashes is abandoned: its memory leaks and its locks stay held.
/// The signal handlers are installed only while some guard exists.
class CrashGuard final : public llvm::ThreadPoolInterface {
public:
  CrashGuard();
  ~CrashGuard() override;

  /// Runs `work` to its end or its crash, on a stack fit for deep recursion.
  void run(llvm::function_ref<void()> work);

  /// Records a bug that was found without a crash.
  void reportBug(std::string cause);
  /// The cause of the first crash or reported bug.
  std::optional<std::string> getBug() const;

  /// Work is abandoned in the same way when an allocation fails.
  void reportLackOfMemory() { isOutOfMemory = true; }
  bool lacksMemory() const { return isOutOfMemory; }
  bool hasGivenUp() const { return lacksMemory() || getBug(); }

  void wait() override { pool.wait(); }
  void wait(llvm::ThreadPoolTaskGroup &group) override { pool.wait(group); }
  unsigned getMaxConcurrency() const override {
    return pool.getMaxConcurrency();
  }

private:
  void asyncEnqueue(llvm::unique_function<void()> task,
                    llvm::ThreadPoolTaskGroup *group) override;
  void runOnThisThread(llvm::function_ref<void()> work);

  mutable std::mutex mutex;
  std::optional<std::string> bug;
  std::atomic<bool> isOutOfMemory = false;
  llvm::DefaultThreadPool pool;
};

} // namespace plait
