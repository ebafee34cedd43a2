#include "StableHLO/IR/Attributes.h"
#include "StableHLO/Import/ForeignDialects.h"
#include "StableHLO/Import/PropertyReader.h"
#include "StableHLO/Import/Shardy.h"
#include "mlir/IR/Builders.h"

using namespace mlir;

namespace plait::stablehlo {
namespace {

using Reader = DialectBytecodeReader;

enum class Code : uint8_t {
  ManualAxes = 0,
  MeshAxis = 1,
  Mesh = 2,
  SubAxis = 3,
  Axis = 4,
  Dimension = 5,
  Sharding = 6,
  Shardings = 7,
  UnreducedSharding = 15,
  UnreducedShardings = 16,
};

SmallVector<StringRef> propertiesOf(OperationName op) {
  if (op.getStringRef() == "sdy.mesh")
    return {"mesh", "sym_name"};
  return {"in_shardings", "manual_axes", "out_shardings"};
}

ArrayAttr readArray(Reader &reader) {
  SmallVector<Attribute> items;
  if (failed(reader.readAttributes(items)))
    return {};
  return ArrayAttr::get(reader.getContext(), items);
}

Attribute readMesh(Reader &reader) {
  SmallVector<MeshAxisAttr> axes;
  SmallVector<int64_t> ids;
  if (failed(reader.readAttributes(axes)) ||
      failed(reader.readSignedVarInts(ids)))
    return {};
  Builder b(reader.getContext());
  return b.getAttr<MeshAttr>(axes,
                             ids.empty() ? nullptr : b.getI64TensorAttr(ids));
}

Attribute readSharding(Reader &reader, bool hasUnreducedAxes) {
  Attribute mesh;
  if (failed(reader.readAttribute(mesh)))
    return {};
  ArrayAttr dimensions = readArray(reader);
  // The axes that are said to be replicated are like any other that is unused.
  if (!dimensions || !readArray(reader))
    return {};
  ArrayAttr unreduced = hasUnreducedAxes
                            ? readArray(reader)
                            : ArrayAttr::get(reader.getContext(), {});
  return unreduced ? getShardyStandIn(mesh, dimensions, unreduced) : nullptr;
}

} // namespace

Attribute readShardyAttribute(Reader &reader) {
  MLIRContext *context = reader.getContext();
  uint64_t code = 0;
  if (failed(reader.readVarInt(code)))
    return {};
  StringRef name;
  int64_t before = 0, size = 0;
  SubAxisInfoAttr part;
  switch (static_cast<Code>(std::min<uint64_t>(code, UINT8_MAX))) {
  case Code::ManualAxes:
  case Code::Shardings:
  case Code::UnreducedShardings:
    return readArray(reader);
  case Code::MeshAxis:
    if (failed(reader.readString(name)) ||
        failed(reader.readSignedVarInt(size)))
      return {};
    return MeshAxisAttr::get(context, name, size);
  case Code::Mesh:
    return readMesh(reader);
  case Code::SubAxis:
    if (failed(reader.readSignedVarInt(before)) ||
        failed(reader.readSignedVarInt(size)))
      return {};
    return SubAxisInfoAttr::get(context, before, size);
  case Code::Axis:
    if (failed(reader.readString(name)) ||
        failed(reader.readOptionalAttribute(part)))
      return {};
    return AxisRefAttr::get(context, name, part);
  case Code::Dimension: {
    // The rest only guides automatic partitioning.
    ArrayAttr axes = readArray(reader);
    skipAttribute(reader);
    return axes;
  }
  case Code::Sharding:
  case Code::UnreducedSharding:
    return readSharding(reader, code != llvm::to_underlying(Code::Sharding));
  }
  return skipAttribute(reader);
}

void attachShardyProperties(MLIRContext *context) {
  for (StringRef op : {"sdy.mesh", "sdy.manual_computation"})
    OperationName(op, context).attachInterface<PropertyReader<propertiesOf>>();
}

} // namespace plait::stablehlo
