#include "Backends/CPU/Schedules/Tasks.h"

#include "format/CallingConvention.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

/// About two microseconds, which is what it costs to share work and to move its
/// data between caches.
constexpr int64_t kMinSharedWork = 40'000;
/// The least that a thread takes at a time.
constexpr int64_t kGrainWork = 16'000;

using TaskBody = function_ref<void(Elements &, const Size &task)>;

static void runTasks(Elements &elements, const Size &count, const Span &span,
                     TaskBody body) {
  elements.nest().forEach(count, span,
                          [&](const Size &task) { body(elements, task); });
}

/// The function that a thread calls for a span of the tasks. Its closure holds
/// the kernel's buffers, sizes and scratch.
static LLVM::LLVMFuncOp emitTaskFunction(const KernelContext &context,
                                         const Size &count, TaskBody body) {
  ImplicitLocOpBuilder &b = context.b;
  LLVM::LLVMFuncOp launch = context.function.op;
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(launch);
  LLVM::LLVMFuncOp tasks = startFunction(
      b, (launch.getName() + ".tasks").str(),
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                  {b.getType<LLVM::LLVMPointerType>(),
                                   b.getI64Type(), b.getI64Type()}));
  Value buffers = loadPointer(b, tasks.getArgument(0), 0);
  Value sizes = loadPointer(b, tasks.getArgument(0), 1);
  Value scratch = loadPointer(b, tasks.getArgument(0), 2);
  Elements elements(b, context.kernel, buffers, sizes, scratch,
                    context.options);
  Size begin = elements.nest().bind(tasks.getArgument(1), count + 1);
  Size end = elements.nest().bind(tasks.getArgument(2), count + 1);
  runTasks(elements, count, {begin, end}, body);
  LLVM::ReturnOp::create(b, ValueRange());
  return tasks;
}

void emitTasks(const KernelContext &context, const Size &count,
               const Size &work, TaskBody body) {
  ImplicitLocOpBuilder &b = context.b;
  const NativeFunction &function = context.function;
  Ranges ranges = rangesOf(context.kernel);
  if (context.options.lanes == 1 || ranges.rangeOf(count).max <= 1 ||
      ranges.rangeOf(work).max < kMinSharedWork) {
    Elements elements(b, context.kernel, function.buffers, function.sizes,
                      function.scratch, context.options);
    return runTasks(elements, count, {0, count}, body);
  }

  LLVM::LLVMFuncOp tasks = emitTaskFunction(context, count, body);
  Type pointer = function.context.getType();
  LoopNest nest(b, ranges);
  defineSymbols(nest, context.kernel, function.sizes);
  Value closure = allocateOnStack(b, pointer, 3).address;
  storePointers(b, closure,
                {function.buffers, function.sizes, function.scratch});
  Number isSmall = nest.numberOf(work) < kMinSharedWork;
  Value total = nest.valueOf(count), zero = nest.valueOf(0);
  Value grain = nest.valueOf(floorDiv(count * kGrainWork, work) + 1);
  auto choice = scf::IfOp::create(b, isSmall, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(choice.thenYield());
  LLVM::CallOp::create(b, tasks, ValueRange{closure, zero, total});
  b.setInsertionPoint(choice.elseYield());
  callPointer(b,
              loadField(b, pointer, function.context,
                        offsetof(format::CallContext, parallelFor)),
              {function.context, LLVM::AddressOfOp::create(b, tasks), closure,
               total, grain});
}

} // namespace plait::cpu
