#include "modules/SharedLibrary.h"

#include "Error.h"

#include <dlfcn.h>

#include <cstdlib>

namespace plait::runtime {

void SharedLibrary::open() {
  if (handle)
    return;
  const char *chosen = std::getenv(variable);
  handle = dlopen(chosen && *chosen ? chosen : file, RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    fail(PLAIT_UNSUPPORTED, "cannot open ", title, " (", dlerror(),
         "); install it, or set ", variable, " to its path");
}

void *SharedLibrary::find(const char *name) {
  open();
  void *function = dlsym(handle, name);
  if (!function)
    fail(PLAIT_UNSUPPORTED, title, " is too old: it lacks ", name);
  return function;
}

void SharedLibrary::failIn(const char *function, Code status) const {
  const char *words = describe(status);
  fail(status == outOfMemory ? PLAIT_OUT_OF_MEMORY : PLAIT_EXECUTION_FAILED,
       function, " failed with status ", status, ": ",
       words ? words : "unknown error");
}

} // namespace plait::runtime
