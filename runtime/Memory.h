// Page-aligned memory, from the system or from a file.

#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace plait::runtime {

/// Bytes that stay valid while a copy of this object lives.
struct Memory {
  std::shared_ptr<std::byte> owner;
  size_t size = 0;

  std::byte *data() const { return owner.get(); }
  std::span<const std::byte> bytes() const { return {data(), size}; }
};

/// Zeroed, writable memory, on huge pages if it is large. An error names the
/// `purpose`.
Memory allocatePages(size_t size, std::string_view purpose);
Memory copyToPages(std::span<const std::byte> bytes, std::string_view purpose);

/// Takes over what `mmap` has returned.
std::shared_ptr<std::byte> ownMapping(void *start, size_t size);

} // namespace plait::runtime
