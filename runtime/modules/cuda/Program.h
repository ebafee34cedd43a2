// An executable's kernels and weights on one GPU. Its sessions share them.

#pragma once

#include "format/File.h"
#include "modules/cuda/Driver.h"
#include "plait/runtime.h"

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
  /// The copy of a weight that was bound at load, by its argument's number.
  void *weightOf(const format::BodyT &body, uint32_t number) const {
    return arguments.at({&body, number});
  }

  int device;

private:
  Program(const Executable &executable, const format::VariantT &variant,
          int device);
  void add(const Executable &executable, const format::BodyT &body,
           Queue &queue);

  std::vector<Owned<cuModuleUnload>> modules;
  std::map<const format::BodyT *, std::vector<void *>> kernels;
  DeviceMemory constants;
  std::map<const DLTensor *, DeviceMemory> weights;
  std::map<std::pair<const format::BodyT *, uint32_t>, void *> arguments;
};

} // namespace plait::runtime::cuda
