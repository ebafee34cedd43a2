#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"

namespace plait::stablehlo {

/// Reads the properties of an unregistered op as its attributes. `namesOf`
/// gives those of an op, in the order in which bytecode has them.
template <auto namesOf>
struct PropertyReader
    : mlir::BytecodeOpInterface::FallbackModel<PropertyReader<namesOf>> {
  static mlir::LogicalResult readProperties(mlir::DialectBytecodeReader &reader,
                                            mlir::OperationState &state) {
    for (llvm::StringRef name : namesOf(state.name)) {
      mlir::Attribute value;
      if (mlir::failed(reader.readAttribute(value)))
        return mlir::failure();
      state.attributes.set(name, value);
    }
    return mlir::success();
  }
  void writeProperties(mlir::Operation *, mlir::DialectBytecodeWriter &) const {
    llvm_unreachable("foreign dialects are only read");
  }
};

} // namespace plait::stablehlo
