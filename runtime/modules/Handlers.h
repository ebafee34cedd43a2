// The module "custom": hands custom calls to the handlers that users register.

#pragma once

#include "modules/Modules.h"
#include "plait/runtime.h"

#include <optional>
#include <string>
#include <string_view>

namespace plait::runtime {

struct Handler {
  plait_handler function;
  void *userData;
};

/// Executables that are already loaded keep the handler that they found.
void registerHandler(std::string_view name, Handler handler);
std::optional<Handler> findHandler(std::string_view name);

/// Registers the table of a shared library, which stays open, and returns it.
const plait_handler_entry *loadHandlers(const std::string &path);

/// The module's one function is "call".
extern const Module kCustomModule;

} // namespace plait::runtime
