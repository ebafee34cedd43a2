// The provider for TensorRT. It is a library of its own, which is compiled
// against the TensorRT that will run it.

#include "modules/tensorrt/Provider.h"

#include "modules/tensorrt/nvidia/Versions.h"

#include <NvOnnxParser.h>

#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>

namespace plait::runtime::tensorrt {
namespace {

namespace nv = nvinfer1;

/// TensorRT has one logger for the process, so each thread says who listens.
struct Logger : nv::ILogger {
  static inline thread_local Listener *listener = nullptr;

  void log(Severity severity, const char *text) noexcept override {
    if (listener && severity <= Severity::kERROR)
      listener->hear(listener, Listener::Error, {text, std::strlen(text)});
  }
} logger;

template <typename Body>
auto report(Listener *listener, Body body) noexcept -> decltype(body()) {
  Logger::listener = listener;
  decltype(body()) result = {};
  try {
    result = body();
  } catch (const std::exception &error) {
    logger.log(Logger::Severity::kERROR, error.what());
  }
  Logger::listener = nullptr;
  return result;
}

void require(bool holds, const char *step, const char *subject = "") {
  if (!holds)
    throw std::runtime_error(std::string(step) + subject + " failed");
}

template <typename T>
std::unique_ptr<T> own(T *object, const char *step) {
  require(object != nullptr, step);
  return std::unique_ptr<T>(object);
}

struct Object {
  virtual ~Object() = default;
};

template <typename T>
T &as(void *object) {
  return static_cast<T &>(*static_cast<Object *>(object));
}

struct Network : Object {
  /// It must outlive the builder.
  std::unique_ptr<nv::ITimingCache> timings;
  std::unique_ptr<nv::IBuilder> builder =
      own(nv::createInferBuilder(logger), "creating a builder");
  std::unique_ptr<nv::INetworkDefinition> layers =
      own(createNetwork(*builder), "creating a network");
  /// It holds the weights.
  std::unique_ptr<nvonnxparser::IParser> parser =
      own(nvonnxparser::createParser(*layers, logger), "creating a parser");
};

struct Engine : Object {
  std::unique_ptr<nv::IRuntime> runtime =
      own(nv::createInferRuntime(logger), "creating a runtime");
  std::unique_ptr<nv::ICudaEngine> engine;
};

struct Context : Object {
  std::unique_ptr<nv::IExecutionContext> context;
};

const char *identify() {
  static const std::string identity =
      "TensorRT " + std::to_string(NV_TENSORRT_MAJOR) + "." +
      std::to_string(NV_TENSORRT_MINOR) + " (library " +
      std::to_string(getInferLibVersion()) + ")";
  return identity.c_str();
}

void *parse(Bytes onnx, Listener *listener) {
  return report(listener, [&]() -> Object * {
    auto network = std::make_unique<Network>();
    if (network->parser->parse(onnx.data, onnx.size))
      return network.release();
    for (int number = 0; number < network->parser->getNbErrors(); ++number)
      logger.log(Logger::Severity::kERROR,
                 network->parser->getError(number)->desc());
    return nullptr;
  });
}

nv::ITensor *findInput(const Network &network, std::string_view name) {
  for (int32_t number = 0; number < network.layers->getNbInputs(); ++number)
    if (nv::ITensor *input = network.layers->getInput(number);
        input->getName() == name)
      return input;
  return nullptr;
}

int32_t isShapeTensor(void *network, const char *name) {
  nv::ITensor *input = findInput(as<Network>(network), name);
  return input && input->isShapeTensor();
}

void addProfile(Network &network, nv::IBuilderConfig &config,
                const Settings &settings) {
  using enum nv::OptProfileSelector;
  nv::IOptimizationProfile *whole =
      network.builder->createOptimizationProfile();
  require(whole != nullptr, "creating a profile");
  for (const Profile &input :
       std::span(settings.profiles, settings.profileCount))
    for (auto [point, list] :
         {std::pair{kMIN, input.min}, {kOPT, input.typical}, {kMAX, input.max}})
      require(
          input.isOfValues
              ? setValues(*whole, input.name, point, {list, list + input.count})
              : whole->setDimensions(input.name, point,
                                     dimensionsOf(list, input.count)),
          "bounding ", input.name);
  require(config.addOptimizationProfile(whole) >= 0, "adding the profile");
}

void hand(Listener *listener, Listener::Kind kind,
          const std::unique_ptr<nv::IHostMemory> &bytes) {
  listener->hear(listener, kind, {bytes->data(), bytes->size()});
}

int32_t build(void *object, const Settings *settings, Listener *listener) {
  return report(listener, [&] {
    auto &network = as<Network>(object);
    std::unique_ptr<nv::ITimingCache> &timings = network.timings;
    auto config = own(network.builder->createBuilderConfig(), "configuring");
    addProfile(network, *config, *settings);
    keepNaNs(*config);
    if (!settings->allowsTF32)
      config->clearFlag(nv::BuilderFlag::kTF32);
    if (settings->workspaceBytes > 0)
      config->setMemoryPoolLimit(nv::MemoryPoolType::kWORKSPACE,
                                 settings->workspaceBytes);
    for (Bytes earlier : {settings->timings, Bytes{}}) {
      timings.reset(config->createTimingCache(earlier.data, earlier.size));
      if (timings && config->setTimingCache(*timings, /*ignoreMismatch=*/false))
        break;
    }
    hand(listener, Listener::Engine,
         own(network.builder->buildSerializedNetwork(*network.layers, *config),
             "building"));
    if (const nv::ITimingCache *latest = config->getTimingCache())
      hand(listener, Listener::Timings,
           own(latest->serialize(), "saving the timings"));
    return 1;
  });
}

void *load(Bytes bytes, Listener *listener) {
  return report(listener, [&]() -> Object * {
    auto loaded = std::make_unique<Engine>();
    loaded->engine =
        own(loaded->runtime->deserializeCudaEngine(bytes.data, bytes.size),
            "reading the engine");
    return loaded.release();
  });
}

int32_t wantsOnHost(void *engine, const char *tensor) {
  return as<Engine>(engine).engine->getTensorLocation(tensor) ==
         nv::TensorLocation::kHOST;
}

void *createContext(void *engine, Listener *listener) {
  return report(listener, [&]() -> Object * {
    auto created = std::make_unique<Context>();
    created->context = own(as<Engine>(engine).engine->createExecutionContext(),
                           "creating a context");
    return created.release();
  });
}

int32_t run(void *object, const Tensor *tensors, size_t inputs, size_t outputs,
            void *stream, Listener *listener) {
  return report(listener, [&] {
    nv::IExecutionContext &context = *as<Context>(object).context;
    for (const Tensor &tensor : std::span(tensors, inputs + outputs)) {
      require(context.getEngine().getTensorDataType(tensor.name) ==
                  typeFor(tensor.type),
              "matching the type of ", tensor.name);
      require(context.setTensorAddress(tensor.name,
                                       const_cast<void *>(tensor.bytes.data)),
              "placing ", tensor.name);
    }
    for (const Tensor &input : std::span(tensors, inputs))
      require(context.setInputShape(input.name,
                                    dimensionsOf(input.shape, input.rank)),
              "shaping ", input.name);
    // Only this much has been set aside.
    for (const Tensor &output : std::span(tensors + inputs, outputs)) {
      nv::Dims found = context.getTensorShape(output.name);
      require(found.nbDims == output.rank &&
                  std::equal(found.d, found.d + output.rank, output.shape),
              "matching the shape of ", output.name);
    }
    require(context.enqueueV3(static_cast<cudaStream_t>(stream)), "launching");
    return 1;
  });
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const Provider plait_tensorrt_provider = {
    .version = Provider::kVersion,
    .usesGPU = 1,
    .identify = identify,
    .hasType = [](int32_t type) -> int32_t {
      return typeFor(type).has_value();
    },
    .parse = parse,
    .isShapeTensor = isShapeTensor,
    .build = build,
    .load = load,
    .wantsOnHost = wantsOnHost,
    .createContext = createContext,
    .run = run,
    .destroy = [](void *object) { delete static_cast<Object *>(object); }};

} // namespace plait::runtime::tensorrt
