// What the parts of the plugin share: the table of functions, and errors.

#pragma once

#include "plait/plait.hpp"

#include <pjrt_c_api.h>

namespace plait::pjrt {

/// Turns the exception that is being handled into an error.
PJRT_Error *currentError() noexcept;

/// Fills a slot of the table with a lambda that takes the arguments by
/// reference, and may throw.
template <typename Args, typename Body>
void define(PJRT_Error *(*&slot)(Args *), Body) {
  slot = [](Args *args) -> PJRT_Error * {
    try {
      Body()(*args);
      return nullptr;
    } catch (...) {
      return currentError();
    }
  };
}

/// For text that outlives the call.
inline void give(std::string_view text, const char *&data, size_t &size) {
  data = text.data();
  size = text.size();
}

/// For a pointer that outlives the call.
template <typename T>
void giveOne(T *const &item, T *const *&list, size_t &count) {
  list = &item;
  count = 1;
}

void defineClient(PJRT_Api &api);
void defineDevices(PJRT_Api &api);
void defineEvents(PJRT_Api &api);
void defineBuffers(PJRT_Api &api);
void defineExecutables(PJRT_Api &api);

} // namespace plait::pjrt
