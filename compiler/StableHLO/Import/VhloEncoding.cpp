#include "StableHLO/Import/VhloEncoding.h"

#include "StableHLO/IR/Attributes.h"
#include "StableHLO/IR/Limits.h"
#include "StableHLO/Import/BytecodeCodes.h"
#include "StableHLO/Import/BytecodeFields.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Builders.h"

using namespace mlir;

namespace plait::stablehlo {

/// A larger tensor becomes a resource blob, which is never hashed or copied.
constexpr size_t kMaxUniquedBytes = 1024;

static Type readQuantized(Reader &reader, bool isPerAxis) {
  auto error = [&] { return reader.emitError(); };
  uint64_t flags = 0, axis = 0;
  Type storage, expressed;
  int64_t min = 0, max = 0;
  if (!readFields(reader, flags, storage, expressed))
    return {};
  if (!isPerAxis) {
    double scale = 0;
    int64_t zeroPoint = 0;
    if (!readFields(reader, scale, zeroPoint, min, max))
      return {};
    return quant::UniformQuantizedType::getChecked(
        error, flags, storage, expressed, scale, zeroPoint, min, max);
  }
  SmallVector<double> scales;
  SmallVector<int64_t> zeroPoints;
  if (!readFields(reader, axis, min, max, scales, zeroPoints))
    return {};
  return quant::UniformQuantizedPerAxisType::getChecked(
      error, flags, storage, expressed, scales, zeroPoints,
      static_cast<int32_t>(axis), min, max);
}

/// Null unless VHLO's type with this code has no fields.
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

static Type readCompoundType(Reader &reader, codes::VhloType code) {
  using Code = codes::VhloType;
  MLIRContext *context = reader.getContext();
  auto error = [&] { return reader.emitError(); };
  Type element;
  Attribute encoding;
  SmallVector<int64_t> shape;
  SmallVector<Type> types, results;
  switch (code) {
  case Code::Complex:
    if (!readFields(reader, element))
      return {};
    return ComplexType::getChecked(error, element);
  case Code::Function:
    if (!readFields(reader, types, results))
      return {};
    return FunctionType::get(context, types, results);
  case Code::EncodedTensor:
    if (!readFields(reader, encoding))
      return {};
    [[fallthrough]];
  case Code::Tensor:
    if (!readFields(reader, shape, element))
      return {};
    return RankedTensorType::getChecked(error, ArrayRef(shape), element,
                                        encoding);
  case Code::UnrankedTensor:
    if (!readFields(reader, element))
      return {};
    return UnrankedTensorType::getChecked(error, element);
  case Code::Tuple:
    if (!readFields(reader, types))
      return {};
    return TupleType::get(context, types);
  case Code::Quantized:
    return readQuantized(reader, /*isPerAxis=*/false);
  case Code::QuantizedPerAxis:
    return readQuantized(reader, /*isPerAxis=*/true);
  case Code::Buffer:
    if (!readFields(reader, shape, element))
      return {};
    return MemRefType::getChecked(error, ArrayRef(shape), element);
  case Code::Future:
    if (!readFields(reader, types))
      return {};
    return FutureType::getChecked(error, context, ArrayRef(types));
  }
  constexpr Code kF8E5M3FNU{43};
  error() << "the VHLO type with code " << llvm::to_underlying(code)
          << (code == kF8E5M3FNU ? ", f8E5M3FNU," : "")
          << " is not supported yet";
  return {};
}

Type VhloEncoding::readType(Reader &reader) const {
  uint64_t code = 0;
  if (!readFields(reader, code))
    return {};
  Type plain = plainType(code, Builder(getContext()));
  return plain ? plain
               : readCompoundType(reader, static_cast<codes::VhloType>(code));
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
  if (!readFields(reader, value))
    return {};
  if (!stringifyEnum(static_cast<Enum>(value)).empty())
    return Attr::get(reader.getContext(), static_cast<Enum>(value));
  reader.emitError() << value << " is not a valid " << Attr::getMnemonic();
  return {};
}

static Attribute readDictionary(Reader &reader) {
  uint64_t count = 0;
  if (!readFields(reader, count))
    return {};
  NamedAttrList entries;
  for (; count != 0; --count) {
    StringAttr key;
    Attribute value;
    if (!readFields(reader, key, value))
      return {};
    entries.set(key, value);
  }
  return entries.getDictionary(reader.getContext());
}

static Attribute readFloat(Reader &reader) {
  FloatType type;
  if (!readFields(reader, type))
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
  if (!readFields(reader, type))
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

static Attribute readAxisRef(Reader &reader) {
  StringAttr name;
  SmallVector<SubAxisInfoAttr> partIfAny;
  if (!readFields(reader, name, partIfAny))
    return {};
  return AxisRefAttr::get(reader.getContext(), name,
                          partIfAny.empty() ? nullptr : partIfAny.front());
}

static Attribute readMeshGroups(Reader &reader) {
  Attribute mesh;
  ArrayAttr axes;
  if (!readFields(reader, mesh, axes))
    return {};
  if (auto name = dyn_cast<StringAttr>(mesh))
    mesh = FlatSymbolRefAttr::get(name);
  return ReplicaGroupMeshAxesAttr::getChecked(
      [&] { return reader.emitError(); }, reader.getContext(), mesh, axes);
}

static Attribute readMesh(Reader &reader) {
  ArrayAttr axes;
  DenseIntElementsAttr devices;
  if (!readFields(reader, axes) ||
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
  if (!readFields(reader, type, bytes))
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
  using Code = codes::VhloAttribute;
  uint64_t code = 0;
  if (!readFields(reader, code))
    return {};

  Builder builder(getContext());
  uint64_t number = 0;
  Type type;
  switch (static_cast<Code>(code)) {
  case Code::Array:
    return readArray(reader);
  case Code::Boolean:
    if (!readFields(reader, number))
      return {};
    return builder.getBoolAttr(number != 0);
  case Code::ApiVersion:
    if (!readFields(reader, number))
      return {};
    return builder.getI32IntegerAttr(static_cast<int32_t>(number));
  case Code::Type:
    if (!readFields(reader, type))
      return {};
    return TypeAttr::get(type);
  case Code::String:
    return readAs<StringAttr, StringRef>(reader);
  case Code::Bounds:
    return readAs<TypeExtensionsAttr, SmallVector<int64_t>>(reader);
  case Code::ComparisonDirection:
    return readEnum<ComparisonDirectionAttr>(reader);
  case Code::ComparisonType:
    return readEnum<ComparisonTypeAttr>(reader);
  case Code::Precision:
    return readEnum<PrecisionAttr>(reader);
  case Code::FftType:
    return readEnum<FftTypeAttr>(reader);
  case Code::RngAlgorithm:
    return readEnum<RngAlgorithmAttr>(reader);
  case Code::RngDistribution:
    return readEnum<RngDistributionAttr>(reader);
  case Code::Transpose:
    return readEnum<TransposeAttr>(reader);
  case Code::SubAxis:
    return readAs<SubAxisInfoAttr, int64_t, int64_t>(reader);
  case Code::MeshAxis:
    return readAs<MeshAxisAttr, StringAttr, int64_t>(reader);
  case Code::AxisRef:
    return readAxisRef(reader);
  case Code::MeshGroups:
    return readMeshGroups(reader);
  case Code::Mesh:
    return readMesh(reader);
  case Code::Dictionary:
    return readDictionary(reader);
  case Code::Float:
    return readFloat(reader);
  case Code::Integer:
    return readInteger(reader);
  case Code::Tensor:
    return readTensor(reader);
  case Code::Alias:
  case Code::AccuracyMode:
  case Code::Accuracy:
    return skipEntry(reader); // They are only hints.
  }
  reader.emitError() << "the VHLO attribute with code " << code
                     << " is not supported yet";
  return {};
}

static Attribute readDenseArray(Reader &reader) {
  Type element;
  uint64_t size = 0;
  ArrayRef<char> bytes;
  if (!readFields(reader, element, size, bytes))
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

std::optional<Attribute>
VhloEncoding::readBuiltinAttribute(Reader &reader, uint64_t code) const {
  using Code = codes::BuiltinAttribute;
  switch (static_cast<Code>(code)) {
  case Code::Integer:
    return readInteger(reader);
  case Code::Float:
    return readFloat(reader);
  case Code::DenseArray:
    return readDenseArray(reader);
  case Code::DenseElements:
    return readTensor(reader);
  default:
    return std::nullopt;
  }
}

/// In the order of their builtin codes.
static auto narrowFloats(Builder b) {
  return std::array<Type, codes::kLastNarrowFloat - codes::kFirstNarrowFloat +
                              1>{b.getTF32Type(),
                                 b.getType<Float8E5M2Type>(),
                                 b.getType<Float8E4M3Type>(),
                                 b.getType<Float8E4M3FNType>(),
                                 b.getType<Float8E5M2FNUZType>(),
                                 b.getType<Float8E4M3FNUZType>(),
                                 b.getType<Float8E4M3B11FNUZType>(),
                                 b.getType<Float8E3M4Type>(),
                                 b.getType<Float4E2M1FNType>(),
                                 b.getType<Float6E2M3FNType>(),
                                 b.getType<Float6E3M2FNType>(),
                                 b.getType<Float8E8M0FNUType>()};
}

static std::optional<Type> readBuiltinType(Reader &reader, uint64_t code) {
  if (codes::isNarrowFloat(code))
    return narrowFloats(
        Builder(reader.getContext()))[code - codes::kFirstNarrowFloat];
  using Code = codes::BuiltinType;
  switch (static_cast<Code>(code)) {
  case Code::Complex:
    return readCompoundType(reader, codes::VhloType::Complex);
  case Code::Tensor:
    return readCompoundType(reader, codes::VhloType::Tensor);
  case Code::EncodedTensor:
    return readCompoundType(reader, codes::VhloType::EncodedTensor);
  case Code::UnrankedTensor:
    return readCompoundType(reader, codes::VhloType::UnrankedTensor);
  default:
    return std::nullopt;
  }
}

/// A callback of MLIR's reader. `read` gets the code of each builtin entry, and
/// gives null after an error, or nothing to leave the entry to MLIR.
template <typename Entry>
static auto builtinCallback(auto read) {
  return [read](Reader &reader, StringRef dialect, Entry &entry) {
    uint64_t code = 0;
    if (dialect != "builtin" || !readFields(reader, code))
      return success();
    std::optional<Entry> own = read(reader, code);
    if (own)
      entry = *own;
    return success(!own || *own);
  };
}

void VhloEncoding::standInForBuiltin(BytecodeReaderConfig &config) const {
  config.attachAttributeCallback(builtinCallback<Attribute>(
      std::bind_front(&VhloEncoding::readBuiltinAttribute, this)));
  config.attachTypeCallback(builtinCallback<Type>(readBuiltinType));
}

} // namespace plait::stablehlo
