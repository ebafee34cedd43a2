// PJRT's functions that compile programs, describe them and run them.

#include "Assignment.h"
#include "Client.h"
#include "Event.h"
#include "Program.h"

#include <algorithm>

struct PJRT_Executable {
  std::shared_ptr<plait::pjrt::Program> program;
};

struct PJRT_LoadedExecutable {
  std::shared_ptr<plait::pjrt::Program> program;
};

namespace plait::pjrt {

static Task taskOf(const PJRT_Client &client, const char *level) {
  Options options = {{"opt-level", level}};
  for (const auto &[name, value] : client.options)
    options.set(name, value);
  return client.compiler.task(options);
}

/// JAX compiles each eager op, and most of those run only a few times on little
/// data. Only the compiled program shows whether a short one is such an op.
static Executable compile(const PJRT_Client &client, std::string_view program) {
  constexpr size_t kShortProgram = 4096, kFewKernels = 2;
  constexpr int64_t kLittleData = 1 << 16;
  auto at = [&](const char *level) {
    return taskOf(client, level).compile(program, "<jax>").load("the program");
  };
  if (program.size() <= kShortProgram) {
    Executable quick = at("1");
    const plait_function_info &function = quick.function();
    if (quick.info().kernel_count <= kFewKernels &&
        argumentBytes(function) + resultBytes(function) <= kLittleData)
      return quick;
  }
  return at("2");
}

static void describeMemory(PJRT_Executable_GetCompiledMemoryStats_Args &args) {
  const Program &program = *args.executable->program;
  const plait_function_info &function = program.function;
  args.generated_code_size_in_bytes = program.executable.info().file_bytes;
  args.argument_size_in_bytes = argumentBytes(function);
  args.output_size_in_bytes = resultBytes(function);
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
