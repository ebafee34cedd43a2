#include "StableHLO/IR/Attributes.h"

#include "StableHLO/IR/Syntax.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "StableHLO/IR/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "StableHLO/IR/Attrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "StableHLO/IR/Types.cpp.inc"

namespace plait::stablehlo {

void StablehloDialect::registerAttributesAndTypes() {
  addTypes<FutureType, TokenType>();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "StableHLO/IR/Attrs.cpp.inc"
      >();
}

static Attribute parseBounds(AsmParser &parser,
                             AsmParser::Delimiter delimiter) {
  SmallVector<int64_t> bounds;
  auto parseBound = [&]() -> ParseResult {
    int64_t &bound = bounds.emplace_back(ShapedType::kDynamic);
    return success(succeeded(parser.parseOptionalQuestion()) ||
                   succeeded(parser.parseInteger(bound)));
  };
  if (parser.parseCommaSeparatedList(delimiter, parseBound))
    return {};
  return TypeExtensionsAttr::get(parser.getContext(), bounds);
}

Attribute StablehloDialect::parseAttribute(DialectAsmParser &parser,
                                           Type type) const {
  // A list of fields may end in a comma, which the generated parsers refuse.
  if (StringRef text = parser.getFullSymbolSpec(); text.consume_back(">"))
    if (text = text.rtrim();
        text.consume_back(",") && !text.rtrim().ends_with(","))
      return mlir::parseAttribute(("#stablehlo." + text + ">").str(),
                                  getContext());

  StringRef mnemonic;
  Attribute attribute;
  if (generatedAttributeParser(parser, &mnemonic, type, attribute).has_value())
    return attribute;
  // The long form of `#stablehlo.bounds`.
  if (mnemonic == "type_extensions") {
    if (parser.parseLess() || parser.parseKeyword("bounds") ||
        parser.parseEqual())
      return {};
    attribute = parseBounds(parser, AsmParser::Delimiter::Square);
    return attribute && succeeded(parser.parseGreater()) ? attribute : nullptr;
  }
  parser.emitError(parser.getNameLoc())
      << "#stablehlo." << mnemonic << " is not an attribute that Plait knows";
  return {};
}

void StablehloDialect::printAttribute(Attribute attribute,
                                      DialectAsmPrinter &printer) const {
  (void)generatedAttributePrinter(attribute, printer);
}

Attribute TypeExtensionsAttr::parse(AsmParser &parser, Type) {
  return parseBounds(parser, AsmParser::Delimiter::LessGreater);
}

void TypeExtensionsAttr::print(AsmPrinter &printer) const {
  printer << '<';
  llvm::interleaveComma(getBounds(), printer, [&](int64_t bound) {
    if (ShapedType::isDynamic(bound))
      printer << '?';
    else
      printer << bound;
  });
  printer << '>';
}

} // namespace plait::stablehlo
