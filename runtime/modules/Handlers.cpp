#include "modules/Handlers.h"

#include "Executable.h"
#include "Tensors.h"
#include "modules/Check.h"

#include <dlfcn.h>

#include <array>
#include <filesystem>
#include <map>
#include <memory_resource>
#include <mutex>

namespace plait::runtime {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::string, Handler, std::less<>> handlers = {
      {format::kCheck, {runCheck, nullptr}}};
};

/// Never destroyed, since other threads may load files while the process ends.
Registry &registry() {
  static auto *const instance = new Registry;
  return *instance;
}

void callHandler(ModuleContext &context, void *const *buffers,
                 const int64_t *shapes, size_t number) {
  const format::CustomCallT &declared =
      *context.executable->header().custom_calls.at(number);
  // Only a call with very many tensors allocates.
  std::array<std::byte, 64 * sizeof(DLTensor)> room;
  std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
  std::pmr::vector<DLTensor> tensors(&memory);
  tensors.reserve(declared.operands.size() + declared.results.size());
  for (const auto *slots : {&declared.operands, &declared.results}) {
    for (const format::Slot &slot : *slots) {
      tensors.push_back(
          hostTensor(*buffers++, toDLPack(slot.type()), {shapes, slot.rank()}));
      shapes += slot.rank();
    }
    // Each list ends in the scalar that orders side effects.
    ++buffers;
  }
  *static_cast<bool *>(buffers[-1]) = false;

  Handler handler = context.executable->handler(number);
  plait_custom_call call = {
      declared.name.c_str(),    declared.config.c_str(),
      declared.config.size(),   tensors.data(),
      declared.operands.size(), tensors.data() + declared.operands.size(),
      declared.results.size(),  handler.userData};
  if (const char *message = handler.function(&call))
    fail(PLAIT_EXECUTION_FAILED, message);
}

int32_t call(format::CallContext *context, void *const *buffers,
             const int64_t *shapes, const int64_t *options) {
  return statusOf(context, [&] {
    auto &call = *static_cast<ModuleContext *>(context);
    callHandler(call, buffers, shapes,
                call.body->first_custom_call + options[0]);
  });
}

format::ModuleFunction findFunction(std::string_view name) {
  return name == "call" ? call : nullptr;
}

} // namespace

constinit const Module kCustomModule = {"custom", [] {}, findFunction};

void registerHandler(std::string_view name, Handler handler) {
  std::scoped_lock lock(registry().mutex);
  registry().handlers[std::string(name)] = handler;
}

std::optional<Handler> findHandler(std::string_view name) {
  std::scoped_lock lock(registry().mutex);
  auto found = registry().handlers.find(name);
  if (found == registry().handlers.end())
    return std::nullopt;
  return found->second;
}

const plait_handler_entry *loadHandlers(const std::string &path) {
  // dlopen would search for a bare name, and remember a relative one.
  std::filesystem::path file = std::filesystem::current_path() / path;
  void *library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    fail(PLAIT_IO_ERROR, "cannot load handlers: ", dlerror());
  const auto *table = static_cast<const plait_handler_entry *>(
      dlsym(library, "plait_handlers"));
  if (!table)
    refuse(path, " does not export the table plait_handlers");
  for (const auto *entry = table; entry->name; ++entry)
    if (!entry->handler)
      refuse("the handler of '", entry->name, "' in ", path, " is null");
  for (const auto *entry = table; entry->name; ++entry)
    registerHandler(entry->name, {entry->handler, entry->user_data});
  return table;
}

} // namespace plait::runtime
