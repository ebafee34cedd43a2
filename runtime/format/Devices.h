// What the compiler and the runtime's modules for a GPU agree on.

#pragma once

#include <cstdint>

namespace plait::format {

/// The compute capability for which PTX is written, times ten.
inline constexpr int kOldestGPU = 80;

/// After this, the last line of PTX may hold its LLVM bitcode, in Base64.
inline constexpr char kDeviceIRComment[] = "// plait.ir ";

/// The first option of `cublas.multiply` and of `cudnn.convolve`. Narrow floats
/// are summed in f32.
enum class Arithmetic : uint8_t { F32, TF32, F64, F16, BF16 };

/// What TensorRT asks of the address of a tensor on a GPU.
inline constexpr int64_t kNetworkAlignment = 256;

} // namespace plait::format
