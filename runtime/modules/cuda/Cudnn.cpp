#include "modules/cuda/Cudnn.h"

#include "Error.h"
#include "modules/cuda/DeviceSession.h"
#include "modules/cuda/Functions.h"
#include "modules/cuda/Plans.h"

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

int64_t countElements(const int64_t *shape) {
  return shape[0] * shape[1] * shape[2] * shape[3];
}

/// cuDNN lists the features second, wherever they lie.
void describe(auto &setter, void *object, Code first, Code second,
              const int64_t *shape) {
  if (countElements(shape) > INT32_MAX)
    fail(PLAIT_EXECUTION_FAILED, "a convolution has a tensor of ",
         countElements(shape), " elements, but cuDNN takes at most ",
         INT32_MAX);
  auto size = [&](int d) { return static_cast<int>(shape[d]); };
  setter(object, first, second, size(0), size(3), size(1), size(2));
}

struct Plan {
  Plan(const int64_t *shapes, const int64_t *options, void *handle);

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

Plan::Plan(const int64_t *shapes, const int64_t *options, void *handle) {
  const Types &types = kTypes[options[0]];
  auto option = [&](int number) { return static_cast<int>(options[number]); };
  describe(cudnnSetTensor4dDescriptor, input.get(), CUDNN_TENSOR_NHWC,
           types.element, shapes);
  describe(cudnnSetFilter4dDescriptor, filter.get(), types.element,
           CUDNN_TENSOR_NHWC, shapes + 4);
  describe(cudnnSetTensor4dDescriptor, result.get(), CUDNN_TENSOR_NHWC,
           types.element, shapes + 8);
  cudnnSetConvolution2dDescriptor(operation.get(), option(2), option(3),
                                  option(4), option(5), option(6), option(7),
                                  CUDNN_CROSS_CORRELATION, types.computation);
  cudnnSetConvolutionGroupCount(operation.get(), option(1));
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

struct Convolutions {
  Owned<cudnnDestroy> handle = create<cudnnDestroy>(cudnnCreate);
  Plans<Plan, 12, 8> plans;
};

/// Takes images and filters, with their features last. The options are the
/// arithmetic, the groups, and two each of padding, strides and dilations.
int32_t convolve(format::CallContext *context, void *const *buffers,
                 const int64_t *shapes, const int64_t *options) {
  return statusOf(context, [&] {
    Queue &queue = static_cast<ModuleContext *>(context)->device->queue;
    if (countElements(shapes + 8) == 0)
      return;
    if (!queue.convolutions)
      queue.convolutions = std::make_shared<Convolutions>();
    auto &[handle, plans] =
        *static_cast<Convolutions *>(queue.convolutions.get());
    const Plan &plan = plans.find(shapes, options, handle.get());
    auto arithmetic = static_cast<Arithmetic>(options[0]);
    cudnnSetStream(handle.get(), queue.stream());
    cudnnConvolutionForward(
        handle.get(), scaleFor<1>(arithmetic), plan.input.get(), buffers[0],
        plan.filter.get(), buffers[1], plan.operation.get(), plan.algorithm,
        queue.workspace(plan.workspaceBytes), plan.workspaceBytes,
        scaleFor<0>(arithmetic), plan.result.get(), buffers[2]);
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
