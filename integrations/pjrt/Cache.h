// Compiled programs on disk. An entry is an executable file, so it appears
// atomically and any damage shows when it is loaded. Processes need no lock,
// since an entry may be deleted at any time.

#pragma once

#include "plait/plait.hpp"

#include <filesystem>
#include <functional>

namespace plait::pjrt {

class Cache {
public:
  /// As PLAIT_CACHE_DIR and PLAIT_CACHE_SIZE say. Throws if one is malformed.
  Cache();

  /// Names a program, for this build of the compiler on this processor.
  std::string keyOf(std::string_view program, std::string_view options) const;

  /// A cache that cannot be read or written only costs time.
  Executable findOrAdd(const std::string &key,
                       const std::function<Executable()> &compile) const;

private:
  void evict() const;

  /// Empty if there is no cache.
  std::filesystem::path folder;
  uint64_t capacity;
  uint64_t seed;
};

} // namespace plait::pjrt
