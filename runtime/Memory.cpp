#include "Memory.h"

#include "Error.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>

namespace plait::runtime {

constexpr size_t kHugePageSize = size_t{2} << 20;

std::shared_ptr<std::byte> ownMapping(void *start, size_t size) {
  return {static_cast<std::byte *>(start),
          [size](std::byte *mapping) { munmap(mapping, size); }};
}

Memory allocatePages(size_t size, std::string_view purpose) {
  if (size == 0)
    return {};
  // A huge page must be aligned, and lie wholly inside the mapping.
  bool huge = size >= kHugePageSize && size <= PTRDIFF_MAX;
  size_t mapped = huge ? size + 2 * kHugePageSize : size;
  void *start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    fail(PLAIT_OUT_OF_MEMORY, "cannot allocate ", size, " bytes for ", purpose);
  std::shared_ptr<std::byte> mapping = ownMapping(start, mapped);
  if (!huge)
    return {mapping, size};

  madvise(start, mapped, MADV_HUGEPAGE);
  std::align(kHugePageSize, size, start, mapped);
  return {{mapping, static_cast<std::byte *>(start)}, size};
}

Memory copyToPages(std::span<const std::byte> bytes, std::string_view purpose) {
  Memory copy = allocatePages(bytes.size(), purpose);
  std::ranges::copy(bytes, copy.data());
  return copy;
}

} // namespace plait::runtime
