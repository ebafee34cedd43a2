#include "Description.h"

#include "Error.h"
#include "HeaderQueries.h"
#include "Shards.h"
#include "Tensors.h"
#include "format/CallingConvention.h"

#include <algorithm>

namespace plait::runtime {

std::string signatureOf(const format::FunctionT &function) {
  auto show = [](const auto &tensor) {
    return concat(tensor->name, tensor->name.empty() ? "" : ": ",
                  describeType(*tensor));
  };
  std::string results = join(function.results, show);
  if (function.results.size() != 1 || !function.results[0]->name.empty())
    results = concat("(", results, ")");
  return concat(function.name, "(", join(function.arguments, show), ") -> ",
                results);
}

namespace {

/// Such as "main" or "main: batch = 1, length = 16".
std::string nameOf(const format::BodyT &body, const format::HeaderT &header) {
  const format::FunctionT &function = *header.functions[body.function];
  return concat(function.name, body.fixed.empty() ? "" : ": ",
                join(body.fixed, [&](format::FixedSize fixed) {
                  return concat(function.symbols[fixed.symbol()]->name, " = ",
                                fixed.value());
                }));
}

/// All variants have the same.
std::vector<std::string> describeFixedSizes(const format::HeaderT &header) {
  std::vector<std::string> texts;
  for (const auto &body : header.variants.front()->bodies)
    if (!body->fixed.empty())
      texts.push_back(nameOf(*body, header));
  return texts;
}

class Describer {
public:
  Describer(std::span<const std::byte> file, std::pmr::memory_resource &storage)
      : file(file), allocator(&storage) {}

  plait_executable_info describe(const FileContents &contents);

private:
  template <typename Range, typename Convert>
  auto *array(const Range &items, Convert convert) {
    using Element = decltype(convert(items[0]));
    auto *elements = allocator.allocate_object<Element>(items.size());
    std::ranges::transform(items, elements, convert);
    return elements;
  }

  const char *const *list(const std::vector<std::string> &strings) {
    return array(strings, [](const std::string &text) { return text.c_str(); });
  }

  const char *keep(const std::string &text) {
    auto *copy = allocator.allocate_object<char>(text.size() + 1);
    std::copy_n(text.c_str(), text.size() + 1, copy);
    return copy;
  }

  template <typename Table, typename... Context>
  auto list(const std::vector<std::unique_ptr<Table>> &tables,
            const Context &...context) {
    return array(tables, [&](const std::unique_ptr<Table> &table) {
      auto info = describe(*table, context...);
      const auto *kept = allocator.new_object<decltype(info)>(info);
      return kept;
    });
  }

  template <typename Info, typename Table>
  const Info *optional(const std::unique_ptr<Table> &table) {
    return table ? allocator.new_object<Info>(describe(*table)) : nullptr;
  }

  plait_tensor_info describe(const format::TensorT &tensor,
                             const format::FunctionT &function) {
    auto staticSize = [&](const auto &dimension) -> int64_t {
      const format::SizeNode &node = function.sizes[dimension->size];
      return node.kind() == format::SizeKind::Constant && !dimension->actual
                 ? node.a()
                 : PLAIT_DYNAMIC;
    };
    auto text = [](const auto &dimension) { return dimension->text.c_str(); };
    return {tensor.name.c_str(),
            toDLPack(tensor.type),
            static_cast<int32_t>(tensor.shape.size()),
            array(tensor.shape, staticSize),
            array(tensor.shape, text),
            tensor.donated,
            optional<plait_sharding_info>(tensor.sharding)};
  }

  plait_sharding_info describe(const format::ShardingT &sharding) {
    return describeSharding(sharding, list(sharding.axes));
  }

  plait_mesh_info describe(const format::MeshT &mesh) {
    return {countRanks(mesh),  mesh.axes.size(),   list(mesh.axes),
            mesh.sizes.data(), mesh.is_replicated, mesh.needs_mpi};
  }

  static plait_symbol_info describe(const format::SymbolT &symbol) {
    bool isElement = symbol.origin == format::Origin::Element;
    return {symbol.name.c_str(), symbol.min,
            symbol.typical,      symbol.max,
            symbol.argument,     isElement ? int64_t{symbol.dimension} : -1};
  }

  plait_function_info describe(const format::FunctionT &function,
                               const format::HeaderT &header) {
    int64_t scratch = 0, deviceScratch = 0;
    auto raise = [](int64_t &bytes, int64_t most) {
      bytes = std::max(bytes, most < 0 ? PLAIT_UNBOUNDED : most);
    };
    bool decidesShapes = false;
    // A call may go to any function of this name.
    for (const auto &namesake : header.functions) {
      if (namesake->name != function.name)
        continue;
      raise(scratch, namesake->max_scratch_bytes);
      raise(deviceScratch, namesake->max_device_scratch_bytes);
      for (const auto &result : namesake->results)
        for (const auto &dimension : result->shape)
          decidesShapes |= dimension->actual.has_value();
    }
    return {function.name.c_str(),
            keep(signatureOf(function)),
            function.arguments.size(),
            list(function.arguments, function),
            function.results.size(),
            list(function.results, function),
            countEntrySymbols(function),
            list(function.symbols),
            scratch,
            function.tree.c_str(),
            decidesShapes,
            deviceScratch,
            optional<plait_mesh_info>(function.mesh)};
  }

  plait_script_info describe(const format::BodyT &body,
                             const format::HeaderT &header) {
    const format::SegmentT &text = *header.segments[body.script->segment];
    return {keep(nameOf(body, header)),
            reinterpret_cast<const char *>(file.data() + text.offset)};
  }

  plait_variant_info describe(const format::VariantT &variant,
                              const format::HeaderT &header) {
    bool hasScripts = std::ranges::all_of(
        variant.bodies, [](const auto &body) { return bool{body->script}; });
    return {variant.architecture.c_str(),
            variant.cpu.c_str(),
            variant.features.size(),
            list(variant.features),
            deviceOf(variant),
            hasScripts ? variant.bodies.size() : 0,
            hasScripts ? list(variant.bodies, header) : nullptr};
  }

  static plait_segment_info describe(const format::SegmentT &segment) {
    constexpr const char *kAccess[] = {
        "read-only",   "code",        "mutable", "uninitialized", "ir",
        "device-data", "device-code", "lua",     "network",       "engine"};
    return {segment.name.c_str(), kAccess[static_cast<size_t>(segment.access)],
            static_cast<int64_t>(segment.size), segment.alignment};
  }

  plait_tensor_info describe(const format::StateT &state) {
    auto text = [&](int64_t size) { return keep(std::to_string(size)); };
    return {state.name.c_str(),
            toDLPack(state.type),
            static_cast<int32_t>(state.shape.size()),
            state.shape.data(),
            array(state.shape, text),
            false,
            nullptr};
  }

  static plait_kernel_info describe(const format::KernelT &kernel) {
    return {kernel.name.c_str(), kernel.summary.c_str(),
            kernel.location.c_str(), kernel.on_device};
  }

  std::span<const std::byte> file;
  std::pmr::polymorphic_allocator<> allocator;
};

plait_executable_info Describer::describe(const FileContents &contents) {
  const format::HeaderT &header = contents.header;
  plait_executable_info info = {};
  info.producer = header.producer.c_str();
  info.format_version = contents.version;
  for (const auto &segment : header.segments)
    if (segment->access == format::Access::ReadOnly ||
        segment->access == format::Access::DeviceData ||
        segment->access == format::Access::Network)
      info.weight_bytes += static_cast<int64_t>(segment->size);
  info.function_count = header.functions.size();
  info.functions = list(header.functions, header);
  info.target_count = header.targets.size();
  info.targets = list(header.targets);
  info.module_count = header.modules.size();
  info.modules = list(header.modules);
  info.variant_count = header.variants.size();
  info.variants = list(header.variants, header);
  info.segment_count = header.segments.size();
  info.segments = list(header.segments);
  info.kernel_count = header.kernels.size();
  info.kernels = list(header.kernels);
  std::vector<std::string> handlers;
  for (const auto &call : header.custom_calls)
    if (call->name != format::kCheck &&
        std::ranges::count(handlers, call->name) == 0)
      handlers.push_back(call->name);
  info.handler_count = handlers.size();
  info.handlers =
      array(handlers, [&](const std::string &name) { return keep(name); });
  info.state_count = header.states.size();
  info.states = list(header.states);
  std::vector<std::string> fixed = describeFixedSizes(header);
  info.specialization_count = fixed.size();
  info.specializations =
      array(fixed, [&](const std::string &text) { return keep(text); });
  info.network_count = header.networks.size();
  info.specializes = !header.clusters.empty();
  return info;
}

} // namespace

plait_executable_info describe(const FileContents &contents,
                               std::span<const std::byte> file,
                               std::pmr::monotonic_buffer_resource &storage) {
  return Describer(file, storage).describe(contents);
}

} // namespace plait::runtime
