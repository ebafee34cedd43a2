// An engine is a network, compiled for one GPU. It comes from the file, from
// the cache or from the provider's builder.

#pragma once

#include "modules/tensorrt/EngineCache.h"
#include "modules/tensorrt/Providers.h"

#include <optional>

namespace plait::runtime::tensorrt {

/// Makes the engines of one network. A provider that uses a GPU needs `device`
/// to be current.
class EngineMaker {
public:
  EngineMaker(const Executable &executable, size_t network,
              const Provider &provider, int device);

  /// The one in the file or in the cache if it serves, and else a new one.
  Object load() const;
  /// A new one, sealed. It also goes into the cache.
  std::vector<std::byte> build() const;

private:
  Object tryLoading(std::span<const std::byte> bytes, Answers &answers) const;
  std::vector<std::string_view> findShapeTensors(void *parsed) const;

  const Executable &executable;
  const format::NetworkT &network;
  const Provider &provider;
  std::span<const std::byte> onnx;
  /// For the provider and the GPU, and for those and the network.
  Key machine, key;
};

/// Fails with what the provider has said, at the source line of the layer that
/// it names.
[[noreturn]] void failIn(const format::NetworkT &network,
                         const Provider &provider, std::string_view action,
                         const Answers &answers);

} // namespace plait::runtime::tensorrt
