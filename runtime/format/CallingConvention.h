// How the runtime and generated code call each other. Files depend on this, so
// fields are only ever appended.

#pragma once

#include <cstdint>
#include <string_view>

namespace plait::format {

/// Scratch memory is aligned to this. Arguments and results need no alignment.
inline constexpr int64_t kScratchAlignment = 64;

/// Generated code uses at most this much of a thread's stack.
inline constexpr int64_t kStackBytes = 512L * 1024;

/// An import that takes nothing, and gives a new uint64_t at each call.
inline constexpr char kNextSeed[] = "plait_next_seed";

/// The custom call whose handler every runtime has.
inline constexpr char kCheck[] = "plait.check";

/// Runs the tasks [begin, end) of a kernel.
using TaskFunction = void (*)(void *closure, int64_t begin, int64_t end);

struct CallContext;

/// Entry points, clusters and kernels all have this form. `buffers` holds the
/// arguments and then the results; `sizes` holds the value of each symbol. The
/// status is zero on success.
using NativeFunction = int32_t (*)(CallContext *context, void *const *buffers,
                                   const int64_t *sizes, void *scratch);

/// What one call of a program may use.
struct CallContext {
  /// The address of each of the header's segments.
  const void *const *segments;
  /// Runs the tasks [0, count) on any threads, and returns when all are done.
  /// A range of fewer than `grain` tasks is not worth a call of its own.
  void (*parallelFor)(CallContext *context, TaskFunction run, void *closure,
                      int64_t count, int64_t grain);
  /// Null unless profiling. Gets a kernel's number before the kernel runs, and
  /// -1 after it.
  void (*trace)(CallContext *context, int64_t kernel);
  /// Null unless observing. Is called like `trace`, with the kernel's buffers.
  void (*observe)(CallContext *context, int64_t kernel, void *const *buffers);
  /// Null unless the call can be stopped. A loop asks at each trip, or every
  /// few microseconds if its trips are shorter, and returns a status other than
  /// zero.
  int32_t (*poll)(CallContext *context);
  /// Checks a size that the program has computed, and puts it in `sizes`.
  int32_t (*bindSize)(CallContext *context, int64_t symbol, int64_t value);
  /// A cluster's code for this call's sizes if it is ready, or else `general`.
  NativeFunction (*findCode)(CallContext *context, int64_t cluster,
                             NativeFunction general);
  /// The call's arena on its device, and the constants there.
  void *deviceScratch;
  const void *deviceData;
  /// For a copy of which at least one side is the device's.
  int32_t (*copy)(CallContext *context, void *target, int64_t toDevice,
                  const void *source, int64_t fromDevice, int64_t bytes);
};

/// A function of a runtime module. `shapes` holds the dimensions of one buffer
/// after another. The status is zero on success.
using ModuleFunction = int32_t (*)(CallContext *context, void *const *buffers,
                                   const int64_t *shapes,
                                   const int64_t *options);

/// The module of an import such as "lapack.dgetrf". Empty for the C library's.
constexpr std::string_view moduleOf(std::string_view import) {
  size_t dot = import.find('.');
  return import.substr(0, dot == std::string_view::npos ? 0 : dot);
}

} // namespace plait::format
