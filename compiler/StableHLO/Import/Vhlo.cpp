// Portable bytecode is MLIR bytecode in the versioned dialect VHLO. Its ops are
// read as unregistered ones, with their properties as attributes, and then
// rebuilt under their StableHLO names.

#include "StableHLO/Import/BytecodeCheck.h"
#include "StableHLO/Import/BytecodeFields.h"
#include "StableHLO/Import/Readers.h"
#include "StableHLO/Import/Shardy.h"
#include "StableHLO/Import/VhloEncoding.h"
#include "StableHLO/Import/VhloOps.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/VersionTuple.h"

#include <mutex>

using namespace mlir;

namespace plait::stablehlo {

namespace {

const auto &propertiesOf(OperationName op) {
  return vhloOps().at(op.stripDialect()).properties;
}

class VhloDialect : public Dialect {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(VhloDialect)
  static StringRef getDialectNamespace() { return "vhlo"; }

  explicit VhloDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<VhloDialect>()) {
    allowUnknownOperations();
    addInterfaces<VhloEncoding>();
  }

  /// An op's name cannot be made until its dialect has finished loading.
  void attachPropertyReaders() {
    std::call_once(attached, [&] {
      for (StringRef name : vhloOps().keys())
        OperationName(("vhlo." + name).str(), getContext())
            .attachInterface<PropertyReader<propertiesOf>>();
      attachShardyProperties(getContext());
    });
  }

private:
  std::once_flag attached;
};

} // namespace

/// Within a major version a released op never changes, so newer producers are
/// readable for as long as they use known ops.
static LogicalResult checkProducer(StringRef bytecode, Location location) {
  constexpr llvm::VersionTuple kOldest(0, 9, 0);
  constexpr llvm::VersionTuple kTooNew(2, 0, 0);
  constexpr size_t kLongestName = 64;
  // After the magic number and the bytecode's own one-byte version.
  StringRef producer = bytecode.substr(kBytecodeMagic.size() + 1, kLongestName)
                           .split('\0')
                           .first;
  StringRef number = producer;
  llvm::VersionTuple version;
  if (!number.consume_front("StableHLO_v") || version.tryParse(number)) {
    std::string escaped;
    llvm::raw_string_ostream(escaped).write_escaped(producer);
    return emitError(location)
           << "the program is MLIR bytecode from \"" << escaped
           << "\", not portable StableHLO; serialize it as a portable "
              "artifact, or pass its text";
  }
  if (version < kOldest || version >= kTooNew)
    return emitError(location)
           << "the program is from StableHLO " << number
           << "; Plait reads versions from " << kOldest.getAsString()
           << " and before " << kTooNew.getAsString();
  return success();
}

/// The name that `op` has in text. Its parent has been rebuilt.
static std::string textualName(Operation *op) {
  StringRef base = op->getName().stripDialect().rsplit("_v").first;
  bool isFunc =
      base == "func" || base == "call" ||
      (base == "return" && isa_and_nonnull<func::FuncOp>(op->getParentOp()));
  return ((isFunc ? "func." : "stablehlo.") + base).str();
}

static FailureOr<Operation *> rebuild(Operation *op) {
  OperationState state(op->getLoc(), textualName(op), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  if (auto known = vhloOps().find(op->getName().stripDialect());
      known != vhloOps().end())
    upgradeAttributes(known->second, state);
  else if (state.name.isRegistered())
    return emitError(op->getLoc())
           << op->getName().getStringRef() << ", a newer form of "
           << state.name.getStringRef() << ", is not supported yet";

  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *rebuilt = OpBuilder(op).create(state);
  op->replaceAllUsesWith(rebuilt);
  op->erase();
  return rebuilt;
}

static LogicalResult rebuildOpsIn(Operation *parent) {
  for (Region &region : parent->getRegions()) {
    for (Operation &op : llvm::make_early_inc_range(region.getOps())) {
      FailureOr<Operation *> rebuilt =
          op.getName().getDialectNamespace() == "vhlo" ? rebuild(&op) : &op;
      if (failed(rebuilt) || failed(rebuildOpsIn(*rebuilt)))
        return failure();
    }
  }
  return success();
}

OwningOpRef<ModuleOp> readVhlo(llvm::MemoryBufferRef bytecode,
                               MLIRContext *context) {
  Location location = locationOf(bytecode, context);
  if (failed(checkProducer(bytecode.getBuffer(), location)))
    return nullptr;
  if (std::optional<std::string> problem =
          checkBytecode(bytecode.getBuffer())) {
    emitError(location, *problem);
    return nullptr;
  }
  auto *vhlo = context->getOrLoadDialect<VhloDialect>();
  vhlo->attachPropertyReaders();
  ParserConfig config(context, /*verifyAfterParse=*/false);
  vhlo->getRegisteredInterface<VhloEncoding>()->standInForBuiltin(
      config.getBytecodeReaderConfig());

  Block block;
  if (failed(readBytecodeFile(bytecode, &block, config))) {
    emitError(location) << "cannot read the StableHLO bytecode; it may be "
                           "damaged or cut short";
    return nullptr;
  }
  if (!llvm::hasSingleElement(block) || !isa<ModuleOp>(block.front())) {
    emitError(location) << "the StableHLO bytecode does not hold one module";
    return nullptr;
  }
  OwningOpRef<ModuleOp> module = cast<ModuleOp>(block.front());
  module->getOperation()->remove();
  if (failed(rebuildOpsIn(*module)))
    return nullptr;
  return module;
}

} // namespace plait::stablehlo
