#include "modules/Modules.h"

#include "Error.h"
#include "modules/Handlers.h"
#include "modules/cuda/Functions.h"
#include "modules/lapack/Routines.h"
#include "modules/lua/Script.h"
#include "modules/mpi/Functions.h"
#include "modules/tensorrt/Networks.h"

namespace plait::runtime {

static const Module *findModule(std::string_view name) {
  static const Module kModules[] = {
      cuda::kConvolutionModule,
      cuda::kDriverModule,
      cuda::kProductModule,
      kCustomModule,
      lapack::kModule,
      lua::kModule,
      mpi::kModule,
      tensorrt::kModule,
  };
  for (const Module &module : kModules)
    if (module.name == name)
      return &module;
  return nullptr;
}

bool hasModule(std::string_view name) { return findModule(name) != nullptr; }

std::optional<std::string> openModule(std::string_view name) {
  const Module *module = findModule(name);
  if (!module)
    return "this runtime lacks";
  try {
    module->open();
    return std::nullopt;
  } catch (const Error &error) {
    return error.what();
  }
}

format::ModuleFunction findModuleFunction(std::string_view import) {
  const Module *module = findModule(format::moduleOf(import));
  return module ? module->find(import.substr(module->name.size() + 1))
                : nullptr;
}

} // namespace plait::runtime
