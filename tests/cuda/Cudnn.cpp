// cuDNN's convolution, as its documentation defines it, in plain loops.

#include "Libraries.h"

#include "modules/cuda/Cudnn.h"

namespace plait::stand_in {
namespace {

namespace api = runtime::cuda;
using llvm::APFloat;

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
