#include "modules/tensorrt/Providers.h"

#include "Error.h"
#include "modules/cuda/Driver.h"

#include <dlfcn.h>

#include <cstdlib>

namespace plait::runtime::tensorrt {

const Provider &openProvider() {
  const char *chosen = std::getenv("PLAIT_TENSORRT");
  std::string name = chosen && *chosen ? chosen : "libplait_tensorrt.so";
  if (name == "onnxruntime")
    return openOnnxRuntime();
  void *library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    fail(PLAIT_UNSUPPORTED, "cannot open the provider for TensorRT (",
         dlerror(),
         "); build Plait where TensorRT is installed, or set PLAIT_TENSORRT to "
         "a provider's path or to onnxruntime");
  const auto *provider =
      static_cast<const Provider *>(dlsym(library, kProviderSymbol));
  if (!provider || provider->version != Provider::kVersion)
    fail(PLAIT_UNSUPPORTED, "found in ", name, " no table ", kProviderSymbol,
         " of version ", Provider::kVersion);
  if (provider->usesGPU)
    cuda::openDriver();
  return *provider;
}

static void keep(Answers &answers, Listener::Kind kind, Bytes bytes) {
  const auto *start = static_cast<const std::byte *>(bytes.data);
  if (kind != Listener::Error)
    return (kind == Listener::Engine ? answers.engine : answers.timings)
        .assign(start, start + bytes.size);
  answers.errors += answers.errors.empty() ? "" : "; ";
  answers.errors.append(static_cast<const char *>(bytes.data), bytes.size);
}

Answers::Answers()
    : Listener{[](Listener *self, Kind kind, Bytes bytes) noexcept {
        try {
          keep(*static_cast<Answers *>(self), kind, bytes);
        } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch)
          // An engine that is missing is an error later.
        }
      }} {}

} // namespace plait::runtime::tensorrt
