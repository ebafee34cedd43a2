#include "Cache.h"

#define XXH_INLINE_ALL
#include <cpuid.h>
#include <dlfcn.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>
#include <regex>

namespace fs = std::filesystem;

namespace plait::pjrt {

static std::string variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

static uint64_t parseCapacity(const std::string &text) {
  constexpr uint64_t kDefault = uint64_t{1} << 30;
  if (text.empty())
    return kDefault;
  std::smatch parts;
  if (!std::regex_match(text, parts,
                        std::regex(R"(\s*(\d{1,12})\s*(?:([kmg])i?)?b?\s*)",
                                   std::regex::icase)))
    throw Error(PLAIT_INVALID_ARGUMENT,
                "PLAIT_CACHE_SIZE is '" + text +
                    "'; it must be like 500MiB or 2GiB, or 0 for no cache");
  size_t shift = 0;
  if (parts[2].matched)
    shift = 10 * (1 + std::string_view("kKmMgG").find(parts.str(2)) / 2);
  // Too large a number counts as the largest.
  return std::min<uint64_t>(std::stoull(parts[1]), UINT64_MAX >> shift)
         << shift;
}

static fs::path defaultFolder() {
  if (std::string caches = variable("XDG_CACHE_HOME"); !caches.empty())
    return fs::path(caches) / "plait";
  std::string home = variable("HOME");
  return home.empty() ? fs::path() : fs::path(home) / ".cache/plait";
}

/// Changes whenever the same program could compile to other code.
static uint64_t identifyCompiler() {
  Dl_info library = {};
  dladdr(reinterpret_cast<void *>(plait_compile), &library);
  std::error_code unknown;
  unsigned model = 0, unused = 0;
  __get_cpuid(1, &model, &unused, &unused, &unused);
  std::array<uint64_t, 3> facts = {
      fs::file_size(library.dli_fname, unknown),
      static_cast<uint64_t>(fs::last_write_time(library.dli_fname, unknown)
                                .time_since_epoch()
                                .count()),
      model};
  return XXH3_64bits(facts.data(), sizeof(facts));
}

Cache::Cache()
    : folder(variable("PLAIT_CACHE_DIR")),
      capacity(parseCapacity(variable("PLAIT_CACHE_SIZE"))),
      seed(identifyCompiler()) {
  if (capacity == 0)
    folder.clear();
  else if (folder.empty())
    folder = defaultFolder();
}

constexpr size_t kKeyLength = 32;

std::string Cache::keyOf(std::string_view program,
                         std::string_view options) const {
  XXH128_hash_t hash = XXH3_128bits_withSeed(
      program.data(), program.size(),
      XXH3_64bits_withSeed(options.data(), options.size(), seed));
  std::string key(kKeyLength, '0');
  std::snprintf(key.data(), kKeyLength + 1, "%016lx%016lx", hash.high64,
                hash.low64);
  return key;
}

/// The folder may hold a user's own files too.
static bool isEntry(const fs::path &path) {
  std::string stem = path.stem();
  return path.extension() == ".plait" && stem.size() == kKeyLength &&
         stem.find_first_not_of("0123456789abcdef") == std::string::npos;
}

/// Each listing of the folder leaves this share of the capacity free.
constexpr uint64_t kSlack = 16;

void Cache::evict() const {
  std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> entries;
  std::error_code gone;
  for (fs::directory_iterator at(folder, gone), end; at != end;
       at.increment(gone))
    if (uint64_t bytes = at->file_size(gone); !gone && isEntry(at->path()))
      entries.emplace_back(at->last_write_time(gone), bytes, at->path());
  std::ranges::sort(entries, std::greater());
  uint64_t total = 0;
  for (const auto &[time, bytes, path] : entries) {
    total += bytes;
    if (total > capacity - capacity / kSlack)
      fs::remove(path, gone);
  }
}

Executable Cache::findOrAdd(const std::string &key,
                            const std::function<Executable()> &compile) const {
  if (folder.empty())
    return compile();
  fs::path path = folder / (key + ".plait");
  std::error_code ignored;
  plait_executable *found = nullptr;
  plait_error_destroy(plait_executable_load(path.c_str(), 0, &found));
  if (found) {
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    return Executable(found);
  }

  Executable executable = compile();
  uint64_t bytes = executable.info().file_bytes;
  if (bytes > capacity / 2)
    return executable;
  // Entries hold machine code, so no other user may write them.
  if (fs::create_directories(folder, ignored))
    fs::permissions(folder, fs::perms::owner_all, ignored);
  plait_error *failure = plait_executable_save(executable.get(), path.c_str());
  plait_error_destroy(failure);
  // Listing is slow, and no process knows what the others have added. By
  // chance it happens several times while the slack fills.
  constexpr uint64_t kListingsPerSlack = 8;
  std::random_device random;
  std::uniform_int_distribution<uint64_t> position(0, capacity / kSlack /
                                                          kListingsPerSlack);
  if (!failure && position(random) < bytes)
    evict();
  return executable;
}

} // namespace plait::pjrt
