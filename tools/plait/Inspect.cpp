#include "Commands.h"
#include "Failure.h"
#include "Terminal.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace plait::tool {

static int64_t maxScratchBytes(const plait_executable_info &info,
                               bool onGPU = false) {
  int64_t bytes = 0;
  for (const auto *function : ArrayRef(info.functions, info.function_count))
    bytes = std::max(bytes, onGPU ? function->max_device_scratch_bytes
                                  : function->max_scratch_bytes);
  return bytes;
}

static int64_t stateBytes(const plait_executable_info &info) {
  int64_t bytes = 0;
  for (const auto *segment : ArrayRef(info.segments, info.segment_count))
    if (is_contained<StringRef>({"mutable", "uninitialized"}, segment->access))
      bytes += segment->bytes;
  return bytes;
}

//===-- Text --------------------------------------------------------------===//

std::string summarize(const plait_executable_info &info) {
  auto describe = [](int64_t bytes) {
    return bytes == PLAIT_UNBOUNDED ? "unbounded"
                                    : "at most " + formatBytes(bytes);
  };
  std::string scratch = describe(maxScratchBytes(info));
  if (int64_t bytes = maxScratchBytes(info, /*onGPU=*/true))
    scratch += " and on the GPU " + describe(bytes);
  auto cpus = map_range(ArrayRef(info.variants, info.variant_count),
                        [](const auto *variant) { return variant->cpu; });
  return formatv("weights {0}, {1}scratch {2}, {3} for {4}",
                 formatBytes(info.weight_bytes),
                 info.state_count == 0
                     ? ""
                     : "state " + formatBytes(stateBytes(info)) + ", ",
                 scratch, counted(info.kernel_count, "kernel"), cpus);
}

static std::string formatList(const char *const *items, size_t count) {
  if (count == 0)
    return "none";
  return formatv("{0}", make_range(items, items + count));
}

static std::string machineOf(const plait_variant_info &variant) {
  return formatv("{0}{1}{2}", variant.device, *variant.device ? " with " : "",
                 variant.cpu);
}

/// Such as "4 ranks: x = 2, y = 2".
static std::string formatMesh(const plait_mesh_info &mesh) {
  std::string text = counted(mesh.ranks, "rank");
  for (size_t axis = 0; axis < mesh.axis_count; ++axis)
    text += formatv("{0} {1} = {2}", axis == 0 ? ':' : ',',
                    mesh.axis_names[axis], mesh.axis_sizes[axis]);
  return text + (mesh.is_replicated
                     ? "; each computes all, so any number will do"
                     : "");
}

/// Such as "argument 0 (field) is cut by [x, -]".
static std::vector<std::string>
formatShardings(StringRef kind, ArrayRef<const plait_tensor_info *> tensors) {
  std::vector<std::string> texts;
  for (auto [number, tensor] : enumerate(tensors))
    if (const plait_sharding_info *sharding = tensor->sharding)
      texts.push_back(formatv(
          "{0} {1}{2} is cut by [{3}]", kind, number,
          *tensor->name ? formatv(" ({0})", tensor->name).str() : "",
          map_range(ArrayRef(sharding->axes, sharding->ndim),
                    [](const char *axes) { return *axes ? axes : "-"; })));
  return texts;
}

static void printText(const plait_executable_info &info) {
  auto line = [](StringRef label, const Twine &text) {
    outs() << formatv("{0,-9} {1}\n", label, text);
  };
  line("file", formatv("{0}: {1}, format {2}, written by {3}", info.name,
                       formatBytes(info.file_bytes), info.format_version,
                       info.producer));
  for (const auto *function : ArrayRef(info.functions, info.function_count)) {
    line("function", function->signature);
    if (function->mesh)
      line("mesh", formatMesh(*function->mesh));
    for (const std::string &text : concat<std::string>(
             formatShardings("argument",
                             {function->arguments, function->argument_count}),
             formatShardings("result",
                             {function->results, function->result_count})))
      line("shard", text);
    for (const auto *symbol :
         ArrayRef(function->symbols, function->symbol_count))
      line("bound",
           formatv("{0} = {1}{2}, typically {3}", symbol->name, symbol->min,
                   symbol->max == PLAIT_UNBOUNDED ? " or more"
                                                  : ".." + itostr(symbol->max),
                   symbol->typical));
  }
  for (StringRef sizes :
       ArrayRef(info.specializations, info.specialization_count))
    line("static", sizes);
  if (info.specializes)
    line("static", "hot sizes, at run time");
  line("contents", summarize(info));
  line("targets", formatList(info.targets, info.target_count));
  line("modules", formatList(info.modules, info.module_count));
  if (info.provider)
    line("provider", info.provider);
  for (const auto *variant : ArrayRef(info.variants, info.variant_count))
    line("variant",
         formatv("{0} ({1}){2}: {3}", machineOf(*variant),
                 variant->architecture,
                 variant == info.chosen_variant ? ", runs here" : "",
                 formatList(variant->features, variant->feature_count)));
  for (const auto *segment : ArrayRef(info.segments, info.segment_count))
    line("segment", formatv("{0}: {1}, {2}", segment->name,
                            formatBytes(segment->bytes), segment->access));
}

//===-- JSON --------------------------------------------------------------===//

static json::Value boundToJSON(int64_t bound) {
  return bound == PLAIT_UNBOUNDED ? json::Value(nullptr) : bound;
}

static json::Value toJSON(const plait_sharding_info *sharding) {
  if (!sharding)
    return nullptr;
  return json::Object{
      {"parts", json::Array(ArrayRef(sharding->parts, sharding->ndim))},
      {"axes", json::Array(ArrayRef(sharding->axes, sharding->ndim))},
      {"shards", json::Array(ArrayRef(sharding->shards, sharding->ranks))},
      {"stacked", sharding->is_stacked != 0}};
}

static json::Value toJSON(const plait_mesh_info *mesh) {
  if (!mesh)
    return nullptr;
  return json::Object{
      {"ranks", mesh->ranks},
      {"axis_names", json::Array(ArrayRef(mesh->axis_names, mesh->axis_count))},
      {"axis_sizes", json::Array(ArrayRef(mesh->axis_sizes, mesh->axis_count))},
      {"replicated", mesh->is_replicated != 0}};
}

/// A static size is a number, and any other is its expression.
static json::Value toJSON(const plait_tensor_info *tensor) {
  json::Array shape;
  for (int32_t index = 0; index < tensor->rank; ++index)
    shape.push_back(tensor->shape[index] == PLAIT_DYNAMIC
                        ? json::Value(tensor->shape_text[index])
                        : tensor->shape[index]);
  return json::Object{{"name", tensor->name},
                      {"dtype", plait_dtype_name(tensor->dtype)},
                      {"shape", std::move(shape)},
                      {"sharding", toJSON(tensor->sharding)}};
}

static json::Value toJSON(const plait_segment_info *segment) {
  return json::Object{{"name", segment->name},
                      {"access", segment->access},
                      {"bytes", segment->bytes},
                      {"alignment", segment->alignment}};
}

static json::Value toJSON(const plait_kernel_info *kernel) {
  return json::Object{{"name", kernel->name},
                      {"summary", kernel->summary},
                      {"location", kernel->location}};
}

static json::Value toJSON(const char *text) { return text; }
static json::Value toJSON(const plait_function_info *function);
static json::Value toJSON(const plait_variant_info *variant);

template <typename T>
static json::Array listToJSON(const T *const *items, size_t count) {
  json::Array list;
  for (const T *item : ArrayRef(items, count))
    list.push_back(toJSON(item));
  return list;
}

static json::Value toJSON(const plait_function_info *function) {
  json::Object bounds;
  for (const auto *symbol : ArrayRef(function->symbols, function->symbol_count))
    bounds[std::string(symbol->name)] =
        json::Object{{"min", symbol->min},
                     {"typical", symbol->typical},
                     {"max", boundToJSON(symbol->max)}};
  return json::Object{
      {"name", function->name},
      {"signature", function->signature},
      {"arguments", listToJSON(function->arguments, function->argument_count)},
      {"results", listToJSON(function->results, function->result_count)},
      {"bounds", std::move(bounds)},
      {"mesh", toJSON(function->mesh)},
      {"tree",
       expectedToOptional(json::parse(function->tree)).value_or(nullptr)},
      {"scratch_bytes", boundToJSON(function->max_scratch_bytes)},
      {"device_scratch_bytes",
       boundToJSON(function->max_device_scratch_bytes)}};
}

static json::Value toJSON(const plait_variant_info *variant) {
  return json::Object{
      {"architecture", variant->architecture},
      {"cpu", variant->cpu},
      {"device", variant->device},
      {"features", listToJSON(variant->features, variant->feature_count)}};
}

static json::Value toJSON(const plait_executable_info &info) {
  return json::Object{
      {"format_version", info.format_version},
      {"producer", info.producer},
      {"file_bytes", info.file_bytes},
      {"weight_bytes", info.weight_bytes},
      {"scratch_bytes", boundToJSON(maxScratchBytes(info))},
      {"state_bytes", stateBytes(info)},
      {"states", listToJSON(info.states, info.state_count)},
      {"specializations",
       listToJSON(info.specializations, info.specialization_count)},
      {"specializes", info.specializes != 0},
      {"runs_here", info.chosen_variant != nullptr},
      {"targets", listToJSON(info.targets, info.target_count)},
      {"modules", listToJSON(info.modules, info.module_count)},
      {"handlers", listToJSON(info.handlers, info.handler_count)},
      {"functions", listToJSON(info.functions, info.function_count)},
      {"variants", listToJSON(info.variants, info.variant_count)},
      {"segments", listToJSON(info.segments, info.segment_count)},
      {"kernels", listToJSON(info.kernels, info.kernel_count)}};
}

//===-- Lua ---------------------------------------------------------------===//

static void printScripts(const plait_executable_info &info) {
  if (info.variants[0]->script_count == 0)
    fail(Refused, "{0} has no Lua; compile it with --host lua", info.name);
  ListSeparator separator("\n");
  for (const auto *variant : ArrayRef(info.variants, info.variant_count))
    for (const auto *script :
         ArrayRef(variant->scripts, variant->script_count)) {
      outs() << separator << "-- ";
      printEscapedString(script->name, outs());
      outs() << ", for " << machineOf(*variant) << "\n" << script->text;
    }
}

void inspectCommand(const std::string &path, Listing listing) {
  Executable executable = load(path);
  if (listing == Listing::Lua)
    printScripts(describe(executable));
  else if (listing == Listing::JSON)
    outs() << formatv("{0:2}\n", toJSON(describe(executable)));
  else
    printText(describe(executable));
}

} // namespace plait::tool
