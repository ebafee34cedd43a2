#include "Executor/Transforms/BindArguments.h"

#include "Executor/RuntimeErrors.h"
#include "Executor/Tables.h"
#include "StableHLO/IR/UnusedOptions.h"
#include "format/NarrowIntegers.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace plait::executor {
namespace {

using Weights = std::shared_ptr<plait_weights>;

Type storedElementOf(Type tensor) {
  Type element = getElementTypeOrSelf(tensor);
  auto quantized = dyn_cast<quant::QuantizedType>(element);
  if (!quantized)
    return element;
  return IntegerType::get(
      tensor.getContext(), quantized.getStorageTypeIntegralWidth(),
      quantized.isSigned() ? IntegerType::Signless : IntegerType::Unsigned);
}

std::string describe(StringRef element, ArrayRef<int64_t> shape) {
  auto sizes = llvm::map_range(shape, [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  });
  return element.str() + "[" + llvm::join(sizes, ", ") + "]";
}

/// Zero, unless it is an integer that safetensors holds in a wider byte.
unsigned bitsIfNarrow(Type element) {
  return element.isInteger(2) || element.isInteger(4)
             ? element.getIntOrFloatBitWidth()
             : 0;
}

/// Large ones stay in their files, as they do on import.
ElementsAttr toAttribute(const DLTensor &weight, ShapedType type,
                         const Weights &owner) {
  constexpr size_t kMaxUniquedBytes = 1024;
  ArrayRef<char> bytes(static_cast<const char *>(weight.data),
                       plait_tensor_bytes(&weight));
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(type, ArrayRef(SmallVector<bool>(bytes)));
  if (unsigned bits = bitsIfNarrow(type.getElementType()))
    return DenseElementsAttr::getFromRawBuffer(
        type, llvm::map_to_vector(bytes, [&](char byte) {
          return static_cast<char>(byte & llvm::maxUIntN(bits));
        }));
  if (bytes.size() <= kMaxUniquedBytes)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  return DenseResourceElementsAttr::get(type, "weight",
                                        AsmResourceBlob(
                                            bytes, /*dataAlignment=*/1,
                                            [owner](auto...) {},
                                            /*dataIsMutable=*/false));
}

/// Refuses a weight that does not suit the argument of this number.
FailureOr<ElementsAttr> readWeight(func::FuncOp entry,
                                   const ArgumentNames &names, unsigned number,
                                   const DLTensor &weight,
                                   const Weights &owner) {
  auto type = cast<RankedTensorType>(entry.getArgumentTypes()[number]);
  Type element = storedElementOf(type);
  ArrayRef shape(weight.shape, weight.ndim);
  auto refuse = [&] {
    return emitError(entry.getLoc())
           << "the weight for "
           << (names.given[number].empty() ? names.pathOf(number)
                                           : names.given[number])
           << " ";
  };
  unsigned bits = bitsIfNarrow(element);
  bool isSigned = !element.isUnsignedInteger();
  StringRef given = plait_dtype_name(weight.dtype);
  if (given != (bits ? (isSigned ? "i8" : "u8") : nameOf(element)) ||
      failed(verifyCompatibleShape(shape, type.getShape())))
    return refuse() << "is " << describe(given, shape) << "; "
                    << entry.getName() << " expects "
                    << describe(nameOf(element), type.getShape());
  if (bits)
    if (auto problem = format::findTooWide(
            {static_cast<const uint8_t *>(weight.data),
             static_cast<size_t>(plait_tensor_bytes(&weight))},
            static_cast<int>(bits), isSigned))
      return refuse() << *problem;
  return toAttribute(weight, RankedTensorType::get(shape, element), owner);
}

} // namespace

FailureOr<SmallVector<ElementsAttr>> findWeights(func::FuncOp entry,
                                                 const ArgumentNames &names,
                                                 ArrayRef<std::string> paths) {
  size_t count = entry.getNumArguments();
  SmallVector<ElementsAttr> weights(count);
  if (paths.empty())
    return weights;
  auto texts = [](ArrayRef<std::string> list) {
    return llvm::map_to_vector(list, std::mem_fn(&std::string::c_str));
  };
  plait_weights *opened = nullptr;
  plait_error *error =
      plait_weights_open(texts(paths).data(), paths.size(), &opened);
  if (failed(emitIfError(error, entry.getContext())))
    return failure();
  Weights owner(opened, plait_weights_destroy);
  SmallVector<const DLTensor *> found(count);
  error = plait_weights_match(opened, texts(names.given).data(), count,
                              found.data());
  if (failed(emitIfError(error, entry.getContext())))
    return failure();

  for (auto [number, weight] : llvm::enumerate(found)) {
    if (!weight)
      continue;
    FailureOr<ElementsAttr> data =
        readWeight(entry, names, number, *weight, owner);
    if (failed(data))
      return failure();
    weights[number] = *data;
  }
  if (llvm::none_of(found, [](const DLTensor *weight) { return weight; }) &&
      failed(stablehlo::noteUnusedOption(
          entry->getParentOfType<ModuleOp>(), "weights",
          "no weight in " + llvm::join(paths, ", ") +
              " has the name of an argument; they are " + names.list())))
    return failure();
  return weights;
}

} // namespace plait::executor
