// Engines and timings, kept on disk or in an executable. Each is sealed with
// the key of what it was made for, and with a checksum.

#pragma once

#include "Memory.h"

#include <array>
#include <cstdint>
#include <vector>

namespace plait::runtime::tensorrt {

using Key = std::array<uint64_t, 2>;
Key keyOf(std::string_view description);

std::vector<std::byte> seal(const Key &key,
                            std::span<const std::byte> contents);
/// Empty if it is damaged, or was made for another key.
std::span<const std::byte> unseal(const Key &key,
                                  std::span<const std::byte> sealed);

/// A sealed file of the cache, or nothing. `kind` is its extension.
Memory readFromCache(const Key &key, std::string_view kind);
/// A failure is only a warning.
void writeToCache(const Key &key, std::string_view kind,
                  std::span<const std::byte> sealed);

} // namespace plait::runtime::tensorrt
