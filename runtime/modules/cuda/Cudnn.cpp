#include "modules/cuda/Cudnn.h"

#include "Error.h"
#include "modules/cuda/DeviceSession.h"
#include "modules/cuda/Functions.h"
#include "modules/cuda/Plans.h"

#include <array>

namespace plait::runtime::cuda {
namespace {

using format::Arithmetic;
using Tensor = Owned<cudnnDestroyTensorDescriptor>;

struct Types {
  Code element, computation, instructions;
};

/// In the order of `Arithmetic`. By default cuDNN would take f32 as TF32.
constexpr Types kTypes[] = {
    {CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_FMA_MATH},
    {CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DEFAULT_MATH},
    {CUDNN_DATA_DOUBLE, CUDNN_DATA_DOUBLE, CUDNN_DEFAULT_MATH},
    {CUDNN_DATA_HALF, CUDNN_DATA_FLOAT, CUDNN_TENSOR_OP_MATH},
    {CUDNN_DATA_BFLOAT16, CUDNN_DATA_FLOAT, CUDNN_TENSOR_OP_MATH}};

/// The shape of images or of filters, with their features last.
struct Images {
  int64_t count, rows, columns, features;

  int64_t elements() const { return count * rows * columns * features; }
  auto operator<=>(const Images &) const = default;
};

struct Problem {
  Images input, filter, result;
  Arithmetic arithmetic;
  int groups;
  /// Along the rows, and along the columns.
  std::array<int, 2> padding, strides, dilations;

  auto operator<=>(const Problem &) const = default;
};

/// The options are the other fields, in order.
Problem readProblem(const int64_t *shapes, const int64_t *options) {
  auto option = [&](int number) { return static_cast<int>(options[number]); };
  return {.input = {shapes[0], shapes[1], shapes[2], shapes[3]},
          .filter = {shapes[4], shapes[5], shapes[6], shapes[7]},
          .result = {shapes[8], shapes[9], shapes[10], shapes[11]},
          .arithmetic = static_cast<Arithmetic>(options[0]),
          .groups = option(1),
          .padding = {option(2), option(3)},
          .strides = {option(4), option(5)},
          .dilations = {option(6), option(7)}};
}

/// cuDNN lists the features second, wherever they lie. A tensor's setter takes
/// the layout and then the type, and a filter's the other way round.
void describe(auto &setter, void *object, Code first, Code second,
              const Images &images) {
  if (images.elements() > INT32_MAX)
    fail(PLAIT_EXECUTION_FAILED, "a convolution has a tensor of ",
         images.elements(), " elements, but cuDNN takes at most ", INT32_MAX);
  setter(object, first, second, static_cast<int>(images.count),
         static_cast<int>(images.features), static_cast<int>(images.rows),
         static_cast<int>(images.columns));
}

struct Plan {
  Plan(const Problem &problem, void *handle);

  Tensor input =
      create<cudnnDestroyTensorDescriptor>(cudnnCreateTensorDescriptor);
  Tensor result =
      create<cudnnDestroyTensorDescriptor>(cudnnCreateTensorDescriptor);
  Owned<cudnnDestroyFilterDescriptor> filter =
      create<cudnnDestroyFilterDescriptor>(cudnnCreateFilterDescriptor);
  Owned<cudnnDestroyConvolutionDescriptor> operation =
      create<cudnnDestroyConvolutionDescriptor>(
          cudnnCreateConvolutionDescriptor);
  Code algorithm = 0;
  size_t workspaceBytes = 0;
};

Plan::Plan(const Problem &problem, void *handle) {
  const Types &types = kTypes[static_cast<size_t>(problem.arithmetic)];
  describe(cudnnSetTensor4dDescriptor, input.get(), CUDNN_TENSOR_NHWC,
           types.element, problem.input);
  describe(cudnnSetFilter4dDescriptor, filter.get(), types.element,
           CUDNN_TENSOR_NHWC, problem.filter);
  describe(cudnnSetTensor4dDescriptor, result.get(), CUDNN_TENSOR_NHWC,
           types.element, problem.result);
  cudnnSetConvolution2dDescriptor(
      operation.get(), problem.padding[0], problem.padding[1],
      problem.strides[0], problem.strides[1], problem.dilations[0],
      problem.dilations[1], CUDNN_CROSS_CORRELATION, types.computation);
  cudnnSetConvolutionGroupCount(operation.get(), problem.groups);
  cudnnSetConvolutionMathType(operation.get(), types.instructions);
  // The second is slower, but needs little workspace and takes more windows.
  constexpr size_t kMostWorkspace = size_t{1} << 30;
  auto &ask = cudnnGetConvolutionForwardWorkspaceSize;
  algorithm = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;
  if (ask.unchecked(handle, input.get(), filter.get(), operation.get(),
                    result.get(), algorithm, &workspaceBytes) == 0 &&
      workspaceBytes <= kMostWorkspace)
    return;
  algorithm = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM;
  ask(handle, input.get(), filter.get(), operation.get(), result.get(),
      algorithm, &workspaceBytes);
}

using Convolutions = Plans<Problem, Plan, cudnnCreate, cudnnDestroy>;

int32_t convolve(format::CallContext *context, void *const *buffers,
                 const int64_t *shapes, const int64_t *options) {
  return statusOf(context, [&] {
    Queue &queue = static_cast<ModuleContext *>(context)->device->queue;
    Problem problem = readProblem(shapes, options);
    if (problem.result.elements() == 0)
      return;
    Convolutions &convolutions = Convolutions::in(queue.convolutions);
    const Plan &plan = convolutions.find(problem);
    cudnnSetStream(convolutions.handle(), queue.stream());
    cudnnConvolutionForward(
        convolutions.handle(), scaleFor<1>(problem.arithmetic),
        plan.input.get(), buffers[0], plan.filter.get(), buffers[1],
        plan.operation.get(), plan.algorithm,
        queue.workspace(plan.workspaceBytes), plan.workspaceBytes,
        scaleFor<0>(problem.arithmetic), plan.result.get(), buffers[2]);
  });
}

void open() {
  cudnn.open();
  tryLibrary<cudnnCreate, cudnnDestroy>();
}

} // namespace

const char *describeCudnnError(Code status) {
  return cudnnGetErrorString.unchecked(status);
}

const Module kConvolutionModule = {"cudnn", open, [](std::string_view name) {
                                     return name == "convolve" ? convolve
                                                               : nullptr;
                                   }};

} // namespace plait::runtime::cuda
