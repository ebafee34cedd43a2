#pragma once

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeReaderConfig.h"

#include <atomic>
#include <optional>

namespace plait::stablehlo {

/// Decodes VHLO's types and attributes straight into builtin and StableHLO
/// ones. BytecodeEntries.cpp lists the references that each code has.
class VhloEncoding : public mlir::BytecodeDialectInterface {
public:
  explicit VhloEncoding(mlir::Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  mlir::Type readType(mlir::DialectBytecodeReader &reader) const final;
  mlir::Attribute
  readAttribute(mlir::DialectBytecodeReader &reader) const final;

  /// MLIR does not verify the builtin numbers, arrays and tensor types that it
  /// reads. They are encoded like VHLO's, so this reads them too.
  void standInForBuiltin(mlir::BytecodeReaderConfig &config) const;

private:
  mlir::Attribute readTensor(mlir::DialectBytecodeReader &reader) const;
  std::optional<mlir::Attribute>
  readBuiltinAttribute(mlir::DialectBytecodeReader &reader,
                       uint64_t code) const;

  /// Numbers the blobs, as MLIR's own search for a free name is quadratic.
  mutable std::atomic<unsigned> blobCount = 0;
};

} // namespace plait::stablehlo
