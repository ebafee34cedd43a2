// cuBLASLt's product and cuDNN's convolution, as their documentation defines
// them, in plain loops.

#include "StandIn.h"

#include "modules/cuda/Cublas.h"
#include "modules/cuda/Cudnn.h"
#include "llvm/ADT/APFloat.h"

#include <cstring>
#include <map>
#include <vector>

namespace plait::stand_in {
namespace {

namespace api = runtime::cuda;
using llvm::APFloat;

/// A tensor in the device's memory. Sums are made in f64.
struct Array {
  Array(const void *address, const llvm::fltSemantics &type, int64_t count)
      : type(type), width(APFloat::getSizeInBits(type) / 8), count(count),
        data(translate(address, count * width)) {}

  std::vector<double> read(bool asTF32) const {
    constexpr uint32_t kDroppedByTF32 = (1 << 13) - 1;
    std::vector<double> values(count);
    for (int64_t index = 0; index < count; ++index) {
      uint64_t bits = 0;
      std::memcpy(&bits, data + index * width, width);
      values[index] =
          width == sizeof(float)
              ? std::bit_cast<float>(static_cast<uint32_t>(bits) &
                                     ~(asTF32 ? kDroppedByTF32 : 0))
              : APFloat(type, llvm::APInt(8 * width, bits)).convertToDouble();
    }
    return values;
  }

  void write(const std::vector<double> &values) const {
    for (int64_t index = 0; index < count; ++index) {
      APFloat value(values[index]);
      bool isInexact = false;
      value.convert(type, APFloat::rmNearestTiesToEven, &isInexact);
      std::memcpy(data + index * width, value.bitcastToAPInt().getRawData(),
                  width);
    }
  }

  const llvm::fltSemantics &type;
  int64_t width, count;
  std::byte *data;
};

void requirePlainScales(const void *alpha, const void *beta, bool isWide) {
  auto valueOf = [&](const void *x) {
    return isWide ? *static_cast<const double *>(x)
                  : *static_cast<const float *>(x);
  };
  require(valueOf(alpha) == 1 && valueOf(beta) == 0,
          "the scales are not 1 and 0");
}

/// Any of the libraries' descriptors.
struct Object {
  std::vector<int64_t> fields = {};
  std::map<int, int64_t> attributes = {};
  void *stream = nullptr;

  int64_t get(int attribute, int64_t usual = 0) const {
    return attributes.contains(attribute) ? attributes.at(attribute) : usual;
  }
};

int make(Object **object, std::vector<int64_t> fields = {}) {
  *object = new Object{std::move(fields)};
  return 0;
}

int destroy(const Object *object) {
  delete object;
  return 0;
}

int setAttribute(Object *object, int attribute, const void *value, size_t bytes,
                 bool isWide) {
  return answer([&] {
    require(bytes == (isWide ? 8 : 4), "an attribute has the wrong size");
    std::memcpy(&(object->attributes[attribute] = 0), value, bytes);
  });
}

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

/// A tensor or a filter, with its channels last.
struct Images {
  Images(const Object &layout, const void *address)
      : count(layout.fields[1]), channels(layout.fields[2]),
        height(layout.fields[3]), width(layout.fields[4]),
        array(address, typeOf(layout.fields[0]),
              count * channels * height * width) {}

  static const llvm::fltSemantics &typeOf(int64_t code) {
    return code == api::CUDNN_DATA_FLOAT    ? APFloat::IEEEsingle()
           : code == api::CUDNN_DATA_DOUBLE ? APFloat::IEEEdouble()
           : code == api::CUDNN_DATA_HALF   ? APFloat::IEEEhalf()
                                            : APFloat::BFloat();
  }
  int64_t at(int64_t number, int64_t row, int64_t column) const {
    return ((number * height + row) * width + column) * channels;
  }

  int64_t count, channels, height, width;
  Array array;
};

struct Axis {
  int64_t padding, stride, dilation;

  int64_t source(int64_t position, int64_t tap) const {
    return position * stride + tap * dilation - padding;
  }
  int64_t lengthFrom(int64_t input, int64_t taps) const {
    return 1 + (input + 2 * padding - ((taps - 1) * dilation + 1)) / stride;
  }
};

void convolve(const Images &x, const Images &w, const Images &y, Axis down,
              Axis across, bool asTF32) {
  std::vector<double> inputs = x.array.read(asTF32),
                      weights = w.array.read(asTF32), sums;
  int64_t perGroup = w.count / (x.channels / w.channels);
  for (int64_t pixel = 0; pixel < y.count * y.height * y.width; ++pixel)
    for (int64_t filter = 0; filter < w.count; ++filter) {
      double sum = 0;
      for (int64_t tap = 0; tap < w.height * w.width; ++tap) {
        int64_t row = down.source(pixel / y.width % y.height, tap / w.width);
        int64_t column = across.source(pixel % y.width, tap % w.width);
        bool isInside =
            row >= 0 && row < x.height && column >= 0 && column < x.width;
        int64_t from = x.at(pixel / y.width / y.height, row, column) +
                       filter / perGroup * w.channels;
        for (int64_t c = 0; c < w.channels; ++c)
          sum += (isInside ? inputs[from + c] : 0) *
                 weights[w.at(filter, 0, tap) + c];
      }
      sums.push_back(sum);
    }
  y.array.write(sums);
}

int describeImages(Object *layout, int format, int type, int n, int c, int h,
                   int w) {
  return answer([&] {
    require(format == api::CUDNN_TENSOR_NHWC, "the stand-in takes only NHWC");
    require(std::min({n, c, h, w}) > 0, "a dimension is not positive");
    layout->fields = {type, n, c, h, w};
  });
}

/// The attributes of a convolution.
enum : uint8_t { kGroups, kMath };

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

int cudnnCreate(Object **x) { return make(x); }
int cudnnCreateTensorDescriptor(Object **x) { return make(x); }
int cudnnCreateFilterDescriptor(Object **x) { return make(x); }
int cudnnCreateConvolutionDescriptor(Object **x) { return make(x); }
int cudnnDestroy(const Object *x) { return destroy(x); }
int cudnnDestroyTensorDescriptor(const Object *x) { return destroy(x); }
int cudnnDestroyFilterDescriptor(const Object *x) { return destroy(x); }
int cudnnDestroyConvolutionDescriptor(const Object *x) { return destroy(x); }

int cudnnSetStream(Object *handle, void *stream) {
  handle->stream = stream;
  return 0;
}
int cudnnSetTensor4dDescriptor(Object *x, int format, int type, int n, int c,
                               int h, int w) {
  return describeImages(x, format, type, n, c, h, w);
}
int cudnnSetFilter4dDescriptor(Object *x, int type, int format, int n, int c,
                               int h, int w) {
  return describeImages(x, format, type, n, c, h, w);
}
int cudnnSetConvolution2dDescriptor(Object *x, int padH, int padW, int strideH,
                                    int strideW, int dilationH, int dilationW,
                                    int mode, int computation) {
  return answer([&] {
    require(mode == api::CUDNN_CROSS_CORRELATION,
            "the stand-in flips no filter");
    x->fields = {padH,    strideH,   dilationH,  padW,
                 strideW, dilationW, computation};
  });
}
int cudnnSetConvolutionGroupCount(Object *x, int groups) {
  return setAttribute(x, kGroups, &groups, sizeof(groups), /*isWide=*/false);
}
int cudnnSetConvolutionMathType(Object *x, int math) {
  return setAttribute(x, kMath, &math, sizeof(math), /*isWide=*/false);
}
int cudnnGetConvolutionForwardWorkspaceSize(void *, void *, void *, void *,
                                            void *, int, size_t *bytes) {
  *bytes = 1;
  return 0;
}

int cudnnConvolutionForward(const Object *handle, const void *alpha,
                            const Object *inputLayout, const void *input,
                            const Object *filterLayout, const void *filter,
                            const Object *operation, int, void *workspace,
                            size_t workspaceBytes, const void *beta,
                            const Object *resultLayout, void *result) {
  return answer([&] {
    translate(workspace, workspaceBytes);
    const std::vector<int64_t> &numbers = operation->fields;
    requirePlainScales(alpha, beta, numbers[6] == api::CUDNN_DATA_DOUBLE);
    Images x(*inputLayout, input), w(*filterLayout, filter),
        y(*resultLayout, result);
    Axis down = {numbers[0], numbers[1], numbers[2]},
         across = {numbers[3], numbers[4], numbers[5]};
    require(x.count == y.count && y.channels == w.count &&
                x.channels == w.channels * operation->get(kGroups, 1) &&
                y.height == down.lengthFrom(x.height, w.height) &&
                y.width == across.lengthFrom(x.width, w.width),
            "the tensors do not fit each other");
    bool asTF32 = operation->get(kMath) != api::CUDNN_FMA_MATH;
    enqueue(handle->stream, [=] { convolve(x, w, y, down, across, asTF32); });
    count("convolutions");
  });
}
}
// NOLINTEND(readability-identifier-naming)

} // namespace plait::stand_in
