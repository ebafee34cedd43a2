#include "Sizes/SizesDialect.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "Sizes/Dialect.cpp.inc"
#include "Sizes/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "Sizes/Attrs.cpp.inc"
#define GET_OP_CLASSES
#include "Sizes/Ops.cpp.inc"

namespace plait {

void SizesDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Sizes/Attrs.cpp.inc"
      >();
  addOperations<SizeOp>();
}

Shape shapeOf(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  if (auto sizes = dyn_cast_or_null<SizesAttr>(tensor.getEncoding()))
    return Shape(sizes.getValues());
  return Shape(tensor.getShape());
}

bool hasSizes(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && (tensor.hasStaticShape() ||
                    isa_and_nonnull<SizesAttr>(tensor.getEncoding()));
}

RankedTensorType getTensorType(ArrayRef<Size> shape, Type element) {
  auto dimensions = llvm::map_to_vector(shape, [](const Size &size) {
    return size.constant().value_or(ShapedType::kDynamic);
  });
  Attribute encoding;
  if (ShapedType::isDynamicShape(dimensions))
    encoding = SizesAttr::get(element.getContext(), Shape(shape));
  return RankedTensorType::get(dimensions, element, encoding);
}

int64_t bytesPerElement(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return 2 * bytesPerElement(complex.getElementType());
  return llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
}

Size bytesOf(Type tensor) {
  return product(shapeOf(tensor)) *
         bytesPerElement(cast<ShapedType>(tensor).getElementType());
}

Shape sizesIn(Attribute list) {
  if (auto sizes = dyn_cast<SizesAttr>(list))
    return Shape(sizes.getValues());
  return Shape(cast<DenseI64ArrayAttr>(list).asArrayRef());
}

Attribute getSizeListAttr(MLIRContext *context, ArrayRef<Size> sizes) {
  SmallVector<int64_t> constants;
  for (const Size &size : sizes) {
    std::optional<int64_t> constant = size.constant();
    if (!constant)
      return SizesAttr::get(context, Shape(sizes));
    constants.push_back(*constant);
  }
  return DenseI64ArrayAttr::get(context, constants);
}

constexpr StringLiteral kSymbols = "plait.symbols";
constexpr StringLiteral kConstraints = "plait.constraints";

template <typename Attr>
static SmallVector<Attr> declarations(Operation *op, StringRef name) {
  while (op->getParentOp())
    op = op->getParentOp();
  auto list = op->getAttrOfType<ArrayAttr>(name);
  return list ? llvm::to_vector(list.getAsRange<Attr>()) : SmallVector<Attr>();
}

SmallVector<SymbolAttr> symbolsOf(Operation *op) {
  return declarations<SymbolAttr>(op, kSymbols);
}

SmallVector<ConstraintAttr> constraintsOf(Operation *op) {
  return declarations<ConstraintAttr>(op, kConstraints);
}

Ranges rangesOf(Operation *op) {
  Ranges ranges;
  for (SymbolAttr symbol : symbolsOf(op)) {
    ranges.addSymbol(symbol.getName(), {symbol.getMin(), symbol.getMax()},
                     symbol.getTypical());
    if (symbol.getLimit())
      ranges.setLimit(symbol.getName(), symbol.getLimit().getValue());
  }
  return ranges;
}

void declareSizes(ModuleOp module, ArrayRef<SymbolAttr> symbols,
                  ArrayRef<ConstraintAttr> constraints) {
  auto declare = [&](StringRef name, ArrayRef<Attribute> list) {
    if (list.empty())
      module->removeAttr(name);
    else
      module->setAttr(name, ArrayAttr::get(module.getContext(), list));
  };
  declare(kSymbols, llvm::to_vector_of<Attribute>(symbols));
  declare(kConstraints, llvm::to_vector_of<Attribute>(constraints));
}

} // namespace plait
