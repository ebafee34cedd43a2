#include "modules/SharedLibrary.h"

#include "Error.h"

#include <dlfcn.h>

#include <cstdlib>

namespace plait::runtime {

void SharedLibrary::open() {
  if (handle)
    return;
  const char *chosen = std::getenv(variable);
  void *opened = hallmark ? dlsym(RTLD_DEFAULT, hallmark) : nullptr;
  if (!opened)
    opened = dlopen(chosen && *chosen ? chosen : file,
                    RTLD_NOW | (hallmark ? RTLD_GLOBAL : RTLD_LOCAL));
  if (!opened)
    fail(PLAIT_UNSUPPORTED, "cannot open ", title, " (", dlerror(),
         "); install it, or set ", variable, " to its path");
  handle = hallmark ? dlopen(nullptr, RTLD_NOW) : opened;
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
