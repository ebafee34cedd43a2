// Reads what `jax.export.Exported.serialize()` writes: a FlatBuffer that holds
// portable bytecode and says how to call it.

#include "StableHLO/IR/Ops.h"
#include "StableHLO/Import/JaxExport_generated.h"
#include "StableHLO/Import/Readers.h"
#include "llvm/Support/Endian.h"

using namespace mlir;

namespace plait::stablehlo {

bool isJaxExport(StringRef bytes) {
  // It has no magic number, but starts with the small offset of its root table.
  constexpr uint32_t kMaxRootOffset = 256;
  if (bytes.size() < sizeof(uint32_t))
    return false;
  uint32_t root = llvm::support::endian::read32le(bytes.data());
  return root != 0 && root % 4 == 0 && root <= kMaxRootOffset;
}

/// The items of a vector, which is null when it was left out.
template <typename T>
static auto itemsOf(const flatbuffers::Vector<T> *list) {
  SmallVector<typename flatbuffers::Vector<T>::return_type> items;
  for (flatbuffers::uoffset_t i = 0; list && i < list->size(); ++i)
    items.push_back(list->Get(i));
  return items;
}

static Type elementType(jax::Element element, Builder builder) {
  using enum jax::Element;
  auto unsignedType = [&](unsigned width) {
    return builder.getIntegerType(width, /*isSigned=*/false);
  };
  // clang-format off
  switch (element) {
  case Bool: case Float0: return builder.getI1Type();
  case I4: return builder.getI4Type();
  case I8: return builder.getI8Type();
  case I16: return builder.getI16Type();
  case I32: return builder.getI32Type();
  case I64: return builder.getI64Type();
  case U4: return unsignedType(4);
  case U8: return unsignedType(8);
  case U16: return unsignedType(16);
  case U32: case ThreefryKey: case RbgKey: case UnsafeRbgKey:
    return unsignedType(32);
  case U64: return unsignedType(64);
  case F4E2M1FN: return builder.getType<Float4E2M1FNType>();
  case F8E3M4: return builder.getType<Float8E3M4Type>();
  case F8E4M3: return builder.getType<Float8E4M3Type>();
  case F8E4M3B11FNUZ: return builder.getType<Float8E4M3B11FNUZType>();
  case F8E4M3FN: return builder.getType<Float8E4M3FNType>();
  case F8E4M3FNUZ: return builder.getType<Float8E4M3FNUZType>();
  case F8E5M2: return builder.getType<Float8E5M2Type>();
  case F8E5M2FNUZ: return builder.getType<Float8E5M2FNUZType>();
  case F8E8M0FNU: return builder.getType<Float8E8M0FNUType>();
  case BF16: return builder.getBF16Type();
  case F16: return builder.getF16Type();
  case F32: return builder.getF32Type();
  case F64: return builder.getF64Type();
  case C64: return ComplexType::get(builder.getF32Type());
  case C128: return ComplexType::get(builder.getF64Type());
  }
  // clang-format on
  return {};
}

/// The type that the module would have given the argument; null if unknown.
static Type tensorType(const jax::ArrayType &array, MLIRContext *context) {
  Type element = elementType(array.element(), Builder(context));
  if (!element)
    return {};
  SmallVector<int64_t> shape;
  for (const flatbuffers::String *text : itemsOf(array.shape())) {
    int64_t size = 0;
    bool isNumber = llvm::to_integer(text->str(), size, 10) && size >= 0;
    shape.push_back(isNumber ? size : ShapedType::kDynamic);
  }
  // A random key is two or four words.
  if (array.element() >= jax::Element::ThreefryKey)
    shape.push_back(array.element() == jax::Element::ThreefryKey ? 2 : 4);
  return RankedTensorType::get(shape, element);
}

static LogicalResult reportDamage(Location location, const Twine &cause) {
  return emitError(location)
         << "the serialized jax.export is damaged: " << cause;
}

/// Newer releases list each type once, and the arguments as indices.
static FailureOr<SmallVector<const jax::ArrayType *>>
argumentTypes(const jax::Exported &exported, Location location) {
  if (!exported.argument_type_indices())
    return {itemsOf(exported.argument_types())};
  auto unique = itemsOf(exported.unique_types());
  SmallVector<const jax::ArrayType *> types;
  for (uint32_t index : itemsOf(exported.argument_type_indices())) {
    if (index >= unique.size())
      return reportDamage(location, "an argument has type " + Twine(index) +
                                        " of " + Twine(unique.size()));
    types.push_back(unique[index]);
  }
  return types;
}

/// JAX leaves unused arguments out of `main`, but callers still pass them.
static LogicalResult restoreArguments(func::FuncOp main,
                                      const jax::Exported &exported,
                                      Location location) {
  auto types = argumentTypes(exported, location);
  if (failed(types))
    return failure();
  auto kept = itemsOf(exported.kept_arguments());
  // The tokens of ordered effects come first, and are no arguments to JAX.
  size_t tokens =
      main.getArgumentTypes().take_while(llvm::IsaPred<TokenType>).size();
  bool isIncreasing =
      llvm::adjacent_find(kept, std::greater_equal()) == kept.end();
  if (tokens + kept.size() != main.getNumArguments() || !isIncreasing ||
      (!kept.empty() && kept.back() >= types->size()))
    return reportDamage(location, "its list of arguments does not match the " +
                                      Twine(main.getNumArguments()) +
                                      " of its module");

  for (auto [index, array] : llvm::enumerate(*types)) {
    if (llvm::binary_search(kept, index))
      continue;
    Type type = tensorType(*array, main.getContext());
    if (!type)
      return emitError(location)
             << "argument " << index << " has JAX's element type "
             << static_cast<int>(array->element())
             << ", which is not supported yet";
    if (failed(main.insertArgument(tokens + index, type, {}, main.getLoc())))
      return failure();
  }
  return success();
}

bool takesPlatformIndex(func::FuncOp function) {
  if (function.getNumArguments() == 0)
    return false;
  auto role = function.getArgAttrOfType<StringAttr>(0, "jax.global_constant");
  return role && role == "_platform_index";
}

/// Fixes the platform to the CPU if the export has it, or else to the first.
static LogicalResult choosePlatform(func::FuncOp main,
                                    const jax::Exported &exported,
                                    Location location) {
  int64_t chosen = 0;
  for (auto [index, platform] : llvm::enumerate(itemsOf(exported.platforms())))
    if (platform->str() == "cpu")
      chosen = static_cast<int64_t>(index);

  BlockArgument argument = main.getArgument(0);
  auto type = dyn_cast<RankedTensorType>(argument.getType());
  if (!type || type.getRank() != 0 || !type.getElementType().isInteger())
    return reportDamage(location, "its platform index is not an integer");
  auto builder = OpBuilder::atBlockBegin(&main.front());
  Attribute index = builder.getIntegerAttr(type.getElementType(), chosen);
  argument.replaceAllUsesWith(ConstantOp::create(
      builder, argument.getLoc(), DenseElementsAttr::get(type, index)));
  return main.eraseArgument(0);
}

static FailureOr<const jax::Exported *> openContainer(StringRef bytes,
                                                      Location location) {
  constexpr int kOldestConvention = 9;
  constexpr int kNewestConvention = 10;
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    return reportDamage(location, "it has " + Twine(bytes.size()) +
                                      " bytes, but its format ends at 2 GiB");
  flatbuffers::Verifier verifier(bytes.bytes_begin(), bytes.size());
  if (!jax::VerifyExportedBuffer(verifier))
    return reportDamage(location, "it refers to data outside its " +
                                      Twine(bytes.size()) +
                                      " bytes, so it may be cut short");
  const jax::Exported *exported = jax::GetExported(bytes.data());
  int convention = exported->calling_convention();
  if (convention < kOldestConvention || convention > kNewestConvention)
    return emitError(location)
           << "the export has JAX's calling convention " << convention
           << "; Plait reads " << kOldestConvention << " and "
           << kNewestConvention;
  return exported;
}

OwningOpRef<ModuleOp> importJaxExport(llvm::MemoryBufferRef container,
                                      MLIRContext *context) {
  Location location = locationOf(container, context);
  FailureOr<const jax::Exported *> opened =
      openContainer(container.getBuffer(), location);
  if (failed(opened))
    return nullptr;
  const jax::Exported &exported = **opened;

  StringRef bytecode(
      reinterpret_cast<const char *>(exported.module_bytes()->data()),
      exported.module_bytes()->size());
  OwningOpRef<ModuleOp> module =
      readVhlo({bytecode, container.getBufferIdentifier()}, context);
  if (!module || failed(normalize(*module)))
    return nullptr;

  auto main = module->lookupSymbol<func::FuncOp>("main");
  if (!main || main.isExternal() ||
      !SymbolTable::symbolKnownUseEmpty(main, *module)) {
    (void)reportDamage(location, "its module has no entry function @main");
    return nullptr;
  }
  if (takesPlatformIndex(main) &&
      failed(choosePlatform(main, exported, location)))
    return nullptr;
  if (failed(restoreArguments(main, exported, location)))
    return nullptr;
  return module;
}

} // namespace plait::stablehlo
