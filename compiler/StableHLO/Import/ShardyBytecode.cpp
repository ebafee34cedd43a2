// Reads Shardy's attributes and properties from bytecode.

#include "StableHLO/IR/Attributes.h"
#include "StableHLO/Import/BytecodeCodes.h"
#include "StableHLO/Import/BytecodeFields.h"
#include "StableHLO/Import/Shardy.h"
#include "mlir/IR/Builders.h"

using namespace mlir;

namespace plait::stablehlo {

static Attribute readMesh(Reader &reader) {
  SmallVector<MeshAxisAttr> axes;
  SmallVector<int64_t> ids;
  if (!readFields(reader, axes, ids))
    return {};
  Builder b(reader.getContext());
  return b.getAttr<MeshAttr>(axes,
                             ids.empty() ? nullptr : b.getI64TensorAttr(ids));
}

static Attribute readAxis(Reader &reader) {
  StringRef name;
  SubAxisInfoAttr part;
  if (!readFields(reader, name) || failed(reader.readOptionalAttribute(part)))
    return {};
  return AxisRefAttr::get(reader.getContext(), name, part);
}

static Attribute readDimension(Reader &reader) {
  ArrayAttr axes = readArray(reader);
  // The rest only guides automatic partitioning.
  skipEntry(reader);
  return axes;
}

static Attribute readSharding(Reader &reader, bool hasUnreducedAxes) {
  Attribute mesh;
  // The axes that are said to be replicated are like any other that is unused.
  SmallVector<Attribute> dimensions, replicated, unreduced;
  if (!readFields(reader, mesh, dimensions, replicated) ||
      (hasUnreducedAxes && !readFields(reader, unreduced)))
    return {};
  Builder b(reader.getContext());
  return getShardyStandIn(mesh, b.getArrayAttr(dimensions),
                          b.getArrayAttr(unreduced));
}

Attribute readShardyAttribute(Reader &reader) {
  using Code = codes::ShardyAttribute;
  uint64_t code = 0;
  if (!readFields(reader, code))
    return {};
  switch (static_cast<Code>(code)) {
  case Code::ManualAxes:
  case Code::Shardings:
  case Code::UnreducedShardings:
    return readArray(reader);
  case Code::MeshAxis:
    return readAs<MeshAxisAttr, StringRef, int64_t>(reader);
  case Code::Mesh:
    return readMesh(reader);
  case Code::SubAxis:
    return readAs<SubAxisInfoAttr, int64_t, int64_t>(reader);
  case Code::Axis:
    return readAxis(reader);
  case Code::Dimension:
    return readDimension(reader);
  case Code::Sharding:
    return readSharding(reader, /*hasUnreducedAxes=*/false);
  case Code::UnreducedSharding:
    return readSharding(reader, /*hasUnreducedAxes=*/true);
  }
  return skipEntry(reader);
}

static SmallVector<StringRef> propertiesOf(OperationName op) {
  if (op.getStringRef() == "sdy.mesh")
    return {"mesh", "sym_name"};
  return {"in_shardings", "manual_axes", "out_shardings"};
}

void attachShardyProperties(MLIRContext *context) {
  for (StringRef op : {"sdy.mesh", "sdy.manual_computation"})
    OperationName(op, context).attachInterface<PropertyReader<propertiesOf>>();
}

} // namespace plait::stablehlo
