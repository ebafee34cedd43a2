#include "Driver/Verify/Build.h"

#include "Driver/Verify/CopyKernels.h"
#include "Executor/FileWriter.h"
#include "Executor/IR/Executor.h"
#include "Executor/RuntimeErrors.h"
#include "StableHLO/Expand/Passes.h"

using namespace mlir;

namespace plait::verify {

LogicalResult runStages(ModuleOp module, Stage first, Stage last,
                        const CompileOptions &options) {
  PassManager passes(module.getContext());
  addStages(passes, first, last, options);
  return passes.run(module);
}

static LogicalResult runPass(ModuleOp module, std::unique_ptr<Pass> pass) {
  PassManager passes(module.getContext());
  passes.addPass(std::move(pass));
  return passes.run(module);
}

Build::Build(ModuleOp expanded, const CompileOptions &options, Floats floats)
    : module(expanded.clone()), options(options), floats(floats) {}

LogicalResult Build::check(plait_error *error) const {
  return executor::emitIfError(error, module.get().getContext());
}

LogicalResult Build::compile() {
  if (!outcome)
    outcome = success(succeeded(generate()) && succeeded(load()));
  return *outcome;
}

LogicalResult Build::generate() {
  if ((floats == Floats::F64 &&
       failed(runPass(*module, stablehlo::createWidenFloatsPass()))) ||
      failed(runStages(*module, Stage::Simplify, Stage::Fuse, options)))
    return failure();
  kernelFunctions = copyKernels(*module);
  if (!kernelFunctions ||
      failed(runStages(*module, Stage::Place, Stage::Emit, options)))
    return failure();

  for (auto entry : module->getOps<executor::ExportOp>())
    signatures.push_back(entry.getSignature());
  llvm::StringMap<std::pair<func::FuncOp, size_t>> functions;
  for (auto kernel : kernelFunctions->getOps<func::FuncOp>())
    functions.try_emplace(kernel.getName(), kernel, functions.size());
  for (auto op : module->getOps<executor::KernelOp>()) {
    auto [kernel, number] = functions.lookup(op.getName());
    std::string name = (op.getName() + " (" + op.getSummary() + ")").str();
    launches.push_back({kernel, number, name, op.getLoc(), {}, {}});
  }
  return success();
}

LogicalResult Build::load() {
  file = executor::writeExecutable(executor::Unit{*module});
  if (!file)
    return failure();
  // From here on, only the sizes that it declares are needed.
  module->getBody()->clear();
  plait_executable *loaded = nullptr;
  if (failed(check(plait_executable_load_borrowed(
          file->getBufferStart(), file->getBufferSize(), nullptr, nullptr,
          "the program", 0, &loaded))))
    return failure();
  executable.reset(loaded);
  plait_session *created = nullptr;
  if (failed(check(plait_session_create(loaded, &created))))
    return failure();
  session.reset(created);
  return success();
}

static DLTensor viewOf(const Array &array, const plait_tensor_info &info) {
  return {.data = const_cast<char *>(array.bytes().data()),
          .device = {kDLCPU, 0},
          .ndim = static_cast<int>(array.shape().size()),
          .dtype = info.dtype,
          .shape = const_cast<int64_t *>(array.shape().data()),
          .strides = nullptr,
          .byte_offset = 0};
}

std::vector<DLTensor> Build::viewsOf(ArrayRef<Array> arguments,
                                     size_t function) const {
  const plait_function_info *info =
      plait_executable_describe(executable.get())->functions[function];
  std::vector<DLTensor> views;
  for (auto [number, argument] : llvm::enumerate(arguments))
    views.push_back(viewOf(argument, *info->arguments[number]));
  return views;
}

FailureOr<Arrays> Build::call(ArrayRef<DLTensor> arguments, size_t function) {
  const plait_function_info *info =
      plait_executable_describe(executable.get())->functions[function];
  SmallVector<SmallVector<int64_t>> shapes(info->result_count);
  SmallVector<DLTensor> views(info->result_count);
  for (auto [number, shape] : llvm::enumerate(shapes)) {
    shape.resize(info->results[number]->rank);
    views[number].shape = shape.data();
  }
  if (failed(check(plait_session_result_shapes(
          session.get(), info, arguments.data(), arguments.size(), views.data(),
          views.size()))))
    return failure();

  Arrays results;
  results.reserve(shapes.size());
  for (auto [type, shape, view] :
       llvm::zip(signatures[function].getResults(), shapes, views))
    view.data = const_cast<char *>(
        results.emplace_back(getElementTypeOrSelf(type), shape).bytes().data());
  if (failed(check(plait_session_call(session.get(), info, arguments.data(),
                                      arguments.size(), views.data(),
                                      views.size()))))
    return failure();
  return results;
}

FailureOr<Arrays> Build::call(ArrayRef<Array> arguments, size_t function) {
  if (failed(compile()))
    return failure();
  return call(viewsOf(arguments, function), function);
}

FailureOr<Arrays> Build::adopt(ArrayRef<DLTensor> arguments) {
  if (failed(compile()) || failed(call(arguments, 0)))
    return failure();
  Arrays copies;
  for (auto [type, tensor] : llvm::zip(signatures[0].getInputs(), arguments))
    copies.emplace_back(getElementTypeOrSelf(type),
                        ArrayRef(tensor.shape, tensor.ndim),
                        static_cast<char *>(tensor.data) + tensor.byte_offset);
  return copies;
}

LogicalResult Build::copyBuffers(size_t kernel, TypeRange types,
                                 void *const *buffers, const SizeValues &sizes,
                                 Arrays &copies) const {
  bool isOnDevice =
      plait_executable_describe(executable.get())->kernels[kernel]->on_device;
  for (auto [number, type] : llvm::enumerate(types)) {
    ArrayRef<char> copy =
        copies
            .emplace_back(getElementTypeOrSelf(type), sizes.shapeOf(type),
                          isOnDevice ? nullptr : buffers[number])
            .bytes();
    int64_t bytes = std::ssize(copy);
    DLTensor source = {buffers[number], {kDLCUDA, 0}, 1, {kDLUInt, 8, 1},
                       &bytes,          nullptr,      0};
    if (isOnDevice && failed(check(plait_device_read(
                          &source, const_cast<char *>(copy.data())))))
      return failure();
  }
  return success();
}

FailureOr<Arrays> Build::observe(ArrayRef<Array> arguments,
                                 function_ref<bool(const Launch &)> observer) {
  if (failed(compile()))
    return failure();
  SizeValues sizes = SizeValues::of(*module, arguments);
  std::optional<Launch> launch;
  bool isWanted = true, hasRead = true;
  auto hear = [&](size_t kernel, bool hasRun, void *const *buffers) {
    if (!isWanted || !hasRead || !launches[kernel].kernel)
      return;
    FunctionType type = launches[kernel].kernel.getFunctionType();
    ArrayRef<Type> inputs = type.getInputs().drop_front();
    if (hasRun) {
      hasRead = succeeded(copyBuffers(kernel, type.getResults(),
                                      buffers + inputs.size(), sizes,
                                      launch->results));
      isWanted = hasRead && observer(*launch);
      return;
    }
    launch = launches[kernel];
    launch->arguments.push_back(sizes.asArgument(type.getContext()));
    hasRead = succeeded(
        copyBuffers(kernel, inputs, buffers, sizes, launch->arguments));
  };
  plait_observer forward = [](void *self, size_t kernel, int hasRun,
                              void *const *buffers) {
    (*static_cast<decltype(hear) *>(self))(kernel, hasRun, buffers);
  };
  if (failed(check(plait_session_set_observer(session.get(), forward, &hear))))
    return failure();
  FailureOr<Arrays> results = call(arguments);
  if (failed(
          check(plait_session_set_observer(session.get(), nullptr, nullptr))) ||
      !hasRead)
    return failure();
  return results;
}

} // namespace plait::verify
