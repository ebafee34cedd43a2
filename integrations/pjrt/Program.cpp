#include "Program.h"

#include <algorithm>

namespace plait::pjrt {

using Tensors = std::span<const plait_tensor_info *const>;

static std::span<const int64_t> shapeOf(const plait_tensor_info *tensor) {
  return {tensor->shape, static_cast<size_t>(tensor->rank)};
}

static Tensors resultsOf(const plait_function_info &function) {
  return {function.results, function.result_count};
}

static int64_t bytesOf(Tensors tensors) {
  int64_t bytes = 0;
  for (const plait_tensor_info *tensor : tensors) {
    DLTensor blank = view(nullptr, tensor->dtype, shapeOf(tensor));
    bytes += plait_tensor_bytes(&blank);
  }
  return bytes;
}

int64_t argumentBytes(const plait_function_info &function) {
  return bytesOf({function.arguments, function.argument_count});
}

int64_t resultBytes(const plait_function_info &function) {
  return bytesOf(resultsOf(function));
}

/// All that one call needs, kept for the next.
struct Program::Caller {
  Caller(const Executable &executable, const PJRT_Device &device)
      : session(executable) {
    if (device.gpu)
      session.setStream(device.id());
  }

  Session session;
  std::vector<DLTensor> arguments, results;
  std::vector<std::shared_ptr<void>> held;
  std::vector<std::unique_ptr<PJRT_Buffer>> outputs;
};

Program::Program(Executable compiled, std::string key, PJRT_Device &device,
                 const plait_call_limits &limits)
    : executable(std::move(compiled)), function(executable.function()),
      key(std::move(key)), device(device), limits(limits) {
  if (function.decides_shapes)
    throw Error(PLAIT_UNSUPPORTED,
                "a result's size depends on data, but JAX needs it before "
                "the call; use plait.compile");
  // This refuses what cannot run here.
  idle.push_back(std::make_unique<Caller>(executable, device));
  for (const plait_tensor_info *result : resultsOf(function)) {
    resultTypes.push_back(typeOf(result->dtype));
    resultRanks.push_back(result->rank);
    std::ranges::copy(shapeOf(result), std::back_inserter(resultSizes));
  }
  size_t most = std::max(function.argument_count, function.result_count);
  memoryKinds.resize(most, kMemoryKind.data());
  memoryKindSizes.resize(most, kMemoryKind.size());
}

Program::~Program() = default;

std::unique_ptr<Program::Caller> Program::takeCaller() {
  std::scoped_lock lock(mutex);
  if (idle.empty())
    return std::make_unique<Caller>(executable, device);
  std::unique_ptr<Caller> caller = std::move(idle.back());
  idle.pop_back();
  return caller;
}

int64_t Program::idleBytes() const {
  // For a stream, pinned memory and graphs.
  constexpr int64_t kOnAGPU = 1 << 22;
  return function.max_scratch_bytes +
         (device.gpu ? function.max_device_scratch_bytes + kOnAGPU : 0);
}

/// JAX keeps thousands of programs, so only the latest keep a large arena.
void Program::limitIdleScratch() {
  constexpr int64_t kSmallArena = 1 << 18, kMostIdleBytes = 1 << 28;
  if (idleBytes() <= kSmallArena)
    return;
  static std::mutex guard;
  static auto &latestFirst = *new std::vector<std::weak_ptr<Program>>;
  std::scoped_lock lock(guard);
  int64_t held = 0;
  std::erase_if(latestFirst, [&](const std::weak_ptr<Program> &entry) {
    std::shared_ptr<Program> other = entry.lock();
    if (!other || other.get() == this)
      return true;
    held += other->idleBytes();
    if (held <= kMostIdleBytes)
      return false;
    std::scoped_lock otherLock(other->mutex);
    other->idle.clear();
    return true;
  });
  latestFirst.insert(latestFirst.begin(), weak_from_this());
}

void Program::run(std::span<PJRT_Buffer *const> inputs, PJRT_Buffer **outputs,
                  std::span<const int64_t> keptInputs) {
  limitIdleScratch();
  // After a failure it is dropped, with all that it holds.
  std::unique_ptr<Caller> caller = takeCaller();
  for (PJRT_Buffer *input : inputs)
    caller->arguments.push_back(
        input->view(caller->held.emplace_back(input->hold()).get()));
  for (const plait_tensor_info *result : resultsOf(function)) {
    PJRT_Buffer &output = *caller->outputs.emplace_back(
        std::make_unique<PJRT_Buffer>(device, result->dtype, shapeOf(result)));
    caller->results.push_back(output.view(output.memory.get()));
  }
  try {
    caller->session.call(caller->arguments, caller->results, limits);
  } catch (const Error &error) {
    if (error.status() != PLAIT_CANCELLED)
      throw;
    // Python raises KeyboardInterrupt once the call returns. An error of ours
    // would get ahead of it.
    for (std::unique_ptr<PJRT_Buffer> &output : caller->outputs)
      output->markDeleted();
  }

  for (int64_t index = 0; index < std::ssize(inputs); ++index)
    if (function.arguments[index]->is_donated &&
        std::ranges::count(keptInputs, index) == 0)
      inputs[index]->markDeleted();
  for (std::unique_ptr<PJRT_Buffer> &output : caller->outputs)
    *outputs++ = output.release();
  caller->arguments.clear();
  caller->results.clear();
  caller->held.clear();
  caller->outputs.clear();
  std::scoped_lock lock(mutex);
  idle.push_back(std::move(caller));
}

} // namespace plait::pjrt
