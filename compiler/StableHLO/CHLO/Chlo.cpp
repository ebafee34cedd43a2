// The dialect's hooks, and the ops' hand-written syntax and accessors.

#include "StableHLO/CHLO/Chlo.h"

#include "StableHLO/IR/Syntax.h"
#include "StableHLO/IR/TensorTypes.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "StableHLO/CHLO/Dialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "StableHLO/CHLO/Attrs.cpp.inc"
#define GET_OP_CLASSES
#include "StableHLO/CHLO/Ops.cpp.inc"

namespace plait::chlo {

void ChloDialect::initialize() {
  // For the value of a complex `constant_like`.
  getContext()->loadDialect<complex::ComplexDialect>();
  addAttributes<RaggedDotDimensionNumbersAttr>();
  addOperations<
#define GET_OP_LIST
#include "StableHLO/CHLO/Ops.cpp.inc"
      >();
}

Attribute ChloDialect::parseAttribute(DialectAsmParser &parser,
                                      Type type) const {
  StringRef mnemonic;
  Attribute attribute;
  if (generatedAttributeParser(parser, &mnemonic, type, attribute).has_value())
    return attribute;
  if (mnemonic == "comparison_direction")
    return stablehlo::ComparisonDirectionAttr::parse(parser, type);
  if (mnemonic == "comparison_type")
    return stablehlo::ComparisonTypeAttr::parse(parser, type);
  if (mnemonic == "precision")
    return stablehlo::PrecisionAttr::parse(parser, type);
  parser.emitError(parser.getNameLoc())
      << "CHLO has no attribute '" << mnemonic << "'";
  return {};
}

void ChloDialect::printAttribute(Attribute attribute,
                                 DialectAsmPrinter &printer) const {
  (void)generatedAttributePrinter(attribute, printer);
}

SmallVector<int64_t> broadcastDimensionsOf(OpOperand &operand) {
  Operation *op = operand.getOwner();
  int64_t own = stablehlo::rankOf(operand.get());
  int64_t rank = stablehlo::rankOf(op->getResult(0));
  auto stated = op->getAttrOfType<DenseI64ArrayAttr>("broadcast_dimensions");
  if (stated && own > 0 && own < rank)
    return llvm::to_vector(stated.asArrayRef());
  return llvm::to_vector(llvm::seq(rank - own, rank));
}

RaggedRoles RaggedDotOp::getRoles() {
  RaggedDotDimensionNumbersAttr numbers = getRaggedDotDimensionNumbers();
  ArrayRef<int64_t> batching = numbers.getLhsBatchingDimensions();
  ArrayRef<int64_t> contracting = numbers.getLhsContractingDimensions();
  int64_t ragged = numbers.getLhsRaggedDimensions().front();
  auto others = [](Value tensor, ArrayRef<stablehlo::Dimensions> used) {
    return stablehlo::extentsWithout(
        llvm::to_vector(llvm::seq(stablehlo::rankOf(tensor))),
        stablehlo::join(used));
  };

  using enum RaggedRoles::Mode;
  RaggedRoles roles;
  roles.mode = llvm::is_contained(batching, ragged)      ? Batching
               : llvm::is_contained(contracting, ragged) ? Contracting
                                                         : Free;
  roles.lhsFree = others(getLhs(), {batching, contracting});
  roles.rhsFree = others(getRhs(), {numbers.getRhsBatchingDimensions(),
                                    numbers.getRhsContractingDimensions(),
                                    numbers.getRhsGroupDimensions()});
  roles.outer = stablehlo::join(
      {batching, roles.mode == Free ? ArrayRef(roles.lhsFree) : contracting});
  roles.outer.erase(llvm::find(roles.outer, ragged), roles.outer.end());
  return roles;
}

int64_t ScanOp::getStatedLength() {
  if (IntegerAttr stated = getScanDimSizeAttr())
    return stated.getInt();
  for (Value stack : llvm::concat<Value>(getInputs(), getOutputs()))
    if (int64_t length = stablehlo::dimensionsOf(stack)[getDimension()];
        ShapedType::isStatic(length))
      return length;
  return ShapedType::kDynamic;
}

/// `(%x) inits (%c) dimension = 0 attributes {...} {body} : function type`
ParseResult ScanOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> inputs, inits;
  int64_t dimension = 0;
  FunctionType type;
  if (parser.parseOperandList(inputs, AsmParser::Delimiter::Paren) ||
      parser.parseKeyword("inits") ||
      parser.parseOperandList(inits, AsmParser::Delimiter::Paren) ||
      parser.parseKeyword("dimension") || parser.parseEqual() ||
      parser.parseInteger(dimension) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseRegion(*state.addRegion()) || parser.parseColonType(type))
    return failure();
  if (type.getNumResults() < inits.size())
    return parser.emitError(parser.getNameLoc())
           << "needs a result for each of its " << inits.size() << " inits";

  auto carried = static_cast<int32_t>(inits.size());
  auto &properties = state.getOrAddProperties<Properties>();
  properties.dimension = parser.getBuilder().getI64IntegerAttr(dimension);
  properties.operandSegmentSizes = {static_cast<int32_t>(inputs.size()),
                                    carried};
  properties.resultSegmentSizes = {
      static_cast<int32_t>(type.getNumResults()) - carried, carried};
  state.addTypes(type.getResults());
  llvm::append_range(inputs, inits);
  return parser.resolveOperands(inputs, type.getInputs(), parser.getNameLoc(),
                                state.operands);
}

void ScanOp::print(OpAsmPrinter &printer) {
  printer << '(' << getInputs() << ") inits (" << getInits()
          << ") dimension = " << getDimension();
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getAttrs(),
      {"dimension", getOperandSegmentSizeAttr(), getResultSegmentSizeAttr()});
  printer << ' ';
  printer.printRegion(getBody());
  printer << " : ";
  printer.printFunctionalType(*this);
}

} // namespace plait::chlo
