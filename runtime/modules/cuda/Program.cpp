#include "modules/cuda/Program.h"

#include "Executable.h"
#include "Tensors.h"
#include "modules/cuda/Queue.h"

namespace plait::runtime::cuda {

static DeviceMemory upload(const void *data, size_t bytes, Queue &queue) {
  DeviceMemory memory = allocateOnDevice(bytes, "weights");
  queue.copy(memory.get(), /*toDevice=*/true, data, /*fromDevice=*/false,
             bytes);
  queue.wait();
  return memory;
}

void Program::add(const Executable &executable, const format::BodyT &body,
                  Queue &queue) {
  if (uint32_t code = body.device->segment; !executable.textOf(code).empty())
    modules.push_back(
        create<cuModuleUnload>(cuModuleLoadData, executable.segments()[code]));
  std::vector<void *> &functions = kernels[&body];
  for (const std::string &name : body.device->kernels)
    cuModuleGetFunction(&functions.emplace_back(), modules.back().get(),
                        name.c_str());

  std::span bound = executable.boundArguments(body.function);
  for (const auto *numbers : {&body.device->buffers, &body.device->uploaded})
    for (uint32_t number : *numbers)
      if (const DLTensor *weight =
              number < bound.size() ? bound[number] : nullptr) {
        size_t bytes = denseBytes(*weight);
        if (DeviceMemory &copy = weights[{weight->data, bytes}]; !copy)
          copy = upload(weight->data, bytes, queue);
      }
}

void *Program::findWeight(const void *onHost, size_t bytes) const {
  auto found = weights.find({onHost, bytes});
  return found == weights.end() ? nullptr : found->second.get();
}

Program::Program(const Executable &executable, const format::VariantT &variant,
                 int device)
    : device(device) {
  Queue queue;
  for (const auto &segment : executable.header().segments)
    if (segment->access == format::Access::DeviceData)
      constants =
          upload(executable.contentsOf(*segment).data(), segment->size, queue);
  for (const auto &body : variant.bodies)
    if (body->device)
      add(executable, *body, queue);
}

std::shared_ptr<const Program> Program::load(const Executable &executable,
                                             const format::VariantT &variant,
                                             int device) {
  OnDevice current(device);
  return {new Program(executable, variant, device), DeleteOnDevice<Program>()};
}

} // namespace plait::runtime::cuda
