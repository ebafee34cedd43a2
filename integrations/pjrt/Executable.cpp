// Compiling and running. A call runs on the caller's thread, to its end.

#include "Buffer.h"
#include "Client.h"
#include "Event.h"

#include <algorithm>

using namespace plait;

namespace {

using Tensors = std::span<const plait_tensor_info *const>;

std::span<const int64_t> shapeOf(const plait_tensor_info *tensor) {
  return {tensor->shape, static_cast<size_t>(tensor->rank)};
}

int64_t bytesOf(Tensors tensors) {
  int64_t bytes = 0;
  for (const plait_tensor_info *tensor : tensors) {
    DLTensor blank = view(nullptr, tensor->dtype, shapeOf(tensor));
    bytes += plait_tensor_bytes(&blank);
  }
  return bytes;
}

Tensors argumentsOf(const plait_function_info &function) {
  return {function.arguments, function.argument_count};
}

Tensors resultsOf(const plait_function_info &function) {
  return {function.results, function.result_count};
}

/// All that one call needs, kept for the next.
struct Caller {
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

class Program : public std::enable_shared_from_this<Program> {
public:
  Program(Executable compiled, std::string key, PJRT_Device &device,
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
      resultTypes.push_back(pjrt::typeOf(result->dtype));
      resultRanks.push_back(result->rank);
      std::ranges::copy(shapeOf(result), std::back_inserter(resultSizes));
    }
    size_t most = std::max(function.argument_count, function.result_count);
    memoryKinds.resize(most, pjrt::kMemoryKind.data());
    memoryKindSizes.resize(most, pjrt::kMemoryKind.size());
  }

  void run(std::span<PJRT_Buffer *const> inputs, PJRT_Buffer **outputs,
           std::span<const int64_t> keptInputs);

  const Executable executable;
  const plait_function_info &function;
  const std::string key;
  PJRT_Device &device;
  // As PJRT asks for them.
  std::vector<PJRT_Buffer_Type> resultTypes;
  std::vector<int64_t> resultSizes;
  std::vector<size_t> resultRanks, memoryKindSizes;
  std::vector<const char *> memoryKinds;

private:
  std::unique_ptr<Caller> takeCaller();
  int64_t idleBytes() const;
  void limitIdleScratch();

  const plait_call_limits limits;
  std::mutex mutex;
  std::vector<std::unique_ptr<Caller>> idle;
};

std::unique_ptr<Caller> Program::takeCaller() {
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

Task taskOf(const PJRT_Client &client, const char *level) {
  Options options = {{"opt-level", level}};
  for (const auto &[name, value] : client.options)
    options.set(name, value);
  return client.compiler.task(options);
}

/// JAX compiles each eager op, and most of those run only a few times on little
/// data. Only the compiled program shows whether a short one is such an op.
Executable compile(const PJRT_Client &client, std::string_view program) {
  constexpr size_t kShortProgram = 4096, kFewKernels = 2;
  constexpr int64_t kLittleData = 1 << 16;
  auto at = [&](const char *level) {
    return taskOf(client, level).compile(program, "<jax>").load("the program");
  };
  if (program.size() <= kShortProgram) {
    Executable quick = at("1");
    const plait_function_info &function = quick.function();
    if (quick.info().kernel_count <= kFewKernels &&
        bytesOf(argumentsOf(function)) + bytesOf(resultsOf(function)) <=
            kLittleData)
      return quick;
  }
  return at("2");
}

} // namespace

struct PJRT_Executable {
  std::shared_ptr<Program> program;
};

struct PJRT_LoadedExecutable {
  std::shared_ptr<Program> program;
};

namespace plait::pjrt {

static void describeMemory(PJRT_Executable_GetCompiledMemoryStats_Args &args) {
  const Program &program = *args.executable->program;
  const plait_function_info &function = program.function;
  args.generated_code_size_in_bytes = program.executable.info().file_bytes;
  args.argument_size_in_bytes = bytesOf(argumentsOf(function));
  args.output_size_in_bytes = bytesOf(resultsOf(function));
  args.temp_size_in_bytes =
      function.max_scratch_bytes + function.max_device_scratch_bytes;
  args.alias_size_in_bytes = args.host_generated_code_size_in_bytes =
      args.host_argument_size_in_bytes = args.host_output_size_in_bytes =
          args.host_alias_size_in_bytes = args.host_temp_size_in_bytes = 0;
  args.peak_memory_in_bytes = args.argument_size_in_bytes +
                              args.output_size_in_bytes +
                              args.temp_size_in_bytes;
  // Older releases of JAX know no further field.
  size_t known = offsetof(PJRT_Executable_GetCompiledMemoryStats_Args,
                          total_size_in_bytes);
  std::fill(reinterpret_cast<char *>(&args) + known,
            reinterpret_cast<char *>(&args) + std::max(known, args.struct_size),
            0);
}

static void defineDescriptions(PJRT_Api &api) {
  define(api.PJRT_Executable_Destroy,
         [](auto &args) { delete args.executable; });
  define(api.PJRT_Executable_Name, [](auto &args) {
    give(args.executable->program->function.name, args.executable_name,
         args.executable_name_size);
  });
  define(api.PJRT_Executable_Fingerprint, [](auto &args) {
    give(args.executable->program->key, args.executable_fingerprint,
         args.executable_fingerprint_size);
  });
  define(api.PJRT_Executable_NumReplicas,
         [](auto &args) { args.num_replicas = 1; });
  define(api.PJRT_Executable_NumPartitions,
         [](auto &args) { args.num_partitions = 1; });
  define(api.PJRT_Executable_NumOutputs, [](auto &args) {
    args.num_outputs = args.executable->program->function.result_count;
  });
  define(api.PJRT_Executable_OutputElementTypes, [](auto &args) {
    args.output_types = args.executable->program->resultTypes.data();
    args.num_output_types = args.executable->program->resultTypes.size();
  });
  define(api.PJRT_Executable_OutputDimensions, [](auto &args) {
    const Program &program = *args.executable->program;
    args.num_outputs = program.function.result_count;
    args.dims = program.resultSizes.data();
    args.dim_sizes = program.resultRanks.data();
  });
  define(api.PJRT_Executable_OutputMemoryKinds, [](auto &args) {
    const Program &program = *args.executable->program;
    args.num_outputs = program.function.result_count;
    args.memory_kinds = program.memoryKinds.data();
    args.memory_kind_sizes = program.memoryKindSizes.data();
  });
  define(api.PJRT_Executable_ParameterMemoryKinds, [](auto &args) {
    const Program &program = *args.executable->program;
    args.num_parameters = program.function.argument_count;
    args.memory_kinds = program.memoryKinds.data();
    args.memory_kind_sizes = program.memoryKindSizes.data();
  });
  define(api.PJRT_Executable_SizeOfGeneratedCodeInBytes, [](auto &args) {
    args.size_in_bytes = args.executable->program->executable.info().file_bytes;
  });
  define(api.PJRT_Executable_GetCompiledMemoryStats,
         [](auto &args) { describeMemory(args); });
}

void defineExecutables(PJRT_Api &api) {
  define(api.PJRT_Client_Compile, [](auto &args) {
    PJRT_Client &client = *args.client;
    std::string_view code(args.program->code, args.program->code_size);
    PJRT_Device &device = client.findDevice(
        assignedDevice({args.compile_options, args.compile_options_size}));
    std::string key = client.cache.keyOf(code, taskOf(client, "2").options());
    Executable executable =
        client.cache.findOrAdd(key, [&] { return compile(client, code); });
    args.executable = new PJRT_LoadedExecutable{std::make_shared<Program>(
        std::move(executable), key, device, client.limits)};
  });
  define(api.PJRT_LoadedExecutable_Execute, [](auto &args) {
    const PJRT_ExecuteOptions &options = *args.options;
    args.executable->program->run({args.argument_lists[0], args.num_args},
                                  args.output_lists[0],
                                  {options.non_donatable_input_indices,
                                   options.num_non_donatable_input_indices});
    if (args.device_complete_events)
      args.device_complete_events[0] = readyEvent();
  });
  define(api.PJRT_LoadedExecutable_Destroy,
         [](auto &args) { delete args.executable; });
  define(api.PJRT_LoadedExecutable_GetExecutable, [](auto &args) {
    args.executable = new PJRT_Executable{args.loaded_executable->program};
  });
  define(api.PJRT_LoadedExecutable_AddressableDevices, [](auto &args) {
    giveOne(args.executable->program->device.self, args.addressable_devices,
            args.num_addressable_devices);
  });
  define(api.PJRT_LoadedExecutable_AddressableDeviceLogicalIds, [](auto &args) {
    static PJRT_LogicalDeviceIds first = {0, 0};
    args.addressable_device_logical_ids = &first;
    args.num_addressable_device_logical_ids = 1;
  });
  define(api.PJRT_LoadedExecutable_GetDeviceAssignment, [](auto &args) {
    give(args.executable->program->device.assignment, args.serialized_bytes,
         args.serialized_bytes_size);
    args.serialized_device_assignment = nullptr;
    args.serialized_device_assignment_deleter =
        [](PJRT_DeviceAssignmentSerialized *) {};
  });
  defineDescriptions(api);
}

} // namespace plait::pjrt
