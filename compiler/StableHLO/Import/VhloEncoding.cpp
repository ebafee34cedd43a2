// Each entry is a code followed by its fields. A failed read of a field gets no
// error here: either it has had one, or MLIR has deferred a deeply nested entry
// and will call again.

#include "StableHLO/Import/VhloEncoding.h"

#include "StableHLO/IR/Attributes.h"
#include "StableHLO/IR/Limits.h"
#include "StableHLO/Import/ForeignDialects.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Builders.h"

using namespace mlir;

namespace plait::stablehlo {

using Reader = DialectBytecodeReader;

/// A larger tensor becomes a resource blob, which is never hashed or copied.
constexpr size_t kMaxUniquedBytes = 1024;

static LogicalResult read(Reader &reader, int64_t &value) {
  return reader.readSignedVarInt(value);
}
static LogicalResult read(Reader &reader, Type &type) {
  return reader.readType(type);
}
static LogicalResult read(Reader &reader, Attribute &attribute) {
  return reader.readAttribute(attribute);
}

static LogicalResult read(Reader &reader, double &value) {
  FailureOr<APFloat> number =
      reader.readAPFloatWithKnownSemantics(APFloat::IEEEdouble());
  if (succeeded(number))
    value = number->convertToDouble();
  return number;
}

/// Unlike `readList`, reserves nothing for a count that may be damaged.
template <typename T>
static LogicalResult read(Reader &reader, SmallVector<T> &list) {
  uint64_t count = 0;
  if (failed(reader.readVarInt(count)))
    return failure();
  for (; count != 0; --count)
    if (failed(read(reader, list.emplace_back())))
      return failure();
  return success();
}

template <typename... Fields>
static bool readAll(Reader &reader, Fields &...fields) {
  return (succeeded(read(reader, fields)) && ...);
}

static Type readQuantized(Reader &reader, bool isPerAxis) {
  auto error = [&] { return reader.emitError(); };
  uint64_t flags = 0, axis = 0;
  Type storage, expressed;
  int64_t min = 0, max = 0;
  if (failed(reader.readVarInt(flags)) || !readAll(reader, storage, expressed))
    return {};
  if (!isPerAxis) {
    double scale = 0;
    int64_t zeroPoint = 0;
    if (!readAll(reader, scale, zeroPoint, min, max))
      return {};
    return quant::UniformQuantizedType::getChecked(
        error, flags, storage, expressed, scale, zeroPoint, min, max);
  }
  SmallVector<double> scales;
  SmallVector<int64_t> zeroPoints;
  if (failed(reader.readVarInt(axis)) ||
      !readAll(reader, min, max, scales, zeroPoints))
    return {};
  return quant::UniformQuantizedPerAxisType::getChecked(
      error, flags, storage, expressed, scales, zeroPoints,
      static_cast<int32_t>(axis), min, max);
}

static Type plainType(uint64_t code, Builder builder) {
  // clang-format off
  switch (code) {
  case 0: return builder.getI1Type();
  case 2: return builder.getBF16Type();
  case 3: return builder.getF16Type();
  case 4: return builder.getF32Type();
  case 5: return builder.getF64Type();
  case 6: return builder.getType<Float8E4M3FNType>();
  case 7: return builder.getType<Float8E5M2Type>();
  case 9: return builder.getIndexType();
  case 10: case 11: case 12: case 13: case 14:
    return builder.getIntegerType(4U << (code - 10));
  case 15: case 16: case 17: case 18: case 19:
    return builder.getIntegerType(4U << (code - 15), /*isSigned=*/false);
  case 22: return builder.getType<TokenType>();
  case 27: return builder.getType<Float8E4M3FNUZType>();
  case 28: return builder.getType<Float8E5M2FNUZType>();
  case 29: return builder.getType<Float8E4M3B11FNUZType>();
  case 31: return builder.getIntegerType(2);
  case 32: return builder.getIntegerType(2, /*isSigned=*/false);
  case 33: return builder.getNoneType();
  case 34: return builder.getTF32Type();
  case 35: return builder.getType<Float8E4M3Type>();
  case 36: return builder.getType<Float8E3M4Type>();
  case 37: return builder.getType<Float4E2M1FNType>();
  case 38: return builder.getType<Float6E2M3FNType>();
  case 39: return builder.getType<Float6E3M2FNType>();
  case 40: return builder.getType<Float8E8M0FNUType>();
  default: return {};
  }
  // clang-format on
}

namespace {

enum class TypeCode : uint64_t {
  Complex = 1,
  Function = 8,
  Tensor = 20,
  EncodedTensor = 21,
  Tuple = 23,
  Quantized = 24,
  UnrankedTensor = 25,
  QuantizedPerAxis = 30,
  Buffer = 41,
  Future = 42,
};

enum class AttributeCode : uint64_t {
  Array = 1,
  Boolean = 2,
  ComparisonDirection = 3,
  ComparisonType = 4,
  ApiVersion = 5,
  Dictionary = 6,
  FftType = 7,
  Float = 8,
  Integer = 9,
  Precision = 11,
  RngAlgorithm = 12,
  RngDistribution = 13,
  String = 14,
  Tensor = 15,
  Transpose = 16,
  Type = 17,
  Bounds = 18,
  SubAxis = 21,
  AxisRef = 22,
  MeshGroups = 23,
  MeshAxis = 24,
  Mesh = 25,
};

} // namespace

static Type readCompoundType(Reader &reader, uint64_t code) {
  MLIRContext *context = reader.getContext();
  auto error = [&] { return reader.emitError(); };
  Type element;
  Attribute encoding;
  SmallVector<int64_t> shape;
  SmallVector<Type> types, results;
  switch (static_cast<TypeCode>(code)) {
  case TypeCode::Complex:
    if (failed(read(reader, element)))
      return {};
    return ComplexType::getChecked(error, element);
  case TypeCode::Function:
    if (failed(read(reader, types)) || failed(read(reader, results)))
      return {};
    return FunctionType::get(context, types, results);
  case TypeCode::EncodedTensor:
    if (failed(read(reader, encoding)))
      return {};
    [[fallthrough]];
  case TypeCode::Tensor:
    if (failed(read(reader, shape)) || failed(read(reader, element)))
      return {};
    return RankedTensorType::getChecked(error, ArrayRef(shape), element,
                                        encoding);
  case TypeCode::UnrankedTensor:
    if (failed(read(reader, element)))
      return {};
    return UnrankedTensorType::getChecked(error, element);
  case TypeCode::Tuple:
    if (failed(read(reader, types)))
      return {};
    return TupleType::get(context, types);
  case TypeCode::Quantized:
    return readQuantized(reader, /*isPerAxis=*/false);
  case TypeCode::QuantizedPerAxis:
    return readQuantized(reader, /*isPerAxis=*/true);
  case TypeCode::Buffer:
    if (!readAll(reader, shape, element))
      return {};
    return MemRefType::getChecked(error, ArrayRef(shape), element);
  case TypeCode::Future:
    if (!readAll(reader, types))
      return {};
    return FutureType::getChecked(error, context, ArrayRef(types));
  }
  error() << "the VHLO type with code " << code
          << (code == 43 ? ", f8E5M3FNU," : "") << " is not supported yet";
  return {};
}

Type VhloEncoding::readType(Reader &reader) const {
  uint64_t code = 0;
  if (failed(reader.readVarInt(code)))
    return {};
  Type plain = plainType(code, Builder(getContext()));
  return plain ? plain : readCompoundType(reader, code);
}

/// No StableHLO number has more than 64 bits.
static bool isNumber(Type type) {
  return type.isIndex() ||
         (type.isIntOrFloat() && type.getIntOrFloatBitWidth() - 1 < 64);
}

template <typename Attr>
static Attribute readEnum(Reader &reader) {
  using Enum = decltype(std::declval<Attr>().getValue());
  uint64_t value = 0;
  if (failed(reader.readVarInt(value)))
    return {};
  if (!stringifyEnum(static_cast<Enum>(value)).empty())
    return Attr::get(reader.getContext(), static_cast<Enum>(value));
  reader.emitError() << value << " is not a valid " << Attr::getMnemonic();
  return {};
}

static Attribute readDictionary(Reader &reader) {
  uint64_t count = 0;
  if (failed(reader.readVarInt(count)))
    return {};
  NamedAttrList entries;
  for (; count != 0; --count) {
    StringAttr key;
    Attribute value;
    if (failed(reader.readAttribute(key)) || failed(read(reader, value)))
      return {};
    entries.set(key, value);
  }
  return entries.getDictionary(reader.getContext());
}

static Attribute readFloat(Reader &reader) {
  FloatType type;
  if (failed(reader.readType(type)))
    return {};
  if (!isNumber(type)) {
    reader.emitError() << "a float cannot have the type " << type;
    return {};
  }
  FailureOr<APFloat> value =
      reader.readAPFloatWithKnownSemantics(type.getFloatSemantics());
  return failed(value) ? Attribute() : FloatAttr::get(type, *value);
}

static Attribute readInteger(Reader &reader) {
  Type type;
  if (failed(read(reader, type)))
    return {};
  if (!type.isIntOrIndex() || !isNumber(type)) {
    reader.emitError() << "an integer cannot have the type " << type;
    return {};
  }
  FailureOr<APInt> value = reader.readAPIntWithKnownWidth(
      type.isIndex() ? IndexType::kInternalStorageBitWidth
                     : type.getIntOrFloatBitWidth());
  return failed(value) ? Attribute() : IntegerAttr::get(type, *value);
}

static Attribute readSubAxis(Reader &reader) {
  int64_t before = 0, size = 0;
  if (!readAll(reader, before, size))
    return {};
  return SubAxisInfoAttr::get(reader.getContext(), before, size);
}

static Attribute readAxisRef(Reader &reader) {
  StringAttr name;
  SmallVector<SubAxisInfoAttr> partIfAny;
  if (failed(reader.readAttribute(name)) ||
      failed(reader.readAttributes(partIfAny)))
    return {};
  return AxisRefAttr::get(reader.getContext(), name,
                          partIfAny.empty() ? nullptr : partIfAny.front());
}

static Attribute readMeshGroups(Reader &reader) {
  Attribute mesh;
  ArrayAttr axes;
  if (!readAll(reader, mesh) || failed(reader.readAttribute(axes)))
    return {};
  if (auto name = dyn_cast<StringAttr>(mesh))
    mesh = FlatSymbolRefAttr::get(name);
  return ReplicaGroupMeshAxesAttr::getChecked(
      [&] { return reader.emitError(); }, reader.getContext(), mesh, axes);
}

static Attribute readMeshAxis(Reader &reader) {
  StringAttr name;
  int64_t size = 0;
  if (failed(reader.readAttribute(name)) || !readAll(reader, size))
    return {};
  return MeshAxisAttr::get(reader.getContext(), name, size);
}

static Attribute readMesh(Reader &reader) {
  ArrayAttr axes;
  DenseIntElementsAttr devices;
  if (failed(reader.readAttribute(axes)) ||
      failed(reader.readOptionalAttribute(devices)))
    return {};
  if (!llvm::all_of(axes, llvm::IsaPred<MeshAxisAttr>)) {
    reader.emitError() << "a mesh cannot have the axes " << axes;
    return {};
  }
  return MeshAttr::get(reader.getContext(),
                       llvm::to_vector(axes.getAsRange<MeshAxisAttr>()),
                       devices);
}

Attribute VhloEncoding::readTensor(Reader &reader) const {
  RankedTensorType type;
  ArrayRef<char> bytes;
  if (failed(reader.readType(type)) || failed(reader.readBlob(bytes)))
    return {};
  Type element = type.getElementType();
  auto complex = dyn_cast<ComplexType>(element);
  if (!type.hasStaticShape() || limits::hasTooManyElements(type.getShape()) ||
      !isNumber(complex ? complex.getElementType() : element)) {
    reader.emitError() << "a constant cannot have the type " << type;
    return {};
  }

  // Most producers pack booleans into bits, as MLIR does, but some do not.
  bool isBoolean = element.isInteger(1);
  if (isBoolean && std::ssize(bytes) == type.getNumElements())
    return DenseElementsAttr::get(type, ArrayRef(SmallVector<bool>(bytes)));
  bool isSplat = false;
  if (!DenseElementsAttr::isValidRawBuffer(type, bytes, isSplat)) {
    reader.emitError() << "a constant of type " << type << " cannot have "
                       << bytes.size() << " bytes";
    return {};
  }
  if (isBoolean || bytes.size() <= kMaxUniquedBytes)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  return DenseResourceElementsAttr::get(
      type, "constant" + std::to_string(blobCount++),
      UnmanagedAsmResourceBlob::allocateWithAlign(bytes, /*align=*/1));
}

Attribute VhloEncoding::readAttribute(Reader &reader) const {
  uint64_t code = 0;
  if (failed(reader.readVarInt(code)))
    return {};

  Builder builder(getContext());
  auto ifRead = [](LogicalResult status, auto make) -> Attribute {
    return succeeded(status) ? make() : Attribute();
  };
  uint64_t number = 0;
  StringRef text;
  Type type;
  SmallVector<Attribute> list;
  SmallVector<int64_t> bounds;
  switch (static_cast<AttributeCode>(code)) {
  case AttributeCode::Array:
    return ifRead(read(reader, list),
                  [&] { return builder.getArrayAttr(list); });
  case AttributeCode::Boolean:
    return ifRead(reader.readVarInt(number),
                  [&] { return builder.getBoolAttr(number != 0); });
  case AttributeCode::ApiVersion:
    return ifRead(reader.readVarInt(number), [&] {
      return builder.getI32IntegerAttr(static_cast<int32_t>(number));
    });
  case AttributeCode::String:
    return ifRead(reader.readString(text),
                  [&] { return builder.getStringAttr(text); });
  case AttributeCode::Type:
    return ifRead(read(reader, type), [&] { return TypeAttr::get(type); });
  case AttributeCode::Bounds:
    return ifRead(read(reader, bounds),
                  [&] { return builder.getAttr<TypeExtensionsAttr>(bounds); });
  case AttributeCode::ComparisonDirection:
    return readEnum<ComparisonDirectionAttr>(reader);
  case AttributeCode::ComparisonType:
    return readEnum<ComparisonTypeAttr>(reader);
  case AttributeCode::Precision:
    return readEnum<PrecisionAttr>(reader);
  case AttributeCode::FftType:
    return readEnum<FftTypeAttr>(reader);
  case AttributeCode::RngAlgorithm:
    return readEnum<RngAlgorithmAttr>(reader);
  case AttributeCode::RngDistribution:
    return readEnum<RngDistributionAttr>(reader);
  case AttributeCode::Transpose:
    return readEnum<TransposeAttr>(reader);
  case AttributeCode::SubAxis:
    return readSubAxis(reader);
  case AttributeCode::AxisRef:
    return readAxisRef(reader);
  case AttributeCode::MeshGroups:
    return readMeshGroups(reader);
  case AttributeCode::MeshAxis:
    return readMeshAxis(reader);
  case AttributeCode::Mesh:
    return readMesh(reader);
  case AttributeCode::Dictionary:
    return readDictionary(reader);
  case AttributeCode::Float:
    return readFloat(reader);
  case AttributeCode::Integer:
    return readInteger(reader);
  case AttributeCode::Tensor:
    return readTensor(reader);
  }
  // Aliases and accuracies are hints.
  if (llvm::is_contained({10U, 19U, 20U}, code))
    return skipAttribute(reader);
  reader.emitError() << "the VHLO attribute with code " << code
                     << " is not supported yet";
  return {};
}

static Attribute readDenseArray(Reader &reader) {
  Type element;
  uint64_t size = 0;
  ArrayRef<char> bytes;
  if (!readAll(reader, element) || failed(reader.readVarInt(size)) ||
      failed(reader.readBlob(bytes)))
    return {};
  if (size > bytes.size() || !isNumber(element) || element.isIndex()) {
    reader.emitError() << "an array of " << size << " times " << element
                       << " cannot have " << bytes.size() << " bytes";
    return {};
  }
  return DenseArrayAttr::getChecked([&] { return reader.emitError(); },
                                    reader.getContext(), element,
                                    static_cast<int64_t>(size), bytes);
}

// A callback that succeeds without a result leaves the entry to MLIR.
void VhloEncoding::standInForBuiltin(BytecodeReaderConfig &config) const {
  config.attachAttributeCallback([this](Reader &reader, StringRef dialect,
                                        Attribute &entry) {
    enum : uint64_t { Integer = 8, Float, DenseArray = 17, DenseElements };
    uint64_t code = 0;
    if (dialect != "builtin" || failed(reader.readVarInt(code)) ||
        !llvm::is_contained({Integer, Float, DenseArray, DenseElements}, code))
      return success();
    entry = code == Integer      ? readInteger(reader)
            : code == Float      ? readFloat(reader)
            : code == DenseArray ? readDenseArray(reader)
                                 : readTensor(reader);
    return success(entry != nullptr);
  });
  config.attachTypeCallback([](Reader &reader, StringRef dialect, Type &entry) {
    uint64_t code = 0;
    if (dialect != "builtin" || failed(reader.readVarInt(code)))
      return success();
    // Later versions of MLIR have codes for the narrow floats, from 21 on.
    constexpr std::array kFloats = {34, 7,  35, 6,  28, 27,
                                    29, 36, 37, 38, 39, 40};
    if (uint64_t number = code - 21; number < kFloats.size())
      entry = plainType(kFloats[number], Builder(reader.getContext()));
    for (auto [builtin, own] : {std::pair(9U, TypeCode::Complex),
                                {13, TypeCode::Tensor},
                                {14, TypeCode::EncodedTensor},
                                {18, TypeCode::UnrankedTensor}})
      if (code == builtin) {
        entry = readCompoundType(reader, llvm::to_underlying(own));
        return success(entry != nullptr);
      }
    return success();
  });
}

} // namespace plait::stablehlo
