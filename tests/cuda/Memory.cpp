// A device address lies in pages that nothing may touch. The bytes are
// elsewhere.

#include "StandIn.h"

#include "llvm/Support/MathExtras.h"

#include <sys/mman.h>

#include <cstring>
#include <map>
#include <utility>
#include <vector>

namespace plait::stand_in {
namespace {

constexpr size_t kPage = 4096, kAlignment = 16;

struct Allocation {
  size_t bytes;
  int device;
  /// With a guard page at each end.
  std::byte *pages = nullptr;

  size_t span() const { return llvm::alignTo(bytes, kPage) + 2 * kPage; }
  std::byte *data() const {
    return pages + span() - kPage - llvm::alignTo(bytes, kAlignment);
  }
};

auto &allocations =
    *new std::map<const std::byte *, Allocation, std::greater<>>;
auto &pinned = *new std::map<const std::byte *, size_t, std::greater<>>;
int64_t bytesInUse = 0;

std::byte *reserve(size_t bytes) {
  void *pages =
      mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED)
    throw Failure{kOutOfMemory, "out of memory"};
  return static_cast<std::byte *>(pages);
}

bool isPinned(const std::byte *address) {
  auto found = pinned.lower_bound(address);
  return found != pinned.end() && address < found->first + found->second;
}

} // namespace

std::byte *translate(const void *address, size_t bytes) {
  const auto *start = static_cast<const std::byte *>(address);
  if (!start && bytes == 0)
    return nullptr;
  auto found = allocations.lower_bound(start);
  require(found != allocations.end() &&
              start <= found->first + found->second.bytes,
          "an address is not the device's");
  const auto &[base, allocation] = *found;
  require(allocation.device == currentDevice(),
          "an address is another device's");
  require(start + bytes <= base + allocation.bytes,
          "an access overruns its allocation");
  return allocation.data() + (start - base);
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuMemAlloc_v2(std::byte **address, size_t bytes) {
  return answer([&] {
    requireNoCapture();
    require(bytes > 0, "cannot allocate no bytes");
    Allocation allocation = {bytes, currentDevice()};
    if (std::cmp_greater(bytes + bytesInUse,
                         setting("MEMORY", int64_t{16} << 30)))
      throw Failure{kOutOfMemory, "out of memory"};
    allocation.pages = reserve(allocation.span());
    mprotect(allocation.pages + kPage, allocation.span() - 2 * kPage,
             PROT_READ | PROT_WRITE);
    std::memset(allocation.data(), 0xFF, bytes);
    *address = reserve(allocation.span());
    allocations[*address] = allocation;
    bytesInUse += static_cast<int64_t>(bytes);
    count("allocations");
  });
}

int cuMemFree_v2(std::byte *address) {
  return answer([&] {
    translate(address, 0);
    finishAllStreams();
    auto node = allocations.extract(address);
    require(!node.empty(), "no allocation starts there");
    munmap(node.mapped().pages, node.mapped().span());
    munmap(address, node.mapped().span());
    bytesInUse -= static_cast<int64_t>(node.mapped().bytes);
    count("frees");
  });
}

int cuMemAllocHost_v2(std::byte **address, size_t bytes) {
  return answer([&] {
    currentDevice();
    pinned[ *address = new std::byte[bytes]] = bytes;
  });
}

int cuMemFreeHost(const std::byte *address) {
  return answer([&] {
    finishAllStreams();
    require(pinned.erase(address), "the memory is not pinned");
    delete[] address;
  });
}

int cuMemHostRegister_v2(std::byte *address, size_t bytes, unsigned flags) {
  return answer([&] {
    currentDevice();
    requireNoCapture();
    require(bytes > 0 && flags == 0 && !isPinned(address),
            "the memory cannot be pinned");
    pinned[address] = bytes;
  });
}

int cuMemHostUnregister(const std::byte *address) {
  return answer([&] {
    finishAllStreams();
    require(pinned.erase(address), "the memory is not pinned");
  });
}

/// Pinned memory is read when the stream gets there, and any other at once.
int cuMemcpyHtoDAsync_v2(void *target, const std::byte *source, size_t bytes,
                         void *stream) {
  return answer([&] {
    std::byte *real = translate(target, bytes);
    if (isPinned(source))
      enqueue(stream, [=] { std::memcpy(real, source, bytes); });
    else
      enqueue(stream, [=, copy = std::vector(source, source + bytes)] {
        std::memcpy(real, copy.data(), bytes);
      });
    count("uploads");
    count("bytes uploaded", static_cast<int64_t>(bytes));
  });
}

int cuMemcpyDtoHAsync_v2(std::byte *target, const void *source, size_t bytes,
                         void *stream) {
  return answer([&] {
    require(isPinned(target) == isPinned(target + bytes - 1),
            "only a part of a copy's target is pinned");
    count("pinned downloads", isPinned(target));
    enqueue(stream, [=, real = translate(source, bytes)] {
      std::memcpy(target, real, bytes);
    });
    count("downloads");
    count("bytes downloaded", static_cast<int64_t>(bytes));
  });
}

int cuMemcpyDtoDAsync_v2(void *target, const void *source, size_t bytes,
                         void *stream) {
  return answer([&] {
    std::byte *to = translate(target, bytes), *from = translate(source, bytes);
    require(to + bytes <= from || from + bytes <= to, "a copy overlaps itself");
    enqueue(stream, [=] { std::memcpy(to, from, bytes); });
    count("copies");
  });
}

int cuMemsetD8Async(void *target, unsigned char value, size_t bytes,
                    void *stream) {
  return answer([&] {
    enqueue(stream, [=, real = translate(target, bytes)] {
      std::memset(real, value, bytes);
    });
  });
}

int cuMemsetD32Async(void *target, unsigned value, size_t words, void *stream) {
  return answer([&] {
    require(reinterpret_cast<uintptr_t>(target) % sizeof(value) == 0,
            "a word is not aligned");
    enqueue(stream, [=, real = translate(target, words * sizeof(value))] {
      std::fill_n(reinterpret_cast<unsigned *>(real), words, value);
    });
  });
}
}
// NOLINTEND(readability-identifier-naming)

} // namespace plait::stand_in
