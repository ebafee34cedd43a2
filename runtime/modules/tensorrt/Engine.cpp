#include "modules/tensorrt/Engine.h"

#include "Executable.h"
#include "format/Onnx.h"

#include <algorithm>
#include <deque>

namespace plait::runtime::tensorrt {

static Bytes bytesOf(std::span<const std::byte> bytes) {
  return {bytes.data(), bytes.size()};
}

static std::string describe(const format::Extent &extent) {
  return concat(extent.min(), "..", extent.typical(), "..", extent.max());
}

EngineMaker::EngineMaker(const Executable &executable, size_t number,
                         const Provider &provider, int device)
    : executable(executable), network(*executable.header().networks[number]),
      provider(provider) {
  const format::SegmentT &segment =
      *executable.header().segments[network.segment];
  onnx = executable.contentsOf(segment);
  std::string text = concat(provider.identify(), " on ",
                            provider.usesGPU ? cuda::describeGPU(device) : "");
  machine = keyOf(text);
  text += concat(": ", segment.checksum, " ", segment.size, " ",
                 network.allows_tf32, " ", network.workspace_bytes);
  for (const auto &input : network.inputs)
    text += concat(" [", join(input->shape, describe), "] ",
                   input->value ? describe(*input->value) : "");
  key = keyOf(text);
}

void failIn(const format::NetworkT &network, const Provider &provider,
            std::string_view action, const Answers &answers) {
  auto line = std::ranges::min_element(network.lines, {}, [&](const auto &x) {
    return answers.errors.find(format::markOfLine(x));
  });
  fail(PLAIT_EXECUTION_FAILED, line == network.lines.end() ? "" : *line + ": ",
       provider.identify(), " cannot ", action, " a network: ",
       answers.errors.empty() ? "it gives no reason" : answers.errors);
}

/// Bounds on the values of any other input would make the profile invalid.
std::vector<std::string_view>
EngineMaker::findShapeTensors(void *parsed) const {
  std::vector<std::string_view> names;
  for (const auto &input : network.inputs) {
    bool isOne = provider.isShapeTensor(parsed, input->name.c_str()) != 0;
    if (isOne && !input->value)
      fail(PLAIT_EXECUTION_FAILED, provider.identify(), " takes ", input->name,
           " of a network in ", executable.info().name,
           " as a shape, but its values have no bounds");
    if (isOne != input->is_shape_tensor)
      warn(provider.identify(), " takes ", input->name, " of a network in ",
           executable.info().name, isOne ? " as a shape" : " as data",
           ", which Plait did not expect");
    if (isOne)
      names.push_back(input->name);
  }
  return names;
}

std::vector<std::byte> EngineMaker::build() const {
  if (!provider.build)
    fail(PLAIT_UNSUPPORTED, provider.identify(), " builds no engines");
  Answers answers;
  Object parsed(provider.parse(bytesOf(onnx), &answers), provider.destroy);
  if (!parsed)
    failIn(network, provider, "read", answers);

  std::vector<std::string_view> shapeTensors = findShapeTensors(parsed.get());
  std::vector<Profile> profiles;
  std::deque<std::vector<int64_t>> lists;
  for (const auto &input : network.inputs) {
    bool isOfValues = std::ranges::count(shapeTensors, input->name) > 0;
    std::span<const format::Extent> extents =
        isOfValues ? std::span(input->value.get(), 1) : std::span(input->shape);
    auto list = [&](auto end) {
      std::ranges::transform(extents, std::back_inserter(lists.emplace_back()),
                             end);
      return lists.back().data();
    };
    profiles.push_back(
        {input->name.c_str(), isOfValues, static_cast<int32_t>(extents.size()),
         list(&format::Extent::min), list(&format::Extent::typical),
         list(&format::Extent::max)});
  }

  Memory timings = readFromCache(machine, "timings");
  Settings settings = {profiles.data(), profiles.size(), network.allows_tf32,
                       network.workspace_bytes,
                       bytesOf(unseal(machine, timings.bytes()))};
  if (!provider.build(parsed.get(), &settings, &answers) ||
      answers.engine.empty())
    failIn(network, provider, "build", answers);
  if (!answers.timings.empty())
    writeToCache(machine, "timings", seal(machine, answers.timings));
  std::vector<std::byte> sealed = seal(key, answers.engine);
  writeToCache(key, "engine", sealed);
  return sealed;
}

Object EngineMaker::tryLoading(std::span<const std::byte> bytes,
                               Answers &answers) const {
  answers.errors.clear();
  return {bytes.empty() ? nullptr : provider.load(bytesOf(bytes), &answers),
          provider.destroy};
}

Object EngineMaker::load() const {
  Answers answers;
  Object engine(nullptr, provider.destroy);
  if (!provider.build) {
    engine = tryLoading(onnx, answers);
  } else {
    if (network.engine)
      engine = tryLoading(
          unseal(key, executable.contentsOf(
                          *executable.header().segments[*network.engine])),
          answers);
    if (!engine)
      engine = tryLoading(unseal(key, readFromCache(key, "engine").bytes()),
                          answers);
    if (!engine)
      engine = tryLoading(unseal(key, build()), answers);
  }
  if (!engine)
    failIn(network, provider, "load", answers);
  return engine;
}

} // namespace plait::runtime::tensorrt
