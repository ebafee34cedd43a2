#include "modules/tensorrt/Networks.h"

#include "Executable.h"
#include "Tensors.h"
#include "format/Devices.h"
#include "format/Onnx.h"
#include "modules/cuda/DeviceSession.h"

namespace plait::runtime::tensorrt {

/// Shares an object that may need its GPU to be current when it is destroyed.
template <typename T>
static std::shared_ptr<T> shareOn(int device, T *object, void (*destroy)(T *)) {
  return {object, [=](T *dying) noexcept {
            try {
              std::optional<cuda::OnDevice> current;
              if (device != kNoDevice)
                current.emplace(device);
              std::shared_lock waits(cuda::recordings);
              destroy(dying);
            } catch (...) { // NOLINT(bugprone-empty-catch): no driver is left.
            }
          }};
}

Engines::Engines(const Executable &executable, const format::VariantT &variant)
    : executable(executable) {
  for (const auto &body : variant.bodies)
    for (uint32_t number : body->networks)
      for (format::ElementType type :
           executable.header().networks[number]->types)
        if (!provider.hasType(format::onnxTypeOf(type)))
          fail(PLAIT_UNSUPPORTED, "found ", provider.identify(),
               ", and that has no ", describeType(toDLPack(type)));
}

std::shared_ptr<void> Engines::find(size_t network, int device) const {
  if (!provider.usesGPU)
    device = kNoDevice;
  std::scoped_lock lock(mutex);
  std::shared_ptr<void> &engine = made[{network, device}];
  std::shared_lock waits(cuda::recordings);
  if (!engine)
    engine = shareOn(
        device,
        EngineMaker(executable, network, provider, device).load().release(),
        provider.destroy);
  return engine;
}

std::vector<std::byte> buildEngine(const Executable &executable,
                                   size_t network) {
  const Provider *provider = nullptr;
  try {
    provider = &openProvider();
  } catch (const Error &error) {
    fail(error.status, "building an engine needs the module tensorrt, which ",
         error.what());
  }
  std::optional<cuda::OnDevice> current;
  if (provider->usesGPU)
    current.emplace(0);
  std::shared_lock waits(cuda::recordings);
  return EngineMaker(executable, network, *provider, 0).build();
}

/// Runs one network for one session. A tensor is used where it lies, unless the
/// engine wants it on the other side, or better aligned.
class Runner {
public:
  Runner(const ModuleContext &call, size_t number, int device);
  void run(const ModuleContext &call, void *const *buffers,
           const int64_t *sizes);

private:
  struct Port {
    const format::NetworkTensorT &declared;
    bool wantsOnHost;
    /// Where the caller has it, or its value if it is a size.
    void *original = nullptr;
    alignas(format::kNetworkAlignment) int64_t value = 0;
    Memory hostCopy = {};
    cuda::DeviceMemory deviceCopy = nullptr;
    size_t deviceBytes = 0;
  };

  static void *roomFor(Port &port, size_t bytes, cuda::Queue &queue);
  /// Gives each tensor its shape and its place, and the inputs their values.
  void place(void *const *buffers, const int64_t *sizes, cuda::Queue *queue);
  /// Copies the outputs that were not computed where the caller has them.
  void deliver(cuda::Queue *queue);

  const format::NetworkT &network;
  const Provider &provider;
  std::shared_ptr<void> engine;
  Object context;
  std::vector<Port> ports;
  std::vector<Tensor> tensors;
};

Runner::Runner(const ModuleContext &call, size_t number, int device)
    : network(*call.executable->header().networks[number]),
      provider(call.executable->engines()->provider),
      engine(call.executable->engines()->find(number, device)),
      context(nullptr, provider.destroy) {
  Answers answers;
  context.reset(provider.createContext(engine.get(), &answers));
  if (!context)
    failIn(network, provider, "start", answers);
  for (const auto *list : {&network.inputs, &network.outputs})
    for (const auto &tensor : *list) {
      const char *name = tensor->name.c_str();
      ports.push_back({*tensor, provider.wantsOnHost(engine.get(), name) != 0});
      tensors.push_back({name,
                         format::onnxTypeOf(tensor->type),
                         static_cast<int32_t>(tensor->shape.size()),
                         nullptr,
                         {}});
    }
}

void *Runner::roomFor(Port &port, size_t bytes, cuda::Queue &queue) {
  if (port.wantsOnHost) {
    if (bytes > port.hostCopy.size)
      port.hostCopy = allocatePages(bytes, "a copy of a network's tensor");
    return port.hostCopy.data();
  }
  if (bytes > port.deviceBytes) {
    queue.wait();
    port.deviceCopy = cuda::allocateOnDevice(bytes, "a network's tensors");
    port.deviceBytes = bytes;
  }
  return port.deviceCopy.get();
}

void Runner::place(void *const *buffers, const int64_t *sizes,
                   cuda::Queue *queue) {
  static constexpr int64_t kOneElement = 1;
  for (size_t number = 0; number < ports.size(); ++number) {
    Port &port = ports[number];
    Tensor &tensor = tensors[number];
    bool isSize = port.declared.value != nullptr;
    // On a little-endian machine, a size that fits an i32 starts as that.
    port.value = isSize ? *sizes : 0;
    port.original = isSize ? &port.value : buffers[port.declared.buffer];
    tensor.shape = isSize ? &kOneElement : sizes;
    sizes += tensor.rank;
    size_t bytes = denseBytes(
        hostTensor(nullptr, toDLPack(port.declared.type),
                   {tensor.shape, static_cast<size_t>(tensor.rank)}));
    tensor.bytes = {port.original, bytes};

    bool isOnHost = isSize || !queue;
    bool isAligned = reinterpret_cast<uintptr_t>(port.original) %
                         format::kNetworkAlignment ==
                     0;
    if (isOnHost == port.wantsOnHost && (isOnHost || isAligned))
      continue;
    void *copy = roomFor(port, bytes, *queue);
    tensor.bytes.data = copy;
    if (number < network.inputs.size())
      queue->copy(copy, !port.wantsOnHost, port.original, !isOnHost, bytes);
  }
}

void Runner::deliver(cuda::Queue *queue) {
  for (size_t number = network.inputs.size(); number < ports.size(); ++number) {
    const Port &port = ports[number];
    auto [copy, bytes] = tensors[number].bytes;
    if (copy == port.original)
      continue;
    if (port.wantsOnHost && provider.usesGPU)
      queue->wait();
    queue->copy(port.original, /*toDevice=*/true, copy, !port.wantsOnHost,
                bytes);
  }
}

void Runner::run(const ModuleContext &call, void *const *buffers,
                 const int64_t *sizes) {
  cuda::Queue *queue = call.device ? &call.device->queue : nullptr;
  place(buffers, sizes, queue);
  // On a default stream TensorRT waits for the whole GPU.
  std::shared_lock waits(cuda::recordings, std::defer_lock);
  if (queue && queue->isDefaultStream())
    waits.lock();
  Answers answers;
  size_t inputs = network.inputs.size();
  if (!provider.run(context.get(), tensors.data(), inputs,
                    tensors.size() - inputs, queue ? queue->stream() : nullptr,
                    &answers))
    failIn(network, provider, "run", answers);
  deliver(queue);
}

/// `sizes` has each input's shape, or its value if it is a size, and then each
/// output's shape. The option is the network's place among the body's.
static int32_t run(format::CallContext *context, void *const *buffers,
                   const int64_t *sizes, const int64_t *options) {
  return statusOf(context, [&] {
    auto &call = *static_cast<ModuleContext *>(context);
    size_t network = call.body->networks.at(options[0]);
    int device = call.device ? call.device->device : kNoDevice;
    std::shared_ptr<Runner> &runner = (*call.runners)[{network, device}];
    if (!runner)
      runner = shareOn<Runner>(device, new Runner(call, network, device),
                               [](Runner *old) { delete old; });
    runner->run(call, buffers, sizes);
  });
}

const Module kModule = {
    "tensorrt", [] { openProvider(); },
    [](std::string_view name) { return name == "run" ? run : nullptr; }};

} // namespace plait::runtime::tensorrt
