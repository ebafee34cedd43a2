// A loaded file. It never changes, and sessions share it.

#pragma once

#include "Binding.h"
#include "Error.h"
#include "FileReader.h"
#include "Memory.h"
#include "Processor.h"
#include "Specializations.h"
#include "Weights.h"
#include "format/CallingConvention.h"
#include "modules/Handlers.h"
#include "modules/cuda/Program.h"
#include "modules/tensorrt/Networks.h"

#include <memory_resource>
#include <mutex>
#include <optional>

namespace plait::runtime {

class Executable {
public:
  /// `file` is page-aligned. Messages call the executable `name`.
  Executable(Memory file, std::string name,
             std::shared_ptr<const Weights> weights = nullptr,
             std::optional<int> rank = std::nullopt);
  Executable(const Executable &) = delete;
  Executable &operator=(const Executable &) = delete;
  ~Executable();

  /// The same file, with these weights in place of any that this one has. Given
  /// a rank, it takes only that one's shards of them.
  std::shared_ptr<const Executable>
  withWeights(std::shared_ptr<const Weights> others,
              std::optional<int> rank) const {
    return std::make_shared<const Executable>(file, name, std::move(others),
                                              rank);
  }

  /// Fails, with the reason, if this machine cannot run the code.
  void requireRunnable() const;

  const plait_executable_info &info() const { return description; }
  const format::HeaderT &header() const { return contents.header; }
  std::span<const std::byte> bytes() const { return file.bytes(); }

  Subnormals subnormals() const {
    return header().flushes_subnormals ? Subnormals::Flushed : Subnormals::Kept;
  }

  const void *const *segments() const { return segmentAddresses.data(); }
  std::span<const std::byte> contentsOf(const format::SegmentT &segment) const {
    return bytes().subspan(segment.offset, segment.size);
  }
  /// Of a segment that ends in a zero, without that.
  std::string_view textOf(uint32_t segment) const {
    return {static_cast<const char *>(segmentAddresses[segment]),
            header().segments[segment]->size - 1};
  }
  /// For each argument that the function's code takes, its weight, or null if
  /// callers pass it.
  const std::vector<const DLTensor *> &boundArguments(size_t function) const {
    return bound[function];
  }

  /// Empty for a state that starts as zeros.
  std::span<const std::byte> firstValueOf(size_t state) const;

  /// The body that serves a call with these values of the symbols.
  const format::BodyT &findBody(size_t function, const int64_t *symbols) const;
  format::NativeFunction codeAt(uint64_t offset) const {
    return reinterpret_cast<format::NativeFunction>(code.data() + offset);
  }
  /// Null if the file carries no cluster's IR.
  Specializations *specializations() const { return specialized.get(); }

  /// Null unless the code that runs here has networks.
  const tensorrt::Engines *engines() const { return networks.get(); }

  bool usesDevice() const { return description.uses_gpu != 0; }
  /// Where the file has the constants of a device, if it has any.
  const void *deviceData() const;
  /// Its kernels and weights on a GPU, which are put there at the first call.
  std::shared_ptr<const cuda::Program> programOn(int device) const;

  Handler handler(size_t customCall) const { return handlers[customCall]; }

  /// The first of that name. Null stands for the main one.
  const plait_function_info &findFunction(const char *wanted) const;
  /// The number of a function that `info()` lists.
  size_t indexOf(const plait_function_info *function) const;

private:
  // On failure these three return the reason.
  std::optional<std::string> findModulesAndHandlers();
  /// Loads the first variant that can run.
  std::optional<std::string> chooseVariant();
  std::optional<std::string> loadVariant(const format::VariantT &variant);

  void bindArguments();

  Memory file;
  std::string name;
  FileContents contents;
  std::shared_ptr<const Weights> weights;
  ShardsOfWeights shards;
  std::vector<std::vector<const DLTensor *>> bound;
  std::vector<const DLTensor *> firstValues;
  std::pmr::monotonic_buffer_resource descriptionStorage;
  plait_executable_info description = {};
  std::vector<const void *> segmentAddresses;
  Memory code;
  const format::VariantT *chosen = nullptr;
  std::shared_ptr<Specializations> specialized;
  std::vector<Handler> handlers;
  /// Why it cannot run here.
  std::optional<std::string> obstacle;
  /// Why it runs without a device for which it has code.
  std::string fallback;
  mutable std::mutex programsMutex;
  mutable std::map<int, std::shared_ptr<const cuda::Program>> programs;
  std::unique_ptr<tensorrt::Engines> networks;
};

} // namespace plait::runtime

struct plait_executable {
  std::shared_ptr<const plait::runtime::Executable> shared;
};
