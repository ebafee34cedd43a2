#include "Driver/Verify/Array.h"

#include "Sizes/SizesDialect.h"
#include "StableHLO/IR/Ops.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace mlir;

namespace plait::verify {

Array::Array(Type element, ArrayRef<int64_t> shape, const void *data)
    : type(element), numberType(element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    numberType = complex.getElementType();
  if (auto real = dyn_cast<FloatType>(numberType))
    semantics = &real.getFloatSemantics();
  numberBytes = bytesPerElement(numberType);
  resize(shape);
  if (data)
    std::copy_n(static_cast<const char *>(data), memory.size(), memory.data());
}

void Array::resize(ArrayRef<int64_t> shape) {
  sizes.assign(shape);
  memory.resize(ShapedType::getNumElements(shape) * bytesPerElement(type));
}

int Array::precision() const {
  return semantics ? static_cast<int>(APFloat::semanticsPrecision(*semantics))
                   : 0;
}

double Array::smallest() const {
  return semantics ? APFloat::getSmallest(*semantics).convertToDouble() : 1;
}

APInt Array::bitsOf(size_t number) const {
  uint64_t bits = 0;
  std::memcpy(&bits, &memory[number * numberBytes], numberBytes);
  return {numberType.getIntOrFloatBitWidth(), bits, /*isSigned=*/false,
          /*implicitTrunc=*/true};
}

double Array::get(size_t number) const {
  APInt bits = bitsOf(number);
  if (!semantics)
    return bits.roundToDouble(!stablehlo::isUnsigned(numberType));
  // APFloat is slow, and nearly all numbers are of these two types.
  if (numberBytes == sizeof(float))
    return bits.bitsToFloat();
  if (numberBytes == sizeof(double))
    return bits.bitsToDouble();
  return APFloat(*semantics, bits).convertToDouble();
}

void Array::set(size_t number, double value) {
  APFloat rounded(value);
  bool losesInfo = false;
  rounded.convert(*semantics, APFloat::rmNearestTiesToEven, &losesInfo);
  std::memcpy(&memory[number * numberBytes],
              rounded.bitcastToAPInt().getRawData(), numberBytes);
}

double Array::distance(size_t number, const Array &other) const {
  double a = get(number), b = other.get(number);
  // Two wide integers may be the same double.
  if (!semantics && bitsOf(number) != other.bitsOf(number))
    return std::max(std::abs(a - b), 1.0);
  if (a == b || (std::isnan(a) && std::isnan(b)))
    return 0;
  return std::isnan(a - b) ? HUGE_VAL : std::abs(a - b);
}

std::string Array::describeIndex(size_t number) const {
  size_t position = number * numberBytes / bytesPerElement(type);
  SmallVector<size_t> index(sizes.size());
  for (auto [coordinate, size] : llvm::reverse(llvm::zip(index, sizes))) {
    coordinate = position % size;
    position /= size;
  }
  StringRef part = type == numberType ? "" : number % 2 ? ".imag" : ".real";
  return llvm::formatv("[{0}]{1}", llvm::iterator_range(index), part);
}

std::string Array::describeValue(size_t number) const {
  if (!semantics)
    return llvm::toString(bitsOf(number), /*Radix=*/10,
                          !stablehlo::isUnsigned(numberType));
  SmallString<32> text;
  APFloat(*semantics, bitsOf(number)).toString(text);
  return std::string(text);
}

} // namespace plait::verify
