#include "StableHLO/Import/ForeignDialects.h"

#include "StableHLO/Import/BytecodeFields.h"
#include "StableHLO/Import/Shardy.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"

using namespace mlir;

namespace plait::stablehlo {

LogicalResult refuseOp(Location location, OperationName name) {
  return emitError(location) << name.getStringRef() << " is not supported yet";
}

static ParseResult parseRefusedOp(OpAsmParser &, OperationState &state) {
  return refuseOp(state.location, state.name);
}

namespace {

struct SkippedBytecode : BytecodeDialectInterface {
  explicit SkippedBytecode(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  Attribute readAttribute(Reader &reader) const override {
    return skipEntry(reader);
  }
  std::unique_ptr<DialectVersion> readVersion(Reader &reader) const final {
    skipEntry(reader);
    return std::make_unique<DialectVersion>();
  }
};

struct ShardyBytecode : SkippedBytecode {
  using SkippedBytecode::SkippedBytecode;

  Attribute readAttribute(Reader &reader) const final {
    return readShardyAttribute(reader);
  }
};

/// Takes any op in generic form.
struct ForeignDialect : Dialect {
  ForeignDialect(StringRef name, MLIRContext *context, TypeID id)
      : Dialect(name, context, id) {
    allowUnknownOperations();
  }

  std::optional<ParseOpHook> getParseOperationHook(StringRef name) const final {
    if (OpParser parser = findShardyParser(name))
      return ParseOpHook(*parser);
    return ParseOpHook(parseRefusedOp);
  }
};

struct ShardyDialect : ForeignDialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ShardyDialect)
  explicit ShardyDialect(MLIRContext *context)
      : ForeignDialect(getDialectNamespace(), context,
                       TypeID::get<ShardyDialect>()) {
    addInterfaces<ShardyBytecode>();
  }
  static StringRef getDialectNamespace() { return "sdy"; }

  Attribute parseAttribute(DialectAsmParser &parser, Type) const override {
    return parseShardyAttribute(parser);
  }
};

struct SparseTensorDialect : ForeignDialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SparseTensorDialect)
  explicit SparseTensorDialect(MLIRContext *context)
      : ForeignDialect(getDialectNamespace(), context,
                       TypeID::get<SparseTensorDialect>()) {
    addInterfaces<SkippedBytecode>();
  }
  static StringRef getDialectNamespace() { return "sparse_tensor"; }

  /// Of an attribute it keeps only its own name.
  Attribute parseAttribute(DialectAsmParser &, Type) const override {
    return StringAttr::get(getContext(), getNamespace());
  }
};

} // namespace

void loadForeignDialects(MLIRContext *context) {
  context->loadDialect<ShardyDialect, SparseTensorDialect>();
}

} // namespace plait::stablehlo
