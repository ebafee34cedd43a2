// What the readers of VHLO's and Shardy's bytecode share. A failed read of a
// field gets no error from them: either it has had one, or MLIR has deferred a
// deeply nested entry and will call again.

#pragma once

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"

#include <concepts>

namespace plait::stablehlo {

using Reader = mlir::DialectBytecodeReader;

inline mlir::LogicalResult readField(Reader &reader, uint64_t &number) {
  return reader.readVarInt(number);
}
inline mlir::LogicalResult readField(Reader &reader, int64_t &number) {
  return reader.readSignedVarInt(number);
}
inline mlir::LogicalResult readField(Reader &reader, double &number) {
  mlir::FailureOr<llvm::APFloat> value =
      reader.readAPFloatWithKnownSemantics(llvm::APFloat::IEEEdouble());
  if (mlir::succeeded(value))
    number = value->convertToDouble();
  return value;
}
inline mlir::LogicalResult readField(Reader &reader, llvm::StringRef &text) {
  return reader.readString(text);
}
inline mlir::LogicalResult readField(Reader &reader,
                                     llvm::ArrayRef<char> &blob) {
  return reader.readBlob(blob);
}
template <std::derived_from<mlir::Type> T>
mlir::LogicalResult readField(Reader &reader, T &type) {
  return reader.readType(type);
}
template <std::derived_from<mlir::Attribute> T>
mlir::LogicalResult readField(Reader &reader, T &attribute) {
  return reader.readAttribute(attribute);
}
/// Unlike `readList`, reserves nothing for a count that may be damaged.
template <typename T>
mlir::LogicalResult readField(Reader &reader, llvm::SmallVector<T> &list) {
  uint64_t count = 0;
  if (mlir::failed(reader.readVarInt(count)))
    return mlir::failure();
  for (; count != 0; --count)
    if (mlir::failed(readField(reader, list.emplace_back())))
      return mlir::failure();
  return mlir::success();
}

/// Reads each field as its C++ type says, and stops at the first failure.
template <typename... Fields>
bool readFields(Reader &reader, Fields &...fields) {
  return (mlir::succeeded(readField(reader, fields)) && ...);
}

/// An attribute whose fields are just its parameters, or null.
template <typename Attr, typename... Fields>
Attr readAs(Reader &reader) {
  auto make = [&](Fields... fields) {
    return readFields(reader, fields...)
               ? Attr::get(reader.getContext(), fields...)
               : Attr();
  };
  return make(Fields()...);
}

inline mlir::ArrayAttr readArray(Reader &reader) {
  return readAs<mlir::ArrayAttr, llvm::SmallVector<mlir::Attribute>>(reader);
}

/// Consumes the rest of an entry, and returns a placeholder.
mlir::Attribute skipEntry(Reader &reader);

/// Reads the properties of an unregistered op as its attributes. `namesOf`
/// gives those of an op, in the order in which bytecode has them.
template <auto namesOf>
struct PropertyReader
    : mlir::BytecodeOpInterface::FallbackModel<PropertyReader<namesOf>> {
  static mlir::LogicalResult readProperties(Reader &reader,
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
