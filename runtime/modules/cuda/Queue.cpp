#include "modules/cuda/Queue.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace plait::runtime::cuda {

constexpr size_t kLeastPinned = size_t{1} << 16, kMostPinned = size_t{16} << 20;
/// The GPU takes one piece while the next is being filled.
constexpr size_t kPiece = size_t{1} << 20;

Queue::Queue()
    : own(create<cuStreamDestroy_v2>(cuStreamCreate, CU_STREAM_NON_BLOCKING)) {}

Queue::~Queue() {
  // The libraries wait for the whole GPU when their handles are destroyed.
  std::shared_lock waits(recordings);
  products = convolutions = nullptr;
}

void Queue::borrow(void *other) {
  // The two streams would otherwise use the same memory at once.
  if (other != borrowed)
    wait();
  borrowed = other;
}

void Queue::wait() {
  cuStreamSynchronize(stream());
  pinnedInUse = 0;
}

/// The value travels in the command. So a loop can hand the GPU its counter any
/// number of times, and never waits for pinned memory to come free.
void Queue::setScalar(std::byte *target, const std::byte *source,
                      size_t bytes) {
  uint32_t word = 0;
  if ((bytes | reinterpret_cast<uintptr_t>(target)) % sizeof(word) != 0) {
    for (size_t done = 0; done < bytes; ++done)
      cuMemsetD8Async(target + done, static_cast<unsigned char>(source[done]),
                      1, stream());
    return;
  }
  for (size_t done = 0; done < bytes; done += sizeof(word)) {
    std::memcpy(&word, source + done, sizeof(word));
    cuMemsetD32Async(target + done, word, 1, stream());
  }
}

void Queue::upload(std::byte *target, const std::byte *source, size_t bytes) {
  if (bytes <= sizeof(int64_t))
    return setScalar(target, source, bytes);
  for (size_t done = 0; done < bytes; done += kPiece) {
    size_t piece = std::min(bytes - done, kPiece);
    if (pinnedInUse + piece > pinnedBytes) {
      size_t wanted = std::clamp(std::bit_ceil(pinnedInUse + bytes),
                                 kLeastPinned, kMostPinned);
      if (pinnedInUse > 0)
        wait();
      if (wanted > pinnedBytes) {
        pinned = create<cuMemFreeHost>(cuMemAllocHost_v2, wanted);
        pinnedBytes = wanted;
      }
    }
    std::byte *staged = static_cast<std::byte *>(pinned.get()) + pinnedInUse;
    pinnedInUse +=
        (piece + kDeviceAlignment - 1) / kDeviceAlignment * kDeviceAlignment;
    std::memcpy(staged, source + done, piece);
    cuMemcpyHtoDAsync_v2(target + done, staged, piece, stream());
  }
}

void Queue::copy(void *target, bool toDevice, const void *source,
                 bool fromDevice, size_t bytes) {
  if (bytes == 0 || target == source)
    return;
  if (!fromDevice) {
    upload(static_cast<std::byte *>(target),
           static_cast<const std::byte *>(source), bytes);
  } else if (toDevice) {
    cuMemcpyDtoDAsync_v2(target, source, bytes, stream());
  } else {
    cuMemcpyDtoHAsync_v2(target, source, bytes, stream());
    wait();
  }
}

void *Queue::workspace(size_t bytes) {
  bytes = std::bit_ceil(std::max(bytes, kWorkspaceBytes));
  if (bytes > workspaceBytes) {
    workspaces.push_back(allocateOnDevice(bytes, "a library's workspace"));
    workspaceBytes = bytes;
  }
  return workspaces.back().get();
}

} // namespace plait::runtime::cuda
