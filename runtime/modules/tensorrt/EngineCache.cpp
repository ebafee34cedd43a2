#include "modules/tensorrt/EngineCache.h"

#include "Error.h"
#include "Files.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <iomanip>

namespace fs = std::filesystem;

namespace plait::runtime::tensorrt {
namespace {

struct Seal {
  Key key;
  uint64_t checksum;
  /// The contents then start at a multiple of 32.
  uint64_t size;

  Seal(const Key &key, std::span<const std::byte> contents)
      : key(key), checksum(XXH3_64bits(contents.data(), contents.size())),
        size(contents.size()) {}
};

/// Empty if there is no place for a cache.
fs::path pathOf(const Key &key, std::string_view kind) {
  for (auto [variable, below] : {std::pair{"PLAIT_CACHE_DIR", "."},
                                 {"XDG_CACHE_HOME", "plait"},
                                 {"HOME", ".cache/plait"}})
    if (const char *folder = std::getenv(variable); folder && *folder)
      return fs::path(folder) / below / "tensorrt" /
             concat(std::hex, std::setfill('0'), std::setw(16), key[0],
                    std::setw(16), key[1], ".", kind);
  return {};
}

} // namespace

Key keyOf(std::string_view description) {
  XXH128_hash_t hash = XXH3_128bits(description.data(), description.size());
  return {hash.high64, hash.low64};
}

std::vector<std::byte> seal(const Key &key,
                            std::span<const std::byte> contents) {
  Seal head(key, contents);
  std::vector<std::byte> sealed(sizeof(head) + contents.size());
  std::memcpy(sealed.data(), &head, sizeof(head));
  std::ranges::copy(contents, sealed.begin() + sizeof(head));
  return sealed;
}

std::span<const std::byte> unseal(const Key &key,
                                  std::span<const std::byte> sealed) {
  if (sealed.size() < sizeof(Seal))
    return {};
  std::span contents = sealed.subspan(sizeof(Seal));
  Seal expected(key, contents);
  return std::memcmp(&expected, sealed.data(), sizeof(Seal)) == 0
             ? contents
             : std::span<const std::byte>();
}

Memory readFromCache(const Key &key, std::string_view kind) {
  try {
    return mapFile(pathOf(key, kind));
  } catch (const Error &) {
    return {};
  }
}

void writeToCache(const Key &key, std::string_view kind,
                  std::span<const std::byte> sealed) {
  fs::path path = pathOf(key, kind);
  if (path.empty())
    return;
  std::error_code reportedByWriting;
  // Engines hold machine code, so no other user may write them.
  if (fs::create_directories(path.parent_path(), reportedByWriting))
    fs::permissions(path.parent_path(), fs::perms::owner_all,
                    reportedByWriting);
  try {
    writeFileAtomically(path, sealed);
  } catch (const Error &error) {
    warn(error.what(), "; set PLAIT_CACHE_DIR to keep TensorRT's engines");
  }
}

} // namespace plait::runtime::tensorrt
