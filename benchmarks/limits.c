// Loops that do nothing but multiply and add, or nothing but read.

#include <stddef.h>

#ifdef __AVX512F__
enum { kLanes = 16 };
#else
enum { kLanes = 8 };
#endif
enum { kSums = 12, kStreams = 8, kLineFloats = 16, kAhead = 256 };

typedef float Vector __attribute__((vector_size(kLanes * sizeof(float))));

static volatile Vector sink;

/// Returns the operations done.
double multiply(size_t steps) {
  Vector sums[kSums], factor = sink;
  for (int i = 0; i < kSums; ++i)
    sums[i] = sink;
  for (size_t step = 0; step < steps; ++step)
    for (int i = 0; i < kSums; ++i)
      sums[i] = sums[i] * factor + factor;
  for (int i = 0; i < kSums; ++i)
    sink = sums[i];
  return 2.0 * kLanes * kSums * (double)steps;
}

/// Touches each cache line, and returns the bytes.
double stream(const float *data, size_t count) {
  size_t length = count / kStreams;
  float sum = 0;
  for (size_t i = 0; i + kAhead < length; i += kLineFloats)
    for (const float *next = data + i; next < data + count; next += length) {
      __builtin_prefetch(next + kAhead);
      sum += *next;
    }
  sink[0] = sum * 0;
  return (double)(count * sizeof(float));
}
