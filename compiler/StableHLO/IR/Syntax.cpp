#include "StableHLO/IR/Syntax.h"

#include "StableHLO/IR/Ops.h"

using namespace mlir;

namespace plait::stablehlo {

using Delimiter = AsmParser::Delimiter;

FailureOr<SmallVector<int64_t>> parseIntegers(AsmParser &parser) {
  SmallVector<int64_t> values;
  if (parser.parseCommaSeparatedList(Delimiter::Square, [&] {
        return parser.parseInteger(values.emplace_back());
      }))
    return failure();
  return values;
}

ParseResult parseIntegersInto(AsmParser &parser, SmallVector<int64_t> &values) {
  FailureOr<SmallVector<int64_t>> parsed = parseIntegers(parser);
  if (succeeded(parsed))
    values = *parsed;
  return LogicalResult(parsed);
}

ParseResult parseFields(AsmParser &parser, Delimiter delimiter,
                        ArrayRef<StringRef> names,
                        function_ref<ParseResult(StringRef)> parseValue) {
  return parser.parseCommaSeparatedList(delimiter, [&]() -> ParseResult {
    StringRef name;
    if (parser.parseOptionalKeyword(&name, names))
      return parser.emitError(parser.getCurrentLocation())
             << "expected one of " << llvm::join(names, ", ");
    return failure(parser.parseEqual() || parseValue(name));
  });
}

ParseResult parseElementwise(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  Type type;
  if (parser.parseOperandList(operands) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type))
    return failure();

  SmallVector<Type> types(operands.size(), type);
  if (auto function = dyn_cast<FunctionType>(type)) {
    types = llvm::to_vector(function.getInputs());
    state.addTypes(function.getResults());
  } else {
    // `select` gives its predicate's type first, and `complex` only its
    // result's.
    TypeID op = state.name.getTypeID();
    if (op == TypeID::get<SelectOp>() && !types.empty()) {
      if (parser.parseComma() || parser.parseType(type))
        return failure();
      llvm::fill(llvm::drop_begin(types), type);
    } else if (op == TypeID::get<ComplexOp>()) {
      auto tensor = dyn_cast<RankedTensorType>(type);
      auto complex = dyn_cast<ComplexType>(getElementTypeOrSelf(type));
      if (!tensor || !complex)
        return parser.emitError(parser.getNameLoc())
               << "expected a tensor of complex numbers, but got " << type;
      llvm::fill(types, tensor.clone(complex.getElementType()));
    }
    state.addTypes(type);
  }
  return parser.resolveOperands(operands, types, parser.getNameLoc(),
                                state.operands);
}

void printElementwise(OpAsmPrinter &printer, Operation *op) {
  printer << ' ' << op->getOperands();
  printer.printOptionalAttrDict(op->getAttrs());
  printer << " : ";
  Type result = op->getResult(0).getType();
  bool isSelect = isa<SelectOp>(op);
  if (!llvm::all_of(llvm::drop_begin(op->getOperandTypes(), isSelect),
                    [&](Type type) { return type == result; })) {
    printer.printFunctionalType(op);
    return;
  }
  if (isSelect)
    printer << op->getOperand(0).getType() << ", ";
  printer << result;
}

ParseResult AfterAllOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseElementwise(parser, state);
}

void AfterAllOp::print(OpAsmPrinter &printer) {
  printElementwise(printer, *this);
}

/// A quantized constant has the generic form, without the quotes.
ParseResult ConstantOp::parse(OpAsmParser &parser, OperationState &state) {
  if (succeeded(parser.parseOptionalLParen()))
    return failure(parser.parseRParen() ||
                   (succeeded(parser.parseOptionalLess()) &&
                    (parser.parseOptionalAttrDict(state.attributes) ||
                     parser.parseGreater())) ||
                   parser.parseOptionalAttrDict(state.attributes) ||
                   parser.parseColon() || parser.parseLParen() ||
                   parser.parseRParen() ||
                   parser.parseArrowTypeList(state.types));
  ElementsAttr &value = state.getOrAddProperties<Properties>().value;
  if (parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseAttribute(value))
    return failure();
  state.addTypes(value.getType());
  return success();
}

void ConstantOp::print(OpAsmPrinter &printer) {
  if (getValue().getType() != getType()) {
    printer.printGenericOp(*this, /*printOpName=*/false);
    return;
  }
  printer.printOptionalAttrDict((*this)->getAttrs(), {getValueAttrName()});
  printer << ' ' << getValue();
}

ParseResult parseTupleTypes(OpAsmParser &parser,
                            SmallVectorImpl<Type> &operands, Type &result) {
  TupleType tuple;
  if (parser.parseType(tuple))
    return failure();
  llvm::append_range(operands, tuple.getTypes());
  result = tuple;
  return success();
}

void printTupleTypes(OpAsmPrinter &printer, Operation *, TypeRange,
                     Type result) {
  printer << result;
}

ParseResult parseFloatFormat(OpAsmParser &parser, IntegerAttr &exponent,
                             IntegerAttr &mantissa) {
  SMLoc where = parser.getCurrentLocation();
  StringRef format;
  if (parser.parseKeyword(&format))
    return failure();
  auto [first, second] = format.split('m');
  int32_t exponentBits = 0, mantissaBits = 0;
  if (!first.consume_front("e") || first.getAsInteger(10, exponentBits) ||
      second.getAsInteger(10, mantissaBits))
    return parser.emitError(where)
           << "expected a format such as e5m10, but got " << format;
  exponent = parser.getBuilder().getI32IntegerAttr(exponentBits);
  mantissa = parser.getBuilder().getI32IntegerAttr(mantissaBits);
  return success();
}

void printFloatFormat(OpAsmPrinter &printer, Operation *, IntegerAttr exponent,
                      IntegerAttr mantissa) {
  printer << 'e' << exponent.getInt() << 'm' << mantissa.getInt();
}

ParseResult parseUnaryType(OpAsmParser &parser, Type &operand, Type &result) {
  SmallVector<Type> operands, results;
  if (parsePairwiseTypes(parser, operands, results))
    return failure();
  if (operands.size() != 1 || results.size() != 1)
    return parser.emitError(parser.getNameLoc(),
                            "expected one operand type and one result type");
  operand = operands.front();
  result = results.front();
  return success();
}

void printUnaryType(OpAsmPrinter &printer, Operation *op, Type operand,
                    Type result) {
  printPairwiseTypes(printer, op, operand, result);
}

ParseResult parsePairwiseTypes(OpAsmParser &parser,
                               SmallVectorImpl<Type> &operands,
                               SmallVectorImpl<Type> &results) {
  if (parser.parseTypeList(operands))
    return failure();
  results = operands;
  if (auto function = dyn_cast<FunctionType>(operands.front())) {
    operands = llvm::to_vector(function.getInputs());
    results = llvm::to_vector(function.getResults());
  }
  return success();
}

void printPairwiseTypes(OpAsmPrinter &printer, Operation *, TypeRange operands,
                        TypeRange results) {
  if (llvm::equal(operands, results))
    llvm::interleaveComma(operands, printer);
  else
    printer.printFunctionalType(operands, results);
}

ParseResult parseOperandsWithCommas(OpAsmParser &parser,
                                    UnresolvedOperands &operands) {
  while (true) {
    OpAsmParser::UnresolvedOperand operand;
    OptionalParseResult found = parser.parseOptionalOperand(operand);
    if (!found.has_value())
      return success();
    if (failed(*found) || parser.parseComma())
      return failure();
    operands.push_back(operand);
  }
}

void printOperandsWithCommas(OpAsmPrinter &printer, Operation *,
                             OperandRange operands) {
  if (!operands.empty())
    printer << operands << ',';
}

ParseResult parseSizeList(OpAsmParser &parser, Attribute &list) {
  FailureOr<Shape> sizes = parseShape(parser);
  if (succeeded(sizes))
    list = getSizeListAttr(parser.getContext(), *sizes);
  return LogicalResult(sizes);
}

void printSizeList(OpAsmPrinter &printer, Operation *, Attribute list) {
  printShape(printer, sizesIn(list));
}

ParseResult parseSliceRanges(OpAsmParser &parser, Attribute &starts,
                             Attribute &limits, Attribute &strides) {
  Shape startSizes, limitSizes, strideSizes;
  auto parseInto = [&](Shape &sizes) -> ParseResult {
    FailureOr<Size> size = parseSize(parser);
    if (succeeded(size))
      sizes.push_back(*size);
    return LogicalResult(size);
  };
  auto parseRange = [&]() -> ParseResult {
    if (parseInto(startSizes) || parser.parseColon() || parseInto(limitSizes))
      return failure();
    if (succeeded(parser.parseOptionalColon()))
      return parseInto(strideSizes);
    strideSizes.push_back(1);
    return success();
  };
  if (parser.parseCommaSeparatedList(Delimiter::Square, parseRange))
    return failure();
  starts = getSizeListAttr(parser.getContext(), startSizes);
  limits = getSizeListAttr(parser.getContext(), limitSizes);
  strides = getSizeListAttr(parser.getContext(), strideSizes);
  return success();
}

void printSliceRanges(OpAsmPrinter &printer, Operation *, Attribute starts,
                      Attribute limits, Attribute strides) {
  raw_ostream &out = printer.getStream();
  llvm::ListSeparator comma;
  out << '[';
  for (const auto &[start, limit, stride] :
       llvm::zip(sizesIn(starts), sizesIn(limits), sizesIn(strides))) {
    out << comma << start << ':' << limit;
    if (stride != 1)
      out << ':' << stride;
  }
  out << ']';
}

static ParseResult parsePrecisions(AsmParser &parser, ArrayAttr &precisions) {
  SmallVector<Attribute> list;
  if (parser.parseCommaSeparatedList(Delimiter::Square, [&] {
        return success(list.emplace_back(PrecisionAttr::parse(parser, {})) !=
                       nullptr);
      }))
    return failure();
  precisions = parser.getBuilder().getArrayAttr(list);
  return success();
}

ParseResult parseOptionalPrecisions(OpAsmParser &parser,
                                    ArrayAttr &precisions) {
  return failure(succeeded(parser.parseOptionalComma()) &&
                 (parser.parseKeyword("precision") || parser.parseEqual() ||
                  parsePrecisions(parser, precisions)));
}

void printOptionalPrecisions(OpAsmPrinter &printer, Operation *,
                             ArrayAttr precisions) {
  if (!precisions)
    return;
  printer << ", precision = [";
  llvm::interleaveComma(precisions, printer, [&](Attribute precision) {
    printer << stringifyEnum(cast<PrecisionAttr>(precision).getValue());
  });
  printer << ']';
}

ParseResult parseDotAttributes(OpAsmParser &parser,
                               DotDimensionNumbersAttr &dimensions,
                               ArrayAttr &precisions,
                               DotAlgorithmAttr &algorithm) {
  using Pair = std::pair<SmallVector<int64_t>, SmallVector<int64_t>>;
  Pair batching, contracting;
  auto parseValue = [&](StringRef name) -> ParseResult {
    if (name == "precision")
      return parsePrecisions(parser, precisions);
    if (name == "algorithm")
      return parser.parseCustomAttributeWithFallback(algorithm);
    auto &[lhs, rhs] = name == "batching_dims" ? batching : contracting;
    return failure(parseIntegersInto(parser, lhs) || parser.parseKeyword("x") ||
                   parseIntegersInto(parser, rhs));
  };
  if (parseFields(
          parser, Delimiter::None,
          {"batching_dims", "contracting_dims", "precision", "algorithm"},
          parseValue))
    return failure();
  dimensions = DotDimensionNumbersAttr::get(parser.getContext(), batching.first,
                                            batching.second, contracting.first,
                                            contracting.second);
  return success();
}

void printDotAttributes(OpAsmPrinter &printer, Operation *,
                        DotDimensionNumbersAttr dimensions,
                        ArrayAttr precisions, DotAlgorithmAttr algorithm) {
  if (!dimensions.getLhsBatchingDimensions().empty())
    printer << "batching_dims = [" << dimensions.getLhsBatchingDimensions()
            << "] x [" << dimensions.getRhsBatchingDimensions() << "], ";
  printer << "contracting_dims = [" << dimensions.getLhsContractingDimensions()
          << "] x [" << dimensions.getRhsContractingDimensions() << ']';
  printOptionalPrecisions(printer, nullptr, precisions);
  if (algorithm) {
    printer << ", algorithm = ";
    printer.printStrippedAttrOrType(algorithm);
  }
}

ParseResult parseCallTarget(OpAsmParser &parser, StringAttr &name) {
  return parser.parseSymbolName(name);
}

void printCallTarget(OpAsmPrinter &printer, Operation *, StringAttr name) {
  printer.printSymbolName(name.getValue());
}

} // namespace plait::stablehlo
