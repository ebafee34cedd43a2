#include "Executor/Tables.h"

#include "StableHLO/IR/SourceLines.h"

using namespace mlir;

namespace plait::executor {

std::string nameOf(Type element) {
  if (element.isInteger(1))
    return "bool";
  if (isa<ComplexType>(element))
    return "c" + std::to_string(8 * bytesPerElement(element));
  if (element.isUnsignedInteger())
    return "u" + std::to_string(element.getIntOrFloatBitWidth());
  return llvm::formatv("{0}", element);
}

format::ElementType encode(Type element) {
  std::string name = nameOf(element);
  return *llvm::find_if(format::EnumValuesElementType(), [&](auto type) {
    return StringRef(name).equals_insensitive(EnumNameElementType(type));
  });
}

static std::vector<format::Extent> extentsOf(ProfileAttr profile) {
  std::vector<format::Extent> extents;
  for (auto [min, typical, max] : llvm::zip(profile.getMin().asArrayRef(),
                                            profile.getTypical().asArrayRef(),
                                            profile.getMax().asArrayRef()))
    extents.emplace_back(min, typical, max);
  return extents;
}

static void
describeTensors(ArrayAttr list,
                std::vector<std::unique_ptr<format::NetworkTensorT>> &to) {
  for (auto fields : list.getAsRange<DictionaryAttr>()) {
    format::NetworkTensorT &tensor = append(to);
    tensor.name = fields.getAs<StringAttr>("name").str();
    tensor.type = encode(fields.getAs<TypeAttr>("type").getValue());
    tensor.shape = extentsOf(fields.getAs<ProfileAttr>("shape"));
    tensor.is_shape_tensor = fields.contains("shape_tensor");
    if (auto value = fields.getAs<ProfileAttr>("value"))
      tensor.value = std::make_unique<format::Extent>(extentsOf(value)[0]);
    else
      tensor.buffer = fields.getAs<IntegerAttr>("buffer").getInt();
  }
}

format::NetworkT describeNetwork(NetworkOp op) {
  format::NetworkT network;
  describeTensors(op.getInputs(), network.inputs);
  describeTensors(op.getOutputs(), network.outputs);
  for (Type type : op.getTypes().getAsValueRange<TypeAttr>())
    network.types.push_back(encode(type));
  for (StringRef line : op.getLines().getAsValueRange<StringAttr>())
    network.lines.emplace_back(line);
  network.allows_tf32 = op.getAllowsTf32();
  network.workspace_bytes = op.getWorkspaceAttr().getInt();
  return network;
}

format::KernelT describeKernel(KernelOp op) {
  format::KernelT kernel;
  kernel.name = op.getName();
  kernel.summary = op.getSummary();
  kernel.on_device = op.getOnDevice();
  kernel.location = stablehlo::describeLine(op.getLoc());
  return kernel;
}

format::CustomCallT describeCustomCall(ArrayAttr call) {
  auto slots = [](TypeRange types) {
    std::vector<format::Slot> list;
    for (Type type : types)
      list.emplace_back(encode(cast<ShapedType>(type).getElementType()),
                        cast<ShapedType>(type).getRank());
    return list;
  };
  auto type = cast<FunctionType>(cast<TypeAttr>(call[2]).getValue());
  format::CustomCallT described;
  described.name = cast<StringAttr>(call[0]).str();
  described.config = cast<StringAttr>(call[1]).str();
  described.operands = slots(type.getInputs());
  described.results = slots(type.getResults());
  return described;
}

} // namespace plait::executor
