#include "HeaderQueries.h"

#include "format/CallingConvention.h"

#include <algorithm>

namespace plait::runtime {

/// The better one first.
constexpr const char *kDeviceModules[] = {"tensorrt", "cuda"};

int32_t countRanks(const format::MeshT &mesh) {
  int64_t count = 1;
  for (int64_t size : mesh.sizes)
    if (size < 1 || __builtin_mul_overflow(count, size, &count) ||
        count > INT32_MAX)
      return 0;
  return static_cast<int32_t>(count);
}

size_t countEntrySymbols(const format::FunctionT &function) {
  return std::ranges::count_if(function.symbols, [](const auto &symbol) {
    return symbol->origin != format::Origin::Program;
  });
}

std::vector<size_t> symbolsNeeded(const format::FunctionT &function) {
  std::vector<size_t> needed;
  for (const format::SizeNode &node : function.sizes) {
    if (node.kind() == format::SizeKind::Constant)
      needed.push_back(0);
    else if (node.kind() == format::SizeKind::Symbol)
      needed.push_back(node.a() + 1);
    else
      needed.push_back(std::max(needed[node.a()], needed[node.b()]));
  }
  return needed;
}

bool hasWorkFor(const format::VariantT &variant, std::string_view module) {
  return std::ranges::any_of(variant.bodies, [&](const auto &body) {
    return (body->device && body->device->module_ == module) ||
           (module == "tensorrt" && !body->networks.empty());
  });
}

const char *deviceOf(const format::VariantT &variant) {
  for (const char *module : kDeviceModules)
    if (hasWorkFor(variant, module))
      return module;
  return "";
}

std::vector<std::string_view> modulesOf(const format::VariantT &variant) {
  std::vector<std::string_view> modules;
  for (std::string_view device : kDeviceModules)
    if (hasWorkFor(variant, device))
      modules.push_back(device);
  for (const auto &relocation : variant.relocations)
    if (std::string_view module = format::moduleOf(relocation->import_);
        !module.empty() && std::ranges::count(modules, module) == 0)
      modules.push_back(module);
  if (variant.bodies.front()->script)
    modules.emplace_back("lua");
  return modules;
}

} // namespace plait::runtime
