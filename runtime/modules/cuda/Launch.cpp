#include "modules/cuda/Functions.h"

#include "Error.h"
#include "modules/cuda/DeviceSession.h"

namespace plait::runtime::cuda {

/// The options are the kernel's number, the blocks, the threads in each, and
/// how many `buffers` and `values` are its parameters.
static int32_t launch(format::CallContext *context, void *const *buffers,
                      const int64_t *values, const int64_t *options) {
  return statusOf(context, [&] {
    auto &call = *static_cast<ModuleContext *>(context);
    int64_t kernel = options[0], blocks = options[1], threads = options[2];
    if (blocks == 0)
      return;
    if (blocks > INT32_MAX)
      fail(PLAIT_EXECUTION_FAILED, "a kernel needs ", blocks,
           " blocks, but a GPU takes at most ", INT32_MAX);
    thread_local std::vector<const void *> parameters;
    parameters.clear();
    for (void *const &buffer : std::span(buffers, options[3]))
      parameters.push_back(static_cast<const void *>(&buffer));
    for (const int64_t &value : std::span(values, options[4]))
      parameters.push_back(&value);
    cuLaunchKernel(call.device->program->kernelsOf(*call.body).at(kernel),
                   blocks, 1, 1, threads, 1, 1, /*sharedBytes=*/0,
                   call.device->queue.stream(),
                   const_cast<void **>(parameters.data()), nullptr);
  });
}

const Module kDriverModule = {"cuda", openDriver, [](std::string_view name) {
                                return name == "launch" ? launch : nullptr;
                              }};

} // namespace plait::runtime::cuda
