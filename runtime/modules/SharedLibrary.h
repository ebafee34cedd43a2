// Outside libraries are opened only when a file needs them, and Plait builds
// without their headers.

#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace plait::runtime {

/// Every status, flag and enumerator.
using Code = int;

class SharedLibrary {
public:
  /// `variable` may name another file than `file`. `describe` puts a
  /// status into words. A library with a `hallmark` has state that the
  /// caller shares, so any in the process that has this symbol comes first.
  constexpr SharedLibrary(const char *title, const char *file,
                          const char *variable, Code outOfMemory,
                          const char *(*describe)(Code),
                          const char *hallmark = nullptr)
      : title(title), file(file), variable(variable), outOfMemory(outOfMemory),
        describe(describe), hallmark(hallmark) {}

  /// Fails with a phrase that follows "which", and may be tried again.
  void open();
  void *find(const char *name);
  [[noreturn]] void failIn(const char *function, Code status) const;

private:
  const char *title, *file, *variable;
  Code outOfMemory;
  const char *(*describe)(Code);
  const char *hallmark;
  std::atomic<void *> handle = nullptr;
};

template <typename Signature>
class Function;

template <typename Result, typename... Arguments>
class Function<Result(Arguments...)> {
public:
  constexpr Function(SharedLibrary &library, const char *name)
      : library(library), name(name) {}

  Result unchecked(Arguments... arguments) {
    void *known = address.load(std::memory_order_relaxed);
    if (!known)
      address.store(known = library.find(name), std::memory_order_relaxed);
    return reinterpret_cast<Result (*)(Arguments...)>(known)(arguments...);
  }
  void operator()(Arguments... arguments) {
    if (Code status = unchecked(arguments...))
      library.failIn(name, status);
  }

private:
  SharedLibrary &library;
  const char *name;
  std::atomic<void *> address = nullptr;
};

/// Declares a function of `library`, under the name of its symbol.
#define PLAIT_IMPORT(library, name, ...)                                       \
  inline constinit Function<__VA_ARGS__> name(library, #name)

/// Destroys an object of a library. Nothing can be done about a failure.
template <auto &destroy>
struct Destroyer {
  void operator()(void *object) const noexcept {
    try {
      destroy.unchecked(object);
    } catch (...) { // NOLINT(bugprone-empty-catch)
    }
  }
};
template <auto &destroy>
using Owned = std::unique_ptr<void, Destroyer<destroy>>;

/// Calls a function whose first parameter receives a new object.
template <auto &destroy>
Owned<destroy> create(auto &function, auto... arguments) {
  void *object = nullptr;
  function(&object, arguments...);
  return Owned<destroy>(object);
}

} // namespace plait::runtime
