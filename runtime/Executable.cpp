#include "Executable.h"

#include "CodeImage.h"
#include "Description.h"
#include "HeaderQueries.h"
#include "modules/Modules.h"

#include <algorithm>

namespace plait::runtime {

Executable::Executable(Memory file, std::string name,
                       std::shared_ptr<const Weights> weights,
                       std::optional<int> rank)
    : file(std::move(file)), name(std::move(name)),
      contents(readFile(bytes(), this->name)), weights(std::move(weights)),
      shards{rank} {
  bindArguments();
  description = describe(contents, bytes(), descriptionStorage);
  description.name = this->name.c_str();
  description.file_bytes = static_cast<int64_t>(bytes().size());
  for (const auto &segment : header().segments)
    segmentAddresses.push_back(bytes().data() + segment->offset);
  obstacle = findModulesAndHandlers();
  if (!obstacle)
    obstacle = chooseVariant();
  if (!header().clusters.empty())
    specialized = std::make_shared<Specializations>(header(), bytes());
}

Executable::~Executable() {
  if (specialized)
    specialized->close();
}

void Executable::bindArguments() {
  firstValues.resize(header().states.size());
  bool bindsAny = false;
  for (const auto &function : contents.header.functions) {
    bound.push_back(
        weights
            ? bindWeights(*function, header(), *weights, firstValues, shards)
            : std::vector<const DLTensor *>(function->arguments.size()));
    bindsAny |= bound.back().size() != function->arguments.size();
  }
  if (weights && !bindsAny &&
      std::ranges::none_of(firstValues, std::identity()))
    refuse("none of the ", counted(weights->list().size(), "weight"),
           " has the name of an argument of ", name, ": ",
           describe(contents, bytes(), descriptionStorage)
               .functions[0]
               ->signature);
}

std::span<const std::byte> Executable::firstValueOf(size_t state) const {
  const format::SegmentT &segment =
      *header().segments[header().states[state]->segment];
  if (const DLTensor *weight = firstValues[state])
    return {static_cast<const std::byte *>(weight->data), segment.size};
  if (segment.access == format::Access::Mutable)
    return contentsOf(segment);
  return {};
}

static std::string needsModule(std::string_view module,
                               std::string_view problem) {
  return concat("it needs the module ", module, ", which ", problem);
}

std::optional<std::string>
Executable::loadVariant(const format::VariantT &variant) {
  if (std::optional<std::string> need = findUnmetNeed(variant))
    return concat("its code for ", variant.cpu, " needs ", *need);
  for (std::string_view module : modulesOf(variant))
    if (std::optional<std::string> problem = openModule(module))
      return needsModule(module, *problem);
  std::unique_ptr<tensorrt::Engines> engines;
  if (hasWorkFor(variant, "tensorrt"))
    try {
      engines = std::make_unique<tensorrt::Engines>(*this, variant);
    } catch (const Error &error) {
      return needsModule("tensorrt", error.what());
    }
  if (hasWorkFor(variant, "cuda") || (engines && engines->provider.usesGPU))
    try {
      programs[0] = cuda::Program::load(*this, variant, 0);
      description.uses_gpu = 1;
    } catch (const Error &error) {
      return error.what();
    }
  networks = std::move(engines);
  description.provider = networks ? networks->provider.identify() : nullptr;
  // A provider on the CPU takes the host's memory for a device's.
  if (!usesDevice())
    for (const auto *kernel :
         std::span(description.kernels, description.kernel_count))
      const_cast<plait_kernel_info *>(kernel)->on_device = 0;
  code =
      loadCodeImage(variant, contentsOf(*header().segments[variant.segment]));
  chosen = &variant;
  return std::nullopt;
}

std::optional<std::string> Executable::findModulesAndHandlers() {
  for (const std::string &module : header().modules)
    if (!hasModule(module))
      return needsModule(module, "this runtime lacks");

  // A function may need its ranks to agree, although its code moves nothing.
  if (std::ranges::count(header().modules, "mpi") > 0)
    if (std::optional<std::string> problem = openModule("mpi"))
      return needsModule("mpi", *problem);

  for (const auto &call : header().custom_calls) {
    std::optional<Handler> handler = findHandler(call->name);
    if (!handler)
      return concat("no handler is registered for its custom call '",
                    call->name, "'");
    handlers.push_back(*handler);
  }
  return std::nullopt;
}

std::optional<std::string> Executable::chooseVariant() {
  std::vector<std::string> reasons;
  // The last device that could not be used, and why.
  std::string_view missedDevice;
  std::string whyMissed;
  for (size_t index = 0; index < header().variants.size(); ++index) {
    const format::VariantT &variant = *header().variants[index];
    std::string_view device = deviceOf(variant);
    if (std::optional<std::string> problem = loadVariant(variant)) {
      if (!device.empty()) {
        missedDevice = device;
        whyMissed = *problem;
      }
      if (std::ranges::count(reasons, *problem) == 0)
        reasons.push_back(*problem);
      continue;
    }
    description.chosen_variant = description.variants[index];
    if (!missedDevice.empty() && missedDevice != device) {
      fallback = concat(name,
                        device.empty() ? " runs on the CPU, not on the GPU: "
                                       : " runs without TensorRT: ",
                        whyMissed);
      description.fallback = fallback.c_str();
    }
    return std::nullopt;
  }
  return join(reasons, std::identity(), "; ");
}

std::shared_ptr<const cuda::Program> Executable::programOn(int device) const {
  std::scoped_lock lock(programsMutex);
  std::shared_ptr<const cuda::Program> &program = programs[device];
  if (!program)
    program = cuda::Program::load(*this, *chosen, device);
  return program;
}

const void *Executable::deviceData() const {
  for (const auto &segment : header().segments)
    if (segment->access == format::Access::DeviceData)
      return contentsOf(*segment).data();
  return nullptr;
}

void Executable::requireRunnable() const {
  if (obstacle)
    fail(PLAIT_UNSUPPORTED, name, " cannot run here: ", *obstacle);
}

const format::BodyT &Executable::findBody(size_t function,
                                          const int64_t *symbols) const {
  return **std::ranges::find_if(chosen->bodies, [&](const auto &body) {
    return body->function == function &&
           std::ranges::all_of(body->fixed, [&](format::FixedSize fixed) {
             return symbols[fixed.symbol()] == fixed.value();
           });
  });
}

const plait_function_info &Executable::findFunction(const char *wanted) const {
  std::span functions(description.functions, description.function_count);
  for (const plait_function_info *function : functions)
    if (!wanted || std::string_view(wanted) == function->name)
      return *function;
  refuse(name, " has no function ", wanted, "; it has ",
         join(functions, [](const auto *each) { return each->name; }));
}

size_t Executable::indexOf(const plait_function_info *function) const {
  for (size_t index = 0; index < description.function_count; ++index)
    if (description.functions[index] == function)
      return index;
  refuse("the function does not belong to ", name);
}

} // namespace plait::runtime
