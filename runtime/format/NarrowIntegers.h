// safetensors has no integers of under 8 bits, so such weights come as bytes.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace plait::format {

/// What is wrong with the first byte that an integer of `bits` cannot hold.
inline std::optional<std::string> findTooWide(std::span<const uint8_t> bytes,
                                              int bits, bool isSigned) {
  int least = isSigned ? -(1 << (bits - 1)) : 0, most = least + (1 << bits) - 1;
  for (uint8_t byte : bytes)
    if (int value = isSigned && byte > INT8_MAX ? byte - 256 : byte;
        value < least || value > most)
      return "holds " + std::to_string(value) + "; " + std::to_string(bits) +
             " bits allow " + std::to_string(least) + ".." +
             std::to_string(most);
  return std::nullopt;
}

} // namespace plait::format
