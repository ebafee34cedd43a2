#include "Kernels/Emit/LibraryCall.h"

#include "Kernels/Emit/Elements.h"

using namespace mlir;

namespace plait::kernels {

static Value storeOnStack(LoopNest &nest, ArrayRef<Size> sizes) {
  ImplicitLocOpBuilder &b = nest.builder();
  Buffer array = allocateOnStack(b, b.getI64Type(), std::ssize(sizes));
  for (auto [number, size] : llvm::enumerate(sizes))
    store(nest, array, static_cast<int64_t>(number), nest.valueOf(size));
  return array.address;
}

Value callModule(LoopNest &nest, StringRef name, Value context, Value buffers,
                 ArrayRef<Size> shapes, ArrayRef<Size> options) {
  return callImport(nest.builder(), name, nest.builder().getI32Type(),
                    {context, buffers, storeOnStack(nest, shapes),
                     storeOnStack(nest, options)});
}

Value emitLibraryCall(ImplicitLocOpBuilder &b, stablehlo::LibraryCallOp call,
                      const NativeFunction &function) {
  // One argument of the kernel may be several operands of the call.
  SmallVector<Value> pointers;
  for (Value input : call.getInputs())
    pointers.push_back(loadPointer(b, function.buffers,
                                   cast<BlockArgument>(input).getArgNumber()));
  for (size_t number : llvm::seq(call.getNumResults()))
    pointers.push_back(loadPointer(
        b, function.buffers, call->getBlock()->getNumArguments() + number));
  Value buffers =
      allocateOnStack(b, function.buffers.getType(), std::ssize(pointers))
          .address;
  storePointers(b, buffers, pointers);

  Shape dimensions;
  for (TypeRange types :
       {TypeRange(call.getInputs()), TypeRange(call.getResults())})
    for (Type type : types)
      dimensions.append(shapeOf(type));
  LoopNest nest(b, rangesOf(call));
  defineSymbols(nest, call, function.sizes);
  return callModule(nest, call.getFunction(), function.context, buffers,
                    dimensions, Shape(call.getOptions()));
}

} // namespace plait::kernels
