// cuBLASLt's matrices are column-major. It sees each of ours transposed, so it
// gets the operands in the other order.

#include "modules/cuda/Cublas.h"

#include "Error.h"
#include "modules/cuda/DeviceSession.h"
#include "modules/cuda/Functions.h"
#include "modules/cuda/Plans.h"

#include <algorithm>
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

/// The shape of a stack of matrices, as they lie in memory.
struct Stack {
  int64_t batch, rows, columns;

  int64_t stride() const { return rows * columns; }
  std::string str() const { return join(std::array{batch, rows, columns}); }
  auto operator<=>(const Stack &) const = default;
};

struct Problem {
  Stack lhs, rhs, result;
  Arithmetic arithmetic;
  bool isLeftTransposed, isRightTransposed;

  const Types &types() const { return kTypes[static_cast<size_t>(arithmetic)]; }
  auto operator<=>(const Problem &) const = default;
};

/// The options are the arithmetic, and whether each operand is transposed.
Problem readProblem(const int64_t *shapes, const int64_t *options) {
  return {.lhs = {shapes[0], shapes[1], shapes[2]},
          .rhs = {shapes[3], shapes[4], shapes[5]},
          .result = {shapes[6], shapes[7], shapes[8]},
          .arithmetic = static_cast<Arithmetic>(options[0]),
          .isLeftTransposed = options[1] != 0,
          .isRightTransposed = options[2] != 0};
}

Layout describe(const Stack &stack, Code element) {
  Layout layout = create<cublasLtMatrixLayoutDestroy>(
      cublasLtMatrixLayoutCreate, element, stack.columns, stack.rows,
      stack.columns);
  set(cublasLtMatrixLayoutSetAttribute, layout,
      CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int32_t>(stack.batch));
  set(cublasLtMatrixLayoutSetAttribute, layout,
      CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stack.stride());
  return layout;
}

struct Plan {
  Plan(const Problem &problem, void *handle);
  void chooseAlgorithm(const Problem &problem, void *handle);

  Layout lhs, rhs, result;
  Owned<cublasLtMatmulDescDestroy> operation;
  cublasLtMatmulHeuristicResult_t choice = {};
};

Plan::Plan(const Problem &problem, void *handle) {
  const Types &types = problem.types();
  lhs = describe(problem.lhs, types.element);
  rhs = describe(problem.rhs, types.element);
  result = describe(problem.result, types.element);
  operation = create<cublasLtMatmulDescDestroy>(cublasLtMatmulDescCreate,
                                                types.computation, types.scale);
  for (auto [attribute, isTransposed] :
       {std::pair(CUBLASLT_MATMUL_DESC_TRANSB, problem.isLeftTransposed),
        std::pair(CUBLASLT_MATMUL_DESC_TRANSA, problem.isRightTransposed)})
    set<int32_t>(cublasLtMatmulDescSetAttribute, operation, attribute,
                 isTransposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  chooseAlgorithm(problem, handle);
}

void Plan::chooseAlgorithm(const Problem &problem, void *handle) {
  auto wishes =
      create<cublasLtMatmulPreferenceDestroy>(cublasLtMatmulPreferenceCreate);
  auto &setter = cublasLtMatmulPreferenceSetAttribute;
  set<uint64_t>(setter, wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                Queue::kWorkspaceBytes);
  // Partial sums are not rounded to a narrow result's type.
  set<uint32_t>(setter, wishes, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  for (auto [attribute, stack] :
       {std::pair(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, problem.lhs),
        std::pair(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, problem.rhs),
        std::pair(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, problem.result),
        std::pair(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, problem.result)})
    set<uint32_t>(
        setter, wishes, attribute,
        std::gcd(kDeviceAlignment, stack.columns * problem.types().bytes));
  int found = 0;
  cublasLtMatmulAlgoGetHeuristic(handle, operation.get(), rhs.get(), lhs.get(),
                                 result.get(), result.get(), wishes.get(), 1,
                                 &choice, &found);
  if (found == 0)
    fail(PLAIT_EXECUTION_FAILED, "cuBLASLt has no way to multiply [",
         problem.lhs.str(), "] by [", problem.rhs.str(), "]");
}

using Products = Plans<Problem, Plan, cublasLtCreate, cublasLtDestroy>;

/// Multiplies `count` matrices of each stack, from the `first` on.
void enqueuePart(Queue &queue, Problem problem, void *const *buffers,
                 int64_t first, int64_t count) {
  auto start = [&](void *buffer, const Stack &stack) {
    return static_cast<std::byte *>(buffer) +
           first * stack.stride() * problem.types().bytes;
  };
  void *lhs = start(buffers[0], problem.lhs);
  void *rhs = start(buffers[1], problem.rhs);
  void *result = start(buffers[2], problem.result);
  problem.lhs.batch = problem.rhs.batch = problem.result.batch = count;
  Products &products = Products::in(queue.products);
  const Plan &plan = products.find(problem);
  cublasLtMatmul(
      products.handle(), plan.operation.get(), scaleFor<1>(problem.arithmetic),
      rhs, plan.rhs.get(), lhs, plan.lhs.get(), scaleFor<0>(problem.arithmetic),
      result, plan.result.get(), result, plan.result.get(), &plan.choice.algo,
      queue.workspace(), Queue::kWorkspaceBytes, queue.stream());
}

int32_t multiply(format::CallContext *context, void *const *buffers,
                 const int64_t *shapes, const int64_t *options) {
  return statusOf(context, [&] {
    Queue &queue = static_cast<ModuleContext *>(context)->device->queue;
    Problem problem = readProblem(shapes, options);
    int64_t batch = problem.result.batch;
    size_t elements = batch * problem.result.stride();
    if (elements == 0)
      return;
    if (problem.lhs.stride() == 0)
      return cuMemsetD8Async(buffers[2], 0, elements * problem.types().bytes,
                             queue.stream());
    // The batch is a dimension of a grid, which has at most 65,535 blocks.
    constexpr int64_t kMostMatrices = 63 << 10;
    for (int64_t first = 0; first < batch; first += kMostMatrices)
      enqueuePart(queue, problem, buffers, first,
                  std::min(batch - first, kMostMatrices));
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
