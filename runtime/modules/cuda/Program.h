// An executable's kernels and weights on one GPU. Its sessions share them.

#pragma once

#include "format/File.h"
#include "modules/cuda/Driver.h"

#include <map>

namespace plait::runtime {
class Executable;
} // namespace plait::runtime

namespace plait::runtime::cuda {

class Queue;

class Program {
public:
  static std::shared_ptr<const Program> load(const Executable &executable,
                                             const format::VariantT &variant,
                                             int device);

  const std::vector<void *> &kernelsOf(const format::BodyT &body) const {
    return kernels.at(&body);
  }
  const void *data() const { return constants.get(); }
  /// The copy of these bytes if they are a weight that was bound at load, or
  /// else null.
  void *findWeight(const void *onHost, size_t bytes) const;

  int device;

private:
  Program(const Executable &executable, const format::VariantT &variant,
          int device);
  void add(const Executable &executable, const format::BodyT &body,
           Queue &queue);

  std::vector<Owned<cuModuleUnload>> modules;
  std::map<const format::BodyT *, std::vector<void *>> kernels;
  DeviceMemory constants;
  std::map<std::pair<const void *, size_t>, DeviceMemory> weights;
};

} // namespace plait::runtime::cuda
