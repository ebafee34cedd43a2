// A function for the GPU takes the buffers, the scratch, the number of tasks,
// the value of each symbol, and the launch's own parameters. Each has 8 bytes.

#include "Backends/CUDA/Launcher.h"

#include "Kernels/Emit/LibraryCall.h"
#include "Plan/IR/Plan.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cuda {

Launcher::Launcher(ImplicitLocOpBuilder &b, func::FuncOp kernel,
                   const NativeFunction &host, ModuleOp device, int64_t &count)
    : kernel(kernel), nest(b, rangesOf(kernel)), host(host), device(device),
      count(count) {
  defineSymbols(nest, kernel, host.sizes);
}

/// Then loads may use the cache for constant data, and pass stores.
static void markUnchangedArguments(func::FuncOp kernel,
                                   LLVM::LLVMFuncOp function) {
  llvm::SmallBitVector changes(kernel.getNumArguments());
  for (unsigned result : llvm::seq(kernel.getNumResults()))
    if (auto old =
            kernel.getResultAttrOfType<IntegerAttr>(result, plan::kOverwrites))
      changes.set(old.getInt());
  for (unsigned number : llvm::seq(kernel.getNumArguments()))
    if (!changes[number])
      function.setArgAttr(number, LLVM::LLVMDialect::getNoAliasAttrName(),
                          UnitAttr::get(kernel.getContext()));
}

Launcher::Function Launcher::define(int64_t teamSize, size_t parameters,
                                    const Size &mostTasks,
                                    function_ref<void(Task &)> body) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(nest.builder().getLoc(),
                                            device.getBody());
  size_t buffers = countBuffers(), symbols = symbolsOf(kernel).size();
  SmallVector<Type> types(buffers + 1, b.getType<LLVM::LLVMPointerType>());
  types.append(1 + symbols + parameters, b.getI64Type());
  std::string name = kernel.getName().str();
  if (ownCount++ > 0)
    name += "_" + std::to_string(ownCount);
  LLVM::LLVMFuncOp function = startFunction(
      b, name,
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(), types));
  function.setCConv(LLVM::CConv::PTX_Kernel);
  markUnchangedArguments(kernel, function);

  // LLVM keeps these arrays in registers.
  auto asArray = [&](ValueRange values) {
    Value array =
        allocateOnStack(b, b.getI64Type(), std::ssize(values)).address;
    storePointers(b, array, values);
    return array;
  };
  ValueRange given = function.getArguments();
  Value pointers = asArray(given.take_front(buffers));
  Elements elements(b, kernel, pointers,
                    asArray(given.slice(buffers + 2, symbols)), given[buffers],
                    options);
  LoopNest &inner = elements.nest();
  Threads threads(inner, teamSize);
  Number number(b, threads.task());
  inner.when(number < Number(b, given[buffers + 1]), {}, [&] {
    // With this, LLVM divides in 32 bits where it can.
    LLVM::AssumeOp::create(b, number < Number(b, inner.valueOf(mostTasks)));
    Task task = {elements, inner, threads, inner.bind(number, mostTasks),
                 given.take_back(parameters)};
    body(task);
    return Values();
  });
  LLVM::ReturnOp::create(b, ValueRange());
  return {count++, teamSize};
}

/// The context remembers a failure, so the status can wait.
void Launcher::launch(Function function, const Size &tasks,
                      ArrayRef<Size> parameters) {
  ImplicitLocOpBuilder &b = nest.builder();
  Shape values = {
      nest.bind(LLVM::PtrToIntOp::create(b, b.getI64Type(), host.scratch),
                Interval::kInfinity - 1),
      tasks};
  for (SymbolAttr symbol : symbolsOf(kernel))
    values.push_back(Size::symbol(symbol.getName()));
  llvm::append_range(values, parameters);
  callModule(nest, "cuda.launch", host.context, host.buffers, values,
             {function.number, ceilDiv(tasks, kBlock / function.teamSize),
              kBlock, static_cast<int64_t>(countBuffers()),
              std::ssize(values)});
}

} // namespace plait::cuda
