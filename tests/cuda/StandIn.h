// A GPU for machines without one. It answers the calls that Plait makes, and is
// stricter than the driver wherever a real GPU would only sometimes go wrong:
//
//  - The host cannot read a device address, and a kernel gets no host address.
//    New memory holds NaNs, and each allocation ends at a guard page.
//  - Nothing on a stream runs until someone waits for it.
//  - Kernels are the LLVM IR from which their PTX was made, compiled for the
//    CPU. Blocks and threads run last to first, and a barrier or a shuffle that
//    some threads miss is an error.
//
// PLAIT_STAND_IN_VERSION, _ARCHITECTURE, _DEVICES and _MEMORY make it another
// GPU. With _SPOILS_GRAPHS every recording fails, with _NO_HANDLES cuBLASLt
// does not start, and with _SKIPS_KERNELS or _SKIPS_PRODUCTS those do nothing.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace plait::stand_in {

inline constexpr int kInvalidValue = 1, kOutOfMemory = 2, kNoDevice = 100,
                     kInvalidDevice = 101;

struct Failure {
  int status;
  std::string words;
};

inline void require(bool condition, const char *words) {
  if (!condition)
    throw Failure{kInvalidValue, words};
}

/// Runs one call at a time, and gives its status.
int answer(const std::function<void()> &call);
int64_t setting(const char *name, int64_t usual);
/// The GPU of this thread's context.
int currentDevice();
/// Tests read these through `standInCount`.
void count(const char *what, int64_t amount = 1);

/// Where the `bytes` at a device address really are.
std::byte *translate(const void *address, size_t bytes);

using Work = std::function<void()>;
void enqueue(void *stream, Work work);
/// As the driver does before it frees memory.
void finishAllStreams();
void requireNoCapture();

struct Grid {
  unsigned blocks, threads;
  /// Whether the threads of a block meet at barriers or shuffles.
  bool cooperates;
};
void runGrid(const Grid &grid, const Work &thread);

// What kernels call.
unsigned threadNumber();
unsigned blockNumber();
void barrier(int number);
int shuffle(int mask, int value, int distance, int clamp);

} // namespace plait::stand_in
