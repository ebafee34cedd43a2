#pragma once

#include "Driver/Task.h"
#include "llvm/ADT/StringMap.h"

#include <mutex>

namespace plait {

/// Hands out compilation tasks by name, and caches them by their options. Any
/// number of threads may share a client.
class Client {
public:
  /// Starts with the tasks "stablehlo-to-executable", "tensorrt-to-executable"
  /// and "explain".
  Client();

  void defineTask(llvm::StringRef name, TaskDefinition definition);

  /// Equal options give the same task, which lives as long as the client.
  llvm::Expected<const Task &> getTask(llvm::StringRef name,
                                       const TaskOptions &options);

private:
  std::mutex mutex;
  llvm::StringMap<TaskDefinition> definitions;
  llvm::StringMap<std::unique_ptr<Task>> tasks;
};

} // namespace plait
