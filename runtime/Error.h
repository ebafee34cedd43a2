// Inside the runtime a failure is an exception, which the C API turns into a
// value. None is thrown while generated code is on the stack.

#pragma once

#include "plait/runtime.h"

#include <cerrno>
#include <cstdio>
#include <functional>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace plait::runtime {

class Error : public std::runtime_error {
public:
  Error(plait_status status, const std::string &message)
      : std::runtime_error(message), status(status) {}

  plait_status status;
};

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// The text of `show(item)` for each item, with `between` between.
template <typename Range, typename Show = std::identity>
std::string join(const Range &items, Show show = {},
                 const char *between = ", ") {
  std::string text;
  const char *separator = "";
  for (const auto &item : items) {
    text += concat(separator, show(item));
    separator = between;
  }
  return text;
}

/// Puts `value` in place of each {0}, or {1}, or other `number`.
inline void fillSlot(std::string &text, size_t number,
                     const std::string &value) {
  std::string slot = concat("{", number, "}");
  for (size_t at = text.find(slot); at != std::string::npos;
       at = text.find(slot, at + value.size()))
    text.replace(at, slot.size(), value);
}

/// "1 argument", "2 arguments".
inline std::string counted(size_t count, std::string_view noun) {
  return concat(count, " ", noun, count == 1 ? "" : "s");
}

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(plait_status status,
                                                 const Parts &...parts) {
  throw Error(status, concat(parts...));
}

template <typename... Parts>
[[noreturn]] void refuse(const Parts &...parts) {
  fail(PLAIT_INVALID_ARGUMENT, parts...);
}

/// For what happens inside a call, whose caller has no other way to hear of it.
template <typename... Parts>
void warn(const Parts &...parts) {
  std::fputs(concat("warning: ", parts..., "\n").c_str(), stderr);
}

/// Fails, and gives errno as the cause.
template <typename... Parts>
[[noreturn]] void failWithErrno(plait_status status, const Parts &...parts) {
  int cause = errno;
  fail(status, parts..., ": ", std::generic_category().message(cause));
}

} // namespace plait::runtime
