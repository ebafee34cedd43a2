// The part of cuBLASLt that Plait uses.

#pragma once

#include "modules/SharedLibrary.h"

#include <array>
#include <cstddef>

namespace plait::runtime::cuda {

// NOLINTBEGIN(readability-identifier-naming)
enum : Code {
  CUBLAS_STATUS_ALLOC_FAILED = 3,
  CUDA_R_32F = 0,
  CUDA_R_64F = 1,
  CUDA_R_16F = 2,
  CUDA_R_16BF = 14,
  CUBLAS_COMPUTE_32F = 68,
  CUBLAS_COMPUTE_64F = 70,
  CUBLAS_COMPUTE_32F_FAST_TF32 = 77,
  CUBLAS_OP_N = 0,
  CUBLAS_OP_T = 1,
  CUBLASLT_MATMUL_DESC_TRANSA = 3,
  CUBLASLT_MATMUL_DESC_TRANSB = 4,
  CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT = 5,
  CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET = 6,
  CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES = 1,
  CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK = 3,
  CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES = 5,
  CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES = 6,
  CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES = 7,
  CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES = 8,
  CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE = 2,
};

struct cublasLtMatmulHeuristicResult_t {
  std::array<uint64_t, 8> algo;
  size_t workspaceSize;
  Code state;
  float wavesCount;
  std::array<int, 4> reserved;
};

const char *describeCublasError(Code status);
inline constinit SharedLibrary cublas("cuBLASLt", "libcublasLt.so.13",
                                      "PLAIT_CUBLAS",
                                      CUBLAS_STATUS_ALLOC_FAILED,
                                      describeCublasError);

PLAIT_IMPORT(cublas, cublasLtGetStatusString, const char *(Code));
PLAIT_IMPORT(cublas, cublasLtCreate, Code(void **));
PLAIT_IMPORT(cublas, cublasLtDestroy, Code(void *));
PLAIT_IMPORT(cublas, cublasLtMatmulDescCreate, Code(void **, Code, Code));
PLAIT_IMPORT(cublas, cublasLtMatmulDescSetAttribute,
             Code(void *, Code, const void *, size_t));
PLAIT_IMPORT(cublas, cublasLtMatmulDescDestroy, Code(void *));
PLAIT_IMPORT(cublas, cublasLtMatrixLayoutCreate,
             Code(void **, Code, uint64_t, uint64_t, int64_t));
PLAIT_IMPORT(cublas, cublasLtMatrixLayoutSetAttribute,
             Code(void *, Code, const void *, size_t));
PLAIT_IMPORT(cublas, cublasLtMatrixLayoutDestroy, Code(void *));
PLAIT_IMPORT(cublas, cublasLtMatmulPreferenceCreate, Code(void **));
PLAIT_IMPORT(cublas, cublasLtMatmulPreferenceSetAttribute,
             Code(void *, Code, const void *, size_t));
PLAIT_IMPORT(cublas, cublasLtMatmulPreferenceDestroy, Code(void *));
PLAIT_IMPORT(cublas, cublasLtMatmulAlgoGetHeuristic,
             Code(void *, void *, void *, void *, void *, void *, void *, int,
                  cublasLtMatmulHeuristicResult_t *, int *));
PLAIT_IMPORT(cublas, cublasLtMatmul,
             Code(void *, void *, const void *, const void *, void *,
                  const void *, void *, const void *, const void *, void *,
                  void *, void *, const void *, void *, size_t, void *));
// NOLINTEND(readability-identifier-naming)

} // namespace plait::runtime::cuda
