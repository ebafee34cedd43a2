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
template <typename Self, typename Bytecode>
struct ForeignDialect : Dialect {
  explicit ForeignDialect(MLIRContext *context)
      : Dialect(Self::getDialectNamespace(), context, TypeID::get<Self>()) {
    allowUnknownOperations();
    addInterfaces<Bytecode>();
  }
};

struct ShardyDialect : ForeignDialect<ShardyDialect, ShardyBytecode> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ShardyDialect)
  using ForeignDialect::ForeignDialect;
  static StringRef getDialectNamespace() { return "sdy"; }

  std::optional<ParseOpHook> getParseOperationHook(StringRef name) const final {
    OpParser parser = findShardyParser(name);
    return ParseOpHook(*(parser ? parser : parseRefusedOp));
  }
  Attribute parseAttribute(DialectAsmParser &parser, Type) const final {
    return parseShardyAttribute(parser);
  }
};

struct SparseTensorDialect
    : ForeignDialect<SparseTensorDialect, SkippedBytecode> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SparseTensorDialect)
  using ForeignDialect::ForeignDialect;
  static StringRef getDialectNamespace() { return "sparse_tensor"; }

  std::optional<ParseOpHook> getParseOperationHook(StringRef) const final {
    return ParseOpHook(parseRefusedOp);
  }
  /// Of an attribute it keeps only its own name.
  Attribute parseAttribute(DialectAsmParser &, Type) const final {
    return StringAttr::get(getContext(), getNamespace());
  }
};

} // namespace

void loadForeignDialects(MLIRContext *context) {
  context->loadDialect<ShardyDialect, SparseTensorDialect>();
}

} // namespace plait::stablehlo
