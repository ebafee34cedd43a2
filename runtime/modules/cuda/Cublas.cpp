// cuBLASLt's matrices are column-major. It sees each of ours transposed, so it
// gets the operands in the other order.

#include "modules/cuda/Cublas.h"

#include "Error.h"
#include "modules/cuda/DeviceSession.h"
#include "modules/cuda/Functions.h"
#include "modules/cuda/Plans.h"

#include <numeric>

namespace plait::runtime::cuda {
namespace {

using format::Arithmetic;
using Layout = Owned<cublasLtMatrixLayoutDestroy>;

struct Types {
  Code element, computation, scale;
  size_t bytes;
};

/// In the order of `Arithmetic`.
constexpr Types kTypes[] = {
    {CUDA_R_32F, CUBLAS_COMPUTE_32F, CUDA_R_32F, 4},
    {CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F, 4},
    {CUDA_R_64F, CUBLAS_COMPUTE_64F, CUDA_R_64F, 8},
    {CUDA_R_16F, CUBLAS_COMPUTE_32F, CUDA_R_32F, 2},
    {CUDA_R_16BF, CUBLAS_COMPUTE_32F, CUDA_R_32F, 2}};

template <typename T>
void set(auto &setter, const auto &object, Code attribute, T value) {
  setter(object.get(), attribute, &value, sizeof(value));
}

/// `shape` is the batch, the rows and the columns.
Layout describe(const int64_t *shape, Code element) {
  Layout layout = create<cublasLtMatrixLayoutDestroy>(
      cublasLtMatrixLayoutCreate, element, shape[2], shape[1], shape[2]);
  set(cublasLtMatrixLayoutSetAttribute, layout,
      CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int32_t>(shape[0]));
  set(cublasLtMatrixLayoutSetAttribute, layout,
      CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, shape[1] * shape[2]);
  return layout;
}

struct Plan {
  Plan(const int64_t *shapes, const int64_t *options, void *handle);
  void chooseAlgorithm(void *handle, std::span<const int64_t> shapes,
                       size_t bytes);

  Layout lhs, rhs, result;
  Owned<cublasLtMatmulDescDestroy> operation;
  cublasLtMatmulHeuristicResult_t choice = {};
};

Plan::Plan(const int64_t *shapes, const int64_t *options, void *handle) {
  const Types &types = kTypes[options[0]];
  lhs = describe(shapes, types.element);
  rhs = describe(shapes + 3, types.element);
  result = describe(shapes + 6, types.element);
  operation = create<cublasLtMatmulDescDestroy>(cublasLtMatmulDescCreate,
                                                types.computation, types.scale);
  for (auto [attribute, isTransposed] :
       {std::pair(CUBLASLT_MATMUL_DESC_TRANSB, options[1]),
        std::pair(CUBLASLT_MATMUL_DESC_TRANSA, options[2])})
    set<int32_t>(cublasLtMatmulDescSetAttribute, operation, attribute,
                 isTransposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  chooseAlgorithm(handle, {shapes, 9}, types.bytes);
}

void Plan::chooseAlgorithm(void *handle, std::span<const int64_t> shapes,
                           size_t bytes) {
  auto wishes =
      create<cublasLtMatmulPreferenceDestroy>(cublasLtMatmulPreferenceCreate);
  auto &setter = cublasLtMatmulPreferenceSetAttribute;
  set<uint64_t>(setter, wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                Queue::kWorkspaceBytes);
  // Partial sums are not rounded to a narrow result's type.
  set<uint32_t>(setter, wishes, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  for (auto [attribute, first] :
       {std::pair(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, 0),
        std::pair(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, 3),
        std::pair(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, 6),
        std::pair(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, 6)})
    set<uint32_t>(setter, wishes, attribute,
                  std::gcd(kDeviceAlignment, shapes[first + 2] * bytes));
  int found = 0;
  cublasLtMatmulAlgoGetHeuristic(handle, operation.get(), rhs.get(), lhs.get(),
                                 result.get(), result.get(), wishes.get(), 1,
                                 &choice, &found);
  if (found == 0)
    fail(PLAIT_EXECUTION_FAILED, "cuBLASLt has no way to multiply [",
         join(shapes.first(3)), "] by [", join(shapes.subspan(3, 3)), "]");
}

struct Products {
  Owned<cublasLtDestroy> handle = create<cublasLtDestroy>(cublasLtCreate);
  Plans<Plan, 9, 3> plans;
};

/// Takes two stacks of matrices. The options are the arithmetic, and whether
/// each is transposed.
int32_t multiply(format::CallContext *context, void *const *buffers,
                 const int64_t *shapes, const int64_t *options) {
  return statusOf(context, [&] {
    Queue &queue = static_cast<ModuleContext *>(context)->device->queue;
    size_t elements = shapes[6] * shapes[7] * shapes[8];
    if (elements == 0)
      return;
    if (shapes[1] * shapes[2] == 0)
      return cuMemsetD8Async(buffers[2], 0, elements * kTypes[options[0]].bytes,
                             queue.stream());
    if (!queue.products)
      queue.products = std::make_shared<Products>();
    auto &[handle, plans] = *static_cast<Products *>(queue.products.get());
    auto arithmetic = static_cast<Arithmetic>(options[0]);
    // The batch is a dimension of a grid, which has at most 65,535 blocks.
    constexpr int64_t kMostMatrices = 63 << 10;
    for (int64_t first = 0; first < shapes[0]; first += kMostMatrices) {
      std::array<int64_t, 9> part;
      std::array<std::byte *, 3> starts;
      std::copy_n(shapes, part.size(), part.begin());
      for (size_t tensor = 0; tensor < starts.size(); ++tensor) {
        int64_t *shape = &part[3 * tensor];
        shape[0] = std::min(shape[0] - first, kMostMatrices);
        starts[tensor] = static_cast<std::byte *>(buffers[tensor]) +
                         first * shape[1] * shape[2] * kTypes[options[0]].bytes;
      }
      const Plan &plan = plans.find(part.data(), options, handle.get());
      cublasLtMatmul(handle.get(), plan.operation.get(),
                     scaleFor<1>(arithmetic), starts[1], plan.rhs.get(),
                     starts[0], plan.lhs.get(), scaleFor<0>(arithmetic),
                     starts[2], plan.result.get(), starts[2], plan.result.get(),
                     &plan.choice.algo, queue.workspace(),
                     Queue::kWorkspaceBytes, queue.stream());
    }
  });
}

void open() {
  cublas.open();
  requireDriver(13'000);
  tryLibrary<cublasLtCreate, cublasLtDestroy>();
}

} // namespace

const char *describeCublasError(Code status) {
  return cublasLtGetStatusString.unchecked(status);
}

const Module kProductModule = {"cublas", open, [](std::string_view name) {
                                 return name == "multiply" ? multiply : nullptr;
                               }};

} // namespace plait::runtime::cuda
