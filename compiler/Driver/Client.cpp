#include "Driver/Client.h"

#include "Driver/Explain.h"
#include "Driver/Pipeline.h"
#include "Driver/Registration.h"
#include "Executor/FileWriter.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace plait {

Client::Client() {
  registerPasses();
  defineTask(kPipelineName, {buildPipeline, executor::writeExecutable, true});
  defineTask(kLayersPipelineName,
             {buildLayersPipeline, executor::writeExecutable, true});
  defineTask(kExplainName, explainTask());
}

void Client::defineTask(StringRef name, TaskDefinition definition) {
  std::scoped_lock lock(mutex);
  definitions.try_emplace(name, std::move(definition));
}

Expected<const Task &> Client::getTask(StringRef name,
                                       const TaskOptions &options) {
  std::scoped_lock lock(mutex);
  auto definition = definitions.find(name);
  if (definition == definitions.end())
    return createStringError("unknown task '" + name + "'; the tasks are: " +
                             join(definitions.keys(), ", "));

  std::string key =
      join_items(' ', name, toString(options.compile), toString(options.debug));
  if (auto cached = tasks.find(key); cached != tasks.end())
    return *cached->second;

  Expected<std::unique_ptr<Task>> task =
      Task::create(definition->second, options);
  if (!task)
    return task.takeError();
  return *(tasks[key] = std::move(*task));
}

} // namespace plait
