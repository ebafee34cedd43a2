#include "Sizes/Profiles.h"

using namespace mlir;

namespace plait {

static ParseResult parseList(AsmParser &parser, DenseI64ArrayAttr &list) {
  list = cast_or_null<DenseI64ArrayAttr>(DenseI64ArrayAttr::parse(parser, {}));
  return success(list != nullptr);
}

/// Only integers can be sizes, so floats give an empty list.
static ParseResult parseElements(AsmParser &parser, DenseI64ArrayAttr &list) {
  DenseElementsAttr elements;
  if (parser.parseAttribute(elements))
    return failure();
  SmallVector<int64_t> values;
  if (auto integers = dyn_cast<DenseIntElementsAttr>(elements))
    for (const APInt &value : integers)
      values.push_back(
          integers.getElementType().isUnsignedInteger()
              ? static_cast<int64_t>(value.getLimitedValue(INT64_MAX))
              : value.getSExtValue());
  list = DenseI64ArrayAttr::get(parser.getContext(), values);
  return success();
}

Attribute parsePlanBounds(AsmParser &parser) {
  auto none = DenseI64ArrayAttr::get(parser.getContext(), {});
  DenseI64ArrayAttr min = none, max = none;
  StringRef kind;
  if (parser.parseLess() || parser.parseKeyword(&kind))
    return {};
  if (!llvm::is_contained<StringRef>({"shape", "value", "none"}, kind)) {
    parser.emitError(parser.getNameLoc())
        << "bounds of the kind '" << kind
        << "' are unknown; the kinds are shape, value and none";
    return {};
  }
  auto parse = kind == "shape" ? parseList : parseElements;
  if ((kind != "none" && (parser.parseComma() || parse(parser, min) ||
                          parser.parseComma() || parse(parser, max))) ||
      parser.parseGreater())
    return {};
  return ProfileAttr::get(parser.getContext(), min, none, max, kind);
}

Attribute parseShapeProfile(AsmParser &parser) {
  DenseI64ArrayAttr min, typical, max;
  auto parseField = [&](StringRef name, DenseI64ArrayAttr &list) {
    return parser.parseKeyword(name) || parser.parseEqual() ||
           parseList(parser, list);
  };
  if (parser.parseLess() || parseField("min", min) || parser.parseComma() ||
      parseField("opt", typical) || parser.parseComma() ||
      parseField("max", max) || parser.parseGreater())
    return {};
  return ProfileAttr::get(parser.getContext(), min, typical, max, "");
}

} // namespace plait
