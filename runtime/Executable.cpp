#include "Executable.h"

#include "Binding.h"
#include "CodeImage.h"
#include "Description.h"
#include "modules/Modules.h"

#include <algorithm>

namespace plait::runtime {

Executable::Executable(Memory file, std::string name,
                       std::shared_ptr<const Weights> weights)
    : file(std::move(file)), name(std::move(name)),
      contents(readFile(bytes(), this->name)), weights(std::move(weights)) {
  bindArguments();
  description = describe(contents, descriptionStorage);
  description.name = this->name.c_str();
  description.file_bytes = static_cast<int64_t>(bytes().size());
  for (const auto &segment : header().segments)
    segmentAddresses.push_back(bytes().data() + segment->offset);
  obstacle = loadCode();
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
        weights ? bindWeights(*function, header(), *weights, firstValues)
                : std::vector<void *>(function->arguments.size()));
    bindsAny |= bound.back().size() != function->arguments.size();
  }
  if (weights && !bindsAny &&
      std::ranges::none_of(firstValues, std::identity()))
    refuse("none of the ", counted(weights->list().size(), "weight"),
           " has the name of an argument of ", name, ": ",
           describe(contents, descriptionStorage).functions[0]->signature);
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

std::optional<std::string> Executable::loadCode() {
  for (const std::string &module : header().modules)
    if (std::optional<std::string> problem = openModule(module))
      return concat("it needs the module ", module, ", which ", *problem);

  for (const auto &call : header().custom_calls) {
    std::optional<Handler> handler = findHandler(call->name);
    if (!handler)
      return concat("no handler is registered for its custom call '",
                    call->name, "'");
    handlers.push_back(*handler);
  }

  std::string reasons;
  for (size_t index = 0; index < header().variants.size(); ++index) {
    const format::VariantT &variant = *header().variants[index];
    if (std::optional<std::string> need = findUnmetNeed(variant)) {
      reasons += concat(index == 0 ? "" : "; ", "its code for ", variant.cpu,
                        " needs ", *need);
      continue;
    }
    code =
        loadCodeImage(variant, contentsOf(*header().segments[variant.segment]));
    chosen = &variant;
    description.chosen_variant = description.variants[index];
    return std::nullopt;
  }
  return reasons;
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

size_t Executable::indexOf(const plait_function_info *function) const {
  for (size_t index = 0; index < description.function_count; ++index)
    if (description.functions[index] == function)
      return index;
  refuse("the function does not belong to ", name);
}

} // namespace plait::runtime
