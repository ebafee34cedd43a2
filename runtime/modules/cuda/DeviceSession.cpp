#include "modules/cuda/DeviceSession.h"

#include "Error.h"
#include "Tensors.h"

#include <algorithm>
#include <bit>

namespace plait::runtime::cuda {

static size_t roomFor(size_t bytes) {
  constexpr size_t kLine = 256;
  return (bytes + kLine - 1) / kLine * kLine;
}

void DeviceSession::settle() noexcept {
  try {
    queue.wait();
  } catch (...) { // NOLINT(bugprone-empty-catch): an earlier error says more.
  }
}

void DeviceSession::releaseScratch() {
  OnDevice current(device);
  queue.wait();
  arena.reset();
  arenaBytes = 0;
  hostCopies = {};
}

void DeviceSession::unpin() {
  OnDevice current(device);
  pinned.reset();
  pinnedBytes = 0;
}

/// Where the system refuses, downloads are only slower.
void DeviceSession::pin(const Call &call) {
  size_t needed = std::min<size_t>(call.pinnedBytes, call.hostScratch.size());
  if (needed <= pinnedBytes)
    return;
  unpin();
  pinnedBytes = std::min(std::bit_ceil(needed), call.hostScratch.size());
  if (cuMemHostRegister_v2.unchecked(call.hostScratch.data(), pinnedBytes, 0) ==
      0)
    pinned.reset(call.hostScratch.data());
}

void DeviceSession::bringHome(size_t number) {
  OnDevice current(device);
  copiesOfState.bringHome(state.bytesOf(number));
}

void DeviceSession::copy(void *target, bool toDevice, const void *source,
                         bool fromDevice, size_t bytes) {
  if (void *weight = fromDevice ? nullptr : program->findWeight(source, bytes))
    queue.copy(target, toDevice, weight, /*fromDevice=*/true, bytes);
  else
    queue.copy(target, toDevice, source, fromDevice, bytes);
}

void DeviceSession::placeWeightsAndState(const Call &call) {
  const std::vector<uint32_t> &onDevice = call.work.buffers;
  buffers.assign(call.buffers.begin(), call.buffers.end());
  size_t place = 0;
  for (const DLTensor *weight : call.weights) {
    if (weight && std::ranges::binary_search(onDevice, place))
      buffers[place] = program->findWeight(weight->data, denseBytes(*weight));
    ++place;
  }
  for (uint32_t number : call.states) {
    if (std::ranges::binary_search(onDevice, place))
      buffers[place] = copiesOfState.takeOver(state.bytesOf(number));
    else
      copiesOfState.bringHome(state.bytesOf(number));
    ++place;
  }
}

/// The arena comes first, since a new one also drops the host's copies.
void DeviceSession::reserve(size_t onHost, size_t onDevice) {
  if (onDevice > arenaBytes) {
    // Sizes that grow a little at each call should not allocate at each.
    constexpr size_t kMostSpare = size_t{64} << 20;
    size_t bytes = onDevice + std::min(arenaBytes, kMostSpare);
    releaseScratch();
    arena = allocateOnDevice(bytes, "scratch memory");
    arenaBytes = bytes;
  }
  if (onHost > hostCopies.size)
    hostCopies = allocatePages(onHost, "copies of tensors from the GPU");
}

void DeviceSession::planMoves(const Call &call) {
  const std::vector<uint32_t> &onDevice = call.work.buffers;
  moves.clear();
  // On the device, the copies follow the code's scratch.
  size_t hostEnd = 0, deviceEnd = roomFor(call.scratchBytes);
  for (size_t slot = 0; slot < call.places.size(); ++slot) {
    bool isResult = slot >= call.arguments.size();
    const DLTensor &tensor = isResult
                                 ? call.results[slot - call.arguments.size()]
                                 : call.arguments[slot];
    size_t place = call.places[slot], bytes = denseBytes(tensor);
    bool isThere = tensor.device.device_type == kDLCUDA;
    bool belongsThere = std::ranges::binary_search(onDevice, place);
    bool isAligned =
        reinterpret_cast<uintptr_t>(buffers[place]) % kDeviceAlignment == 0;
    if (isThere == belongsThere && (isAligned || !isThere))
      continue;
    size_t &end = belongsThere ? deviceEnd : hostEnd;
    moves.push_back(
        {place, buffers[place], bytes, end, isThere, belongsThere, isResult});
    end += roomFor(bytes);
  }

  reserve(hostEnd, deviceEnd);
  for (const Move &move : moves)
    buffers[move.place] =
        (move.copyIsOnDevice ? static_cast<std::byte *>(arena.get())
                             : hostCopies.data()) +
        move.offset;
}

void DeviceSession::enqueue(const Call &call, const HostCode &code) {
  pin(call);
  placeWeightsAndState(call);
  planMoves(call);
  for (const Move &move : moves)
    if (!move.isResult)
      queue.copy(buffers[move.place], move.copyIsOnDevice, move.original,
                 move.isOnDevice, move.bytes);

  bool succeeded = true;
  auto launch = [&] { return succeeded = code(buffers.data(), arena.get()); };
  if (call.mayReplay && Replays::areOn() && call.work.replays) {
    key.assign(call.symbols.begin(), call.symbols.end());
    key.push_back(reinterpret_cast<intptr_t>(&call.work));
    key.push_back(reinterpret_cast<intptr_t>(arena.get()));
    for (uint32_t place : call.work.buffers)
      key.push_back(reinterpret_cast<intptr_t>(buffers[place]));
    replays.run(key, queue, std::ref(launch));
  } else {
    launch();
  }
  if (!succeeded)
    return settle();

  bool hasWaited = false;
  for (const Move &move : moves)
    if (move.isResult) {
      queue.copy(move.original, move.isOnDevice, buffers[move.place],
                 move.copyIsOnDevice, move.bytes);
      hasWaited = !move.isOnDevice && move.bytes > 0;
    }
  if (!hasWaited && !queue.isCallersStream())
    queue.wait();
}

void DeviceSession::run(const Call &call, const HostCode &code) {
  OnDevice current(device);
  try {
    enqueue(call, code);
    for (uint32_t number : call.states)
      if (state.isViewed(number))
        copiesOfState.bringHome(state.bytesOf(number));
  } catch (...) {
    for (uint32_t number : call.states)
      if (state.isViewed(number))
        forgetState(number);
    // The caller may free its tensors next.
    settle();
    throw;
  }
}

} // namespace plait::runtime::cuda
