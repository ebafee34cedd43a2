#include "Backends/TensorRT/TensorRT.h"

#include "Backends/TensorRT/Export/NetworkWriter.h"
#include "Backends/TensorRT/Export/OnnxGraph.h"
#include "Backends/TensorRT/IR/ProfilePoints.h"
#include "Executor/IR/Executor.h"
#include "Kernels/Emit/Elements.h"
#include "Kernels/Emit/Generate.h"
#include "Kernels/Emit/LibraryCall.h"

using namespace mlir;

namespace plait::tensorrt {

#define GEN_PASS_DEF_EXPORTPASS
#include "Backends/TensorRT/Passes.h.inc"

namespace {

LogicalResult checkWeights(func::FuncOp function) {
  // The rest is room for the layers.
  constexpr int64_t kMaxBytes = kMaxOnnxBytes - (64 << 20);
  int64_t bytes = 0;
  function.walk(
      [&](ConstantOp op) { bytes += bytesOf(op.getType()).constantTerm(); });
  if (bytes <= kMaxBytes)
    return success();
  return emitError(function.getLoc())
         << "a network for TensorRT has " << bytes
         << " bytes of weights, but may have " << kMaxBytes
         << "; leave them as arguments, and give --weights when loading";
}

LogicalResult checkBounds(func::FuncOp function, const Network &network,
                          const Ranges &ranges) {
  for (const Port &port : network.inputs)
    for (const Size &size : port.sizes())
      if (std::optional<StringRef> name = findUnbounded(size, ranges))
        return emitError(function.getLoc())
               << "TensorRT needs an upper bound for the size " << *name
               << "; add --bound " << *name << "=MIN..MAX";
  return success();
}

ArrayAttr describe(Builder &b, ArrayRef<Port> ports, const Ranges &ranges) {
  return b.getArrayAttr(
      llvm::map_to_vector(ports, [&](const Port &port) -> Attribute {
        NamedAttrList fields;
        fields.append("name", b.getStringAttr(port.name));
        fields.append("type", TypeAttr::get(port.element));
        fields.append("shape", profileOf(b.getContext(), port.shape, ranges));
        if (port.buffer)
          fields.append("buffer", b.getI64IntegerAttr(
                                      static_cast<int64_t>(*port.buffer)));
        else
          fields.append("value", profileOf(b.getContext(), port.value, ranges));
        if (port.isShapeTensor)
          fields.append("shape_tensor", b.getUnitAttr());
        return fields.getDictionary(b.getContext());
      }));
}

SmallVector<Type> elementTypesIn(func::FuncOp function) {
  SetVector<Type> types;
  function.walk([&](Operation *op) {
    for (ValueRange values :
         {ValueRange(op->getOperands()), ValueRange(op->getResults())})
      for (Value value : values)
        types.insert(getElementTypeOrSelf(value));
  });
  return llvm::to_vector(types);
}

Shape sizesToPass(const Network &network) {
  Shape sizes;
  for (const Port &port :
       llvm::concat<const Port>(network.inputs, network.outputs))
    sizes.append(port.sizes());
  return sizes;
}

struct ExportPass : impl::ExportPassBase<ExportPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto b =
        ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
    executor::DeviceCodeOp::create(b, "tensorrt.device", "tensorrt",
                                   b.getArrayAttr({}), "");
    int64_t count = 0;
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>()))
      if (failed(exportNetwork(function, count++)))
        return signalPassFailure();
  }

  LogicalResult exportNetwork(func::FuncOp function, int64_t number) {
    if (failed(checkWeights(function)))
      return failure();
    Ranges ranges = rangesOf(function);
    Network network = writeNetwork(function);
    if (failed(checkBounds(function, network, ranges)))
      return failure();

    ImplicitLocOpBuilder b(function.getLoc(), function);
    executor::NetworkOp::create(
        b, (function.getName() + ".onnx").str(),
        executor::keepBytes(b.getContext(), std::move(network.onnx)),
        describe(b, network.inputs, ranges),
        describe(b, network.outputs, ranges),
        b.getTypeArrayAttr(elementTypesIn(function)),
        b.getStrArrayAttr(llvm::to_vector_of<StringRef>(network.lines)),
        allowsTF32, workspace, /*engine=*/nullptr);

    kernels::NativeFunction native = kernels::startKernel(b, function);
    kernels::LoopNest nest(b, ranges);
    kernels::defineSymbols(nest, function, native.sizes);
    LLVM::ReturnOp::create(
        b, kernels::callModule(nest, "tensorrt.run", native.context,
                               native.buffers, sizesToPass(network),
                               Size(number)));
    function->erase();
    return success();
  }
};

} // namespace
} // namespace plait::tensorrt
