#include "Backends/TensorRT/IR/Layers.h"

#include "Backends/TensorRT/IR/LayerRules.h"
#include "Executor/IR/Executor.h"
#include "Sizes/Profiles.h"
#include "StableHLO/IR/Attributes.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace plait::tensorrt {

/// `<0, 1>`
static ParseResult parseDimensions(OpAsmParser &parser,
                                   DenseI64ArrayAttr &dimensions) {
  SmallVector<int64_t> list;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, [&] {
        return parser.parseInteger(list.emplace_back());
      }))
    return failure();
  dimensions = parser.getBuilder().getDenseI64ArrayAttr(list);
  return success();
}

static void printDimensions(OpAsmPrinter &printer, Operation *,
                            DenseI64ArrayAttr dimensions) {
  printer << '<' << dimensions.asArrayRef() << '>';
}

/// `[%x: tensor<2xi32>]` or `[0, n]`
static ParseResult
parseSizes(OpAsmParser &parser,
           std::optional<OpAsmParser::UnresolvedOperand> &tensor, Type &type,
           Attribute &list) {
  if (parser.parseLSquare())
    return failure();
  OpAsmParser::UnresolvedOperand operand;
  if (OptionalParseResult read = parser.parseOptionalOperand(operand);
      read.has_value()) {
    tensor = operand;
    return failure(*read || parser.parseColonType(type) ||
                   parser.parseRSquare());
  }
  Shape sizes;
  while (failed(parser.parseOptionalRSquare())) {
    if (!sizes.empty() && parser.parseComma())
      return failure();
    FailureOr<Size> size = parseSize(parser);
    if (failed(size))
      return failure();
    sizes.push_back(*size);
  }
  list = getSizeListAttr(parser.getContext(), sizes);
  return success();
}

static void printSizes(OpAsmPrinter &printer, Operation *, Value tensor,
                       Type type, Attribute list) {
  if (tensor)
    printer << '[' << tensor << ": " << type << ']';
  else
    printShape(printer, sizesIn(list));
}

} // namespace plait::tensorrt

#include "Backends/TensorRT/IR/Dialect.cpp.inc"
#include "Backends/TensorRT/IR/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "Backends/TensorRT/IR/Attrs.cpp.inc"
#define GET_OP_CLASSES
#include "Backends/TensorRT/IR/Ops.cpp.inc"

namespace plait::tensorrt {

void TensorRTDialect::initialize() {
  // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape)
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Backends/TensorRT/IR/Attrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "Backends/TensorRT/IR/Ops.cpp.inc"
      >();
}

/// Of an unknown attribute only the name is kept, and importing warns of it.
Attribute TensorRTDialect::parseAttribute(DialectAsmParser &parser,
                                          Type type) const {
  StringRef mnemonic;
  Attribute attribute;
  if (generatedAttributeParser(parser, &mnemonic, type, attribute).has_value())
    return attribute;
  if (mnemonic == "shape_profile")
    return parseShapeProfile(parser);
  return StringAttr::get(getContext(), "#tensorrt." + mnemonic);
}

void TensorRTDialect::printAttribute(Attribute attribute,
                                     DialectAsmPrinter &printer) const {
  std::ignore = generatedAttributePrinter(attribute, printer);
}

std::optional<double> splatOf(Value layer) {
  Operation *op = layer.getDefiningOp();
  if (isa_and_nonnull<ReshapeOp, BroadcastOp>(op) ||
      (isa_and_nonnull<CastOp>(op) && getElementTypeOrSelf(layer).isF32() &&
       getElementTypeOrSelf(op->getOperand(0)).isFloat()))
    return splatOf(op->getOperand(0));
  // A trial of one op sees the program's own constants.
  SplatElementsAttr splat;
  if (auto constant = dyn_cast_or_null<ConstantOp>(op))
    splat = dyn_cast<SplatElementsAttr>(constant.getWeights());
  else if (op)
    matchPattern(op, m_Constant(&splat));
  if (!splat)
    return std::nullopt;
  if (auto real = dyn_cast<FloatAttr>(splat.getSplatValue<Attribute>()))
    return real.getValueAsDouble();
  return splat.getSplatValue<APInt>().roundToDouble(
      /*isSigned=*/splat.getElementType().isSignlessInteger() &&
      !splat.getElementType().isInteger(1));
}

} // namespace plait::tensorrt
