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

void emitTasks(const KernelContext &context, const Size &count,
               const Size &work,
               function_ref<void(Elements &, const Size &task)> body) {
  ImplicitLocOpBuilder &b = context.b;
  const NativeFunction &function = context.function;
  auto runTasks = [&](Elements &elements, const Span &span) {
    elements.nest().forEach(count, span,
                            [&](const Size &task) { body(elements, task); });
  };
  Ranges ranges = rangesOf(context.kernel);
  if (ranges.rangeOf(count).max <= 1 ||
      ranges.rangeOf(work).max < kMinSharedWork) {
    Elements elements(b, context.kernel, function.buffers, function.sizes,
                      function.scratch, context.options);
    return runTasks(elements, {0, count});
  }

  Type pointer = function.context.getType();
  LLVM::LLVMFuncOp tasks;
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(function.op);
    tasks = startFunction(
        b, (LLVM::LLVMFuncOp(function.op).getName() + ".tasks").str(),
        LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                    {pointer, b.getI64Type(), b.getI64Type()}));
    Value buffers = loadPointer(b, tasks.getArgument(0), 0);
    Value sizes = loadPointer(b, tasks.getArgument(0), 1);
    Value scratch = loadPointer(b, tasks.getArgument(0), 2);
    Elements elements(b, context.kernel, buffers, sizes, scratch,
                      context.options);
    Size begin = elements.nest().bind(tasks.getArgument(1), count + 1);
    Size end = elements.nest().bind(tasks.getArgument(2), count + 1);
    runTasks(elements, {begin, end});
    LLVM::ReturnOp::create(b, ValueRange());
  }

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
