// The part of cuDNN that Plait uses.

#pragma once

#include "modules/SharedLibrary.h"

#include <cstddef>

namespace plait::runtime::cuda {

// NOLINTBEGIN(readability-identifier-naming)
enum : Code {
  CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED = 4004,
  CUDNN_DATA_FLOAT = 0,
  CUDNN_DATA_DOUBLE = 1,
  CUDNN_DATA_HALF = 2,
  CUDNN_DATA_BFLOAT16 = 9,
  CUDNN_TENSOR_NHWC = 1,
  CUDNN_CROSS_CORRELATION = 1,
  CUDNN_DEFAULT_MATH = 0,
  CUDNN_TENSOR_OP_MATH = 1,
  CUDNN_FMA_MATH = 3,
  CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM = 0,
  CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM = 1,
};

const char *describeCudnnError(Code status);
inline constinit SharedLibrary
    cudnn("cuDNN", "libcudnn.so.9", "PLAIT_CUDNN",
          CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED,
          describeCudnnError);

PLAIT_IMPORT(cudnn, cudnnGetErrorString, const char *(Code));
PLAIT_IMPORT(cudnn, cudnnCreate, Code(void **));
PLAIT_IMPORT(cudnn, cudnnDestroy, Code(void *));
PLAIT_IMPORT(cudnn, cudnnSetStream, Code(void *, void *));
PLAIT_IMPORT(cudnn, cudnnCreateTensorDescriptor, Code(void **));
PLAIT_IMPORT(cudnn, cudnnSetTensor4dDescriptor,
             Code(void *, Code, Code, int, int, int, int));
PLAIT_IMPORT(cudnn, cudnnDestroyTensorDescriptor, Code(void *));
PLAIT_IMPORT(cudnn, cudnnCreateFilterDescriptor, Code(void **));
PLAIT_IMPORT(cudnn, cudnnSetFilter4dDescriptor,
             Code(void *, Code, Code, int, int, int, int));
PLAIT_IMPORT(cudnn, cudnnDestroyFilterDescriptor, Code(void *));
PLAIT_IMPORT(cudnn, cudnnCreateConvolutionDescriptor, Code(void **));
PLAIT_IMPORT(cudnn, cudnnSetConvolution2dDescriptor,
             Code(void *, int, int, int, int, int, int, Code, Code));
PLAIT_IMPORT(cudnn, cudnnSetConvolutionGroupCount, Code(void *, int));
PLAIT_IMPORT(cudnn, cudnnSetConvolutionMathType, Code(void *, Code));
PLAIT_IMPORT(cudnn, cudnnDestroyConvolutionDescriptor, Code(void *));
PLAIT_IMPORT(cudnn, cudnnGetConvolutionForwardWorkspaceSize,
             Code(void *, void *, void *, void *, void *, Code, size_t *));
PLAIT_IMPORT(cudnn, cudnnConvolutionForward,
             Code(void *, const void *, void *, const void *, void *,
                  const void *, void *, Code, void *, size_t, const void *,
                  void *, void *));
// NOLINTEND(readability-identifier-naming)

} // namespace plait::runtime::cuda
