#include "Driver/Verify/SizeValues.h"

#include "StableHLO/IR/EntryAttributes.h"
#include "StableHLO/Shapes/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace plait::verify {

/// What makes every value of a symbol a dimension.
static int64_t shiftOf(SymbolAttr symbol) {
  return std::max<int64_t>(-symbol.getMin(), 0);
}

SizeValues SizeValues::of(ModuleOp module, ArrayRef<Array> arguments) {
  SizeValues sizes = {symbolsOf(module), {}};
  for (SymbolAttr symbol : sizes.symbols) {
    const Array &source = arguments[symbol.getArgument()];
    int64_t size = symbol.getOrigin() == Origin::Element
                       ? static_cast<int64_t>(source.get(symbol.getDimension()))
                       : source.shape()[symbol.getDimension()];
    if (SizeAttr offset = symbol.getOffset())
      size -= sizes(offset.getValue());
    sizes.values.push_back(size / symbol.getScale());
  }
  return sizes;
}

int64_t SizeValues::operator()(const Size &size) const {
  Size known = size;
  for (auto [symbol, value] : llvm::zip(symbols, values))
    known = known.substitute(symbol.getName(), value);
  return known.constantTerm();
}

SmallVector<int64_t> SizeValues::shapeOf(Type tensor) const {
  return llvm::to_vector(llvm::map_range(plait::shapeOf(tensor), *this));
}

Array SizeValues::asArgument(MLIRContext *context) const {
  SmallVector<int64_t> shape = {0};
  for (auto [symbol, value] : llvm::zip(symbols, values))
    shape.push_back(value + shiftOf(symbol));
  return {IntegerType::get(context, 8), shape};
}

void addSizesArgument(ModuleOp module) {
  Builder builder(module);
  Shape shape = {0};
  SmallVector<SymbolAttr> symbols = symbolsOf(module);
  for (SymbolAttr &symbol : symbols) {
    symbol = builder.getAttr<SymbolAttr>(
        symbol.getName(), symbol.getMin(), symbol.getTypical(), symbol.getMax(),
        /*argument=*/0, /*dimension=*/shape.size(), /*scale=*/1,
        shiftOf(symbol) ? builder.getAttr<SizeAttr>(shiftOf(symbol)) : nullptr,
        Origin::Dimension, nullptr);
    shape.push_back(Size::symbol(symbol.getName()) + shiftOf(symbol));
  }
  declareSizes(module, symbols, constraintsOf(module));
  for (auto function : module.getOps<func::FuncOp>())
    (void)function.insertArgument(
        0, getTensorType(shape, builder.getI8Type()),
        builder.getDictionaryAttr(builder.getNamedAttr(
            stablehlo::kName, builder.getStringAttr("sizes"))),
        function.getLoc());
}

void makeStatic(ModuleOp module, const SizeValues &sizes) {
  llvm::StringMap<int64_t> values;
  for (auto [symbol, value] : llvm::zip(sizes.symbols, sizes.values))
    values[symbol.getName()] = value;
  stablehlo::fixSizes(module, values);
  declareSizes(module, {}, {});
}

bool hasLocalSizes(ModuleOp module) {
  return llvm::any_of(symbolsOf(module), std::mem_fn(&SymbolAttr::isLocal));
}

} // namespace plait::verify
