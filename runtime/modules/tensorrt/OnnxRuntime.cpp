// The provider that runs networks on the CPU, to check their numbers.

#include "Cores.h"
#include "Error.h"
#include "modules/SharedLibrary.h"
#include "modules/tensorrt/Providers.h"

#include <cstring>
#include <span>

namespace plait::runtime::tensorrt {
namespace {

struct ApiBase {
  void *const *(*getApi)(uint32_t version);
  const char *(*getVersion)();
};

constinit SharedLibrary library("ONNX Runtime", "libonnxruntime.so.1",
                                "PLAIT_ONNXRUNTIME", 0, nullptr);
// NOLINTNEXTLINE(readability-identifier-naming)
PLAIT_IMPORT(library, OrtGetApiBase, const ApiBase *());

/// The places of the functions in `OrtApi`, to which versions only append.
enum Slot : uint8_t {
  GetErrorMessage = 2,
  CreateEnv = 3,
  DisableTelemetryEvents = 6,
  CreateSessionFromArray = 8,
  Run = 9,
  CreateSessionOptions = 10,
  SetSessionGraphOptimizationLevel = 23,
  SetIntraOpNumThreads = 24,
  CreateTensorWithDataAsOrtValue = 49,
  CreateCpuMemoryInfo = 69,
  ReleaseStatus = 93,
  ReleaseSession = 95,
  ReleaseValue = 96,
  ReleaseSessionOptions = 100,
  AddSessionConfigEntry = 130,
};

template <typename Result = void *, typename... Arguments>
Result call(Slot slot, Arguments... arguments) {
  constexpr uint32_t kOldest = 15;
  static void *const *api = OrtGetApiBase.unchecked()->getApi(kOldest);
  if (!api)
    fail(PLAIT_UNSUPPORTED, "found ONNX Runtime ",
         OrtGetApiBase.unchecked()->getVersion(), ", but needs 1.", kOldest,
         " or later");
  return reinterpret_cast<Result (*)(Arguments...)>(api[slot])(arguments...);
}

template <Slot kRelease>
using Handle =
    std::unique_ptr<void, decltype([](void *x) { call<void>(kRelease, x); })>;

void check(Slot slot, auto... arguments) {
  if (Handle<ReleaseStatus> status{call(slot, arguments...)})
    fail(PLAIT_EXECUTION_FAILED,
         call<const char *>(GetErrorMessage, status.get()));
}

/// Calls a function whose last parameter receives a new object.
void *make(Slot slot, auto... arguments) {
  void *object = nullptr;
  check(slot, arguments..., &object);
  return object;
}

struct Environment {
  static constexpr int kOnlyFatal = 4;
  Environment() { check(DisableTelemetryEvents, handle); }

  void *handle = make(CreateEnv, kOnlyFatal, "plait");
  void *memory = make(CreateCpuMemoryInfo, /*allocator=*/0, /*kind=*/0);
  std::string identity =
      concat("ONNX Runtime ", OrtGetApiBase.unchecked()->getVersion());
};

/// Never destroyed, since other threads may still run networks at the end.
const Environment &environment() {
  static const auto *const instance = new Environment;
  return *instance;
}

/// An engine and its contexts share one.
using Session = std::shared_ptr<void>;

template <typename Body>
auto report(Listener *listener, Body body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (const std::exception &error) {
    listener->hear(listener, Listener::Error,
                   {error.what(), std::strlen(error.what())});
    return {};
  }
}

void *load(Bytes onnx, Listener *listener) {
  return report(listener, [&]() -> void * {
    // Its rewrites would hide, or add to, what the network says.
    constexpr int kNoRewrites = 0;
    Handle<ReleaseSessionOptions> options(make(CreateSessionOptions));
    check(SetSessionGraphOptimizationLevel, options.get(), kNoRewrites);
    check(SetIntraOpNumThreads, options.get(), defaultThreads());
    check(AddSessionConfigEntry, options.get(),
          "session.intra_op.allow_spinning", "0");
    return new Session(Handle<ReleaseSession>(
        make(CreateSessionFromArray, environment().handle, onnx.data, onnx.size,
             options.get())));
  });
}

void *createContext(void *engine, Listener *listener) {
  return report(listener, [&]() -> void * {
    return new Session(*static_cast<Session *>(engine));
  });
}

int32_t run(void *context, const Tensor *tensors, size_t inputs, size_t outputs,
            void *, Listener *listener) {
  return report(listener, [&] {
    std::vector<Handle<ReleaseValue>> owners;
    std::vector<void *> values;
    std::vector<const char *> names;
    for (const Tensor &tensor : std::span(tensors, inputs + outputs)) {
      owners.emplace_back(make(CreateTensorWithDataAsOrtValue,
                               environment().memory, tensor.bytes.data,
                               tensor.bytes.size, tensor.shape,
                               static_cast<size_t>(tensor.rank), tensor.type));
      values.push_back(owners.back().get());
      names.push_back(tensor.name);
    }
    check(Run, static_cast<Session *>(context)->get(), nullptr, names.data(),
          values.data(), inputs, names.data() + inputs, outputs,
          values.data() + inputs);
    return 1;
  });
}

} // namespace

const Provider &openOnnxRuntime() {
  static constexpr Provider kProvider = {
      .version = Provider::kVersion,
      .usesGPU = 0,
      .identify = [] { return environment().identity.c_str(); },
      .hasType = [](int32_t) { return 1; },
      .parse = nullptr,
      .isShapeTensor = nullptr,
      .build = nullptr,
      .load = load,
      .wantsOnHost = [](void *, const char *) { return 1; },
      .createContext = createContext,
      .run = run,
      .destroy = [](void *object) { delete static_cast<Session *>(object); }};
  environment();
  return kProvider;
}

} // namespace plait::runtime::tensorrt
