// cuBLASLt's product, as its documentation defines it, in plain loops.

#include "Libraries.h"

#include "modules/cuda/Cublas.h"

namespace plait::stand_in {
namespace {

namespace api = runtime::cuda;
using llvm::APFloat;

/// A batch of column-major matrices.
struct Matrices {
  Matrices(const Object &layout, const void *address, bool isTransposed,
           int64_t alignment)
      : rows(layout.fields[1]), columns(layout.fields[2]),
        columnStep(layout.fields[3]),
        batch(layout.get(api::CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1)),
        batchStep(layout.get(api::CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET)),
        array(address, typeOf(layout.fields[0]),
              (batch - 1) * batchStep + (columns - 1) * columnStep + rows) {
    require(rows > 0 && columns > 0 && columnStep >= rows,
            "a layout is invalid");
    require(reinterpret_cast<int64_t>(address) % alignment == 0,
            "a matrix is less aligned than the heuristic was told");
    if (isTransposed) {
      std::swap(rows, columns);
      std::swap(rowStep, columnStep);
    }
  }

  static const llvm::fltSemantics &typeOf(int64_t code) {
    return code == api::CUDA_R_32F   ? APFloat::IEEEsingle()
           : code == api::CUDA_R_64F ? APFloat::IEEEdouble()
           : code == api::CUDA_R_16F ? APFloat::IEEEhalf()
                                     : APFloat::BFloat();
  }
  int64_t at(int64_t number, int64_t row, int64_t column) const {
    return number * batchStep + row * rowStep + column * columnStep;
  }

  int64_t rows, columns, rowStep = 1, columnStep, batch, batchStep;
  Array array;
};

void multiply(const Matrices &a, const Matrices &b, const Matrices &d,
              bool asTF32) {
  std::vector<double> x = a.array.read(asTF32), y = b.array.read(asTF32),
                      sums(d.array.count);
  for (int64_t n = 0; n < d.batch; ++n)
    for (int64_t column = 0; column < d.columns; ++column)
      for (int64_t k = 0; k < a.columns; ++k)
        for (int64_t row = 0; row < d.rows; ++row)
          sums[d.at(n, row, column)] +=
              x[a.at(n, row, k)] * y[b.at(n, k, column)];
  d.array.write(sums);
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cublasLtCreate(Object **handle) {
  return setting("NO_HANDLES", 0) ? 1 : make(handle);
}
int cublasLtMatmulDescCreate(Object **operation, int computation, int scale) {
  return make(operation, {computation, scale});
}
int cublasLtMatrixLayoutCreate(Object **layout, int type, int64_t rows,
                               int64_t columns, int64_t leading) {
  return make(layout, {type, rows, columns, leading});
}
int cublasLtMatmulPreferenceCreate(Object **wishes) { return make(wishes); }
int cublasLtDestroy(const Object *x) { return destroy(x); }
int cublasLtMatmulDescDestroy(const Object *x) { return destroy(x); }
int cublasLtMatrixLayoutDestroy(const Object *x) { return destroy(x); }
int cublasLtMatmulPreferenceDestroy(const Object *x) { return destroy(x); }

int cublasLtMatmulDescSetAttribute(Object *x, int which, const void *value,
                                   size_t bytes) {
  return setAttribute(x, which, value, bytes, /*isWide=*/false);
}
int cublasLtMatrixLayoutSetAttribute(Object *x, int which, const void *value,
                                     size_t bytes) {
  return setAttribute(x, which, value, bytes,
                      which ==
                          api::CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
}
int cublasLtMatmulPreferenceSetAttribute(Object *x, int which,
                                         const void *value, size_t bytes) {
  return setAttribute(x, which, value, bytes,
                      which == api::CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
}

/// The algorithm is what it may assume of each matrix's alignment.
int cublasLtMatmulAlgoGetHeuristic(void *, void *, void *, void *, void *,
                                   void *, const Object *wishes, int,
                                   api::cublasLtMatmulHeuristicResult_t *choice,
                                   int *found) {
  for (int matrix = 0; matrix < 4; ++matrix)
    choice->algo[matrix] = wishes->get(
        api::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + matrix, 256);
  *found = 1;
  return 0;
}

int cublasLtMatmul(void *, const Object *operation, const void *alpha,
                   const void *first, const Object *firstLayout,
                   const void *second, const Object *secondLayout,
                   const void *beta, const void *, void *, void *result,
                   const Object *resultLayout, const int64_t *alignments,
                   void *workspace, size_t workspaceBytes, void *stream) {
  return answer([&] {
    if (setting("SKIPS_PRODUCTS", 0))
      return;
    translate(workspace, workspaceBytes);
    requirePlainScales(alpha, beta, operation->fields[1] == api::CUDA_R_64F);
    Matrices a(*firstLayout, first,
               operation->get(api::CUBLASLT_MATMUL_DESC_TRANSA), alignments[0]);
    Matrices b(*secondLayout, second,
               operation->get(api::CUBLASLT_MATMUL_DESC_TRANSB), alignments[1]);
    Matrices d(*resultLayout, result, /*isTransposed=*/false, alignments[3]);
    require(a.rows == d.rows && b.columns == d.columns && a.columns == b.rows &&
                a.batch == d.batch && b.batch == d.batch,
            "the matrices do not fit each other");
    require(d.batch <= 65'535, "the batch is too large for a grid");
    bool asTF32 = operation->fields[0] == api::CUBLAS_COMPUTE_32F_FAST_TF32;
    enqueue(stream, [=] { multiply(a, b, d, asTF32); });
    count("products");
  });
}
}
// NOLINTEND(readability-identifier-naming)

} // namespace plait::stand_in
