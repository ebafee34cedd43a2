// The engines of an executable, and the module that runs them.

#pragma once

#include "modules/cuda/Driver.h"
#include "modules/tensorrt/Engine.h"

#include <map>
#include <mutex>

namespace plait::runtime::tensorrt {

extern const Module kModule;

/// Stands for a GPU's number where there is none.
inline constexpr int kNoDevice = -1;

class Engines {
public:
  /// Fails, with a phrase that follows "which", if the provider cannot take the
  /// variant's networks.
  Engines(const Executable &executable, const format::VariantT &variant);

  /// Compiles the network at its first use on that GPU, which is current.
  std::shared_ptr<void> find(size_t network, int device) const;

  const Provider &provider = openProvider();

private:
  const Executable &executable;
  mutable std::mutex mutex;
  mutable std::map<std::pair<size_t, int>, std::shared_ptr<void>> made;
};

/// A sealed engine for the first GPU, to be kept in a file.
std::vector<std::byte> buildEngine(const Executable &executable,
                                   size_t network);

} // namespace plait::runtime::tensorrt
