// Reads Shardy's attributes and ops from text.

#include "StableHLO/IR/Attributes.h"
#include "StableHLO/Import/Shardy.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace plait::stablehlo {

using Delimiter = AsmParser::Delimiter;

// Each parser of an attribute gives null after an error.

static ArrayAttr parseArray(AsmParser &parser, Delimiter delimiter,
                            Attribute (*parseItem)(AsmParser &)) {
  SmallVector<Attribute> items;
  if (parser.parseCommaSeparatedList(delimiter, [&] {
        return success(items.emplace_back(parseItem(parser)) != nullptr);
      }))
    return {};
  llvm::erase_if(items, llvm::IsaPred<UnitAttr>);
  return parser.getBuilder().getArrayAttr(items);
}

static Attribute parseName(AsmParser &parser) {
  std::string name;
  return parser.parseString(&name) ? nullptr
                                   : parser.getBuilder().getStringAttr(name);
}

/// `"x"=2`
static Attribute parseMeshAxis(AsmParser &parser) {
  std::string name;
  int64_t size = 0;
  if (parser.parseString(&name) || parser.parseEqual() ||
      parser.parseInteger(size))
    return {};
  return MeshAxisAttr::get(parser.getContext(), name, size);
}

/// `<["x"=2], device_ids=[1, 0]>`
static Attribute parseMesh(AsmParser &parser) {
  ArrayAttr axes = parser.parseLess()
                       ? nullptr
                       : parseArray(parser, Delimiter::Square, parseMeshAxis);
  SmallVector<int64_t> ids;
  if (!axes ||
      (succeeded(parser.parseOptionalComma()) &&
       (parser.parseKeyword("device_ids") || parser.parseEqual() ||
        parser.parseCommaSeparatedList(
            Delimiter::Square,
            [&] { return parser.parseInteger(ids.emplace_back()); }))) ||
      parser.parseGreater())
    return {};
  Builder &b = parser.getBuilder();
  return b.getAttr<MeshAttr>(llvm::to_vector(axes.getAsRange<MeshAxisAttr>()),
                             ids.empty() ? nullptr : b.getI64TensorAttr(ids));
}

/// `"x"` or `"x":(1)2`. A `?`, which allows further axes, gives a unit.
static Attribute parseAxis(AsmParser &parser) {
  if (succeeded(parser.parseOptionalQuestion()))
    return UnitAttr::get(parser.getContext());
  std::string name;
  if (parser.parseString(&name))
    return {};
  SubAxisInfoAttr part;
  if (int64_t before = 0, size = 0; succeeded(parser.parseOptionalColon())) {
    if (parser.parseLParen() || parser.parseInteger(before) ||
        parser.parseRParen() || parser.parseInteger(size))
      return {};
    part = SubAxisInfoAttr::get(parser.getContext(), before, size);
  }
  return AxisRefAttr::get(parser.getContext(), name, part);
}

/// `{"x", ?}p1`
static Attribute parseDimension(AsmParser &parser) {
  ArrayAttr axes = parseArray(parser, Delimiter::Braces, parseAxis);
  StringRef priority;
  std::ignore = parser.parseOptionalKeyword(&priority);
  return axes;
}

/// `<@mesh, [{"x"}, {}], replicated={"y"}, unreduced={"z"}>`
static Attribute parseSharding(AsmParser &parser) {
  Attribute mesh;
  if (parser.parseLess())
    return {};
  if (succeeded(parser.parseOptionalKeyword("mesh")))
    mesh = parseMesh(parser);
  else if (StringAttr name; succeeded(parser.parseSymbolName(name)))
    mesh = FlatSymbolRefAttr::get(name);
  if (!mesh || parser.parseComma())
    return {};
  ArrayAttr dimensions = parseArray(parser, Delimiter::Square, parseDimension);
  ArrayAttr unreduced = parser.getBuilder().getArrayAttr({});
  while (dimensions && succeeded(parser.parseOptionalComma())) {
    StringRef role;
    if (parser.parseKeyword(&role) || parser.parseEqual())
      return {};
    ArrayAttr axes = parseArray(parser, Delimiter::Braces, parseAxis);
    if (!axes)
      return {};
    if (role == "unreduced")
      unreduced = axes;
  }
  if (!dimensions || parser.parseGreater())
    return {};
  return getShardyStandIn(mesh, dimensions, unreduced);
}

Attribute parseShardyAttribute(AsmParser &parser) {
  if (succeeded(parser.parseOptionalKeyword("mesh")))
    return parseMesh(parser);
  if (succeeded(parser.parseOptionalKeyword("sharding")))
    return parseSharding(parser);
  if (succeeded(parser.parseOptionalKeyword("manual_axes")))
    return parseArray(parser, Delimiter::Braces, parseName);
  if (failed(parser.parseOptionalKeyword("sharding_per_value")))
    return UnitAttr::get(parser.getContext());
  ArrayAttr list = parser.parseLess()
                       ? nullptr
                       : parseArray(parser, Delimiter::Square, parseSharding);
  return !list || parser.parseGreater() ? nullptr : list;
}

static ParseResult parseMeshOp(OpAsmParser &parser, OperationState &state) {
  StringAttr name;
  if (parser.parseSymbolName(name, "sym_name", state.attributes) ||
      parser.parseEqual())
    return failure();
  Attribute mesh = parseMesh(parser);
  if (!mesh)
    return failure();
  state.addAttribute("mesh", mesh);
  return parser.parseOptionalAttrDict(state.attributes);
}

static ParseResult parseConstraintOp(OpAsmParser &parser,
                                     OperationState &state) {
  OpAsmParser::UnresolvedOperand operand;
  Type &type = state.types.emplace_back();
  return failure(parser.parseOperand(operand) || !parseSharding(parser) ||
                 parser.parseOptionalAttrDict(state.attributes) ||
                 parser.parseColonType(type) ||
                 parser.resolveOperand(operand, type, state.operands));
}

/// `%x group_id=0 : type`
static ParseResult parseGroupOp(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand operand;
  int64_t group = 0;
  Type type;
  return failure(parser.parseOperand(operand) ||
                 parser.parseKeyword("group_id") || parser.parseEqual() ||
                 parser.parseInteger(group) ||
                 parser.parseOptionalAttrDict(state.attributes) ||
                 parser.parseColonType(type) ||
                 parser.resolveOperand(operand, type, state.operands));
}

static ParseResult parseReturnOp(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> types;
  return failure(parser.parseOperandList(operands) ||
                 parser.parseOptionalAttrDict(state.attributes) ||
                 parser.parseOptionalColonTypeList(types) ||
                 parser.resolveOperands(operands, types, parser.getNameLoc(),
                                        state.operands));
}

/// `(%x) in_shardings=[<...>] out_shardings=[<...>] manual_axes={"x"}
/// (%shard: type) {...} : (type) -> type`
static ParseResult parseManualOp(OpAsmParser &parser, OperationState &state) {
  auto parseField = [&](StringRef name, Delimiter delimiter,
                        Attribute (*parseItem)(AsmParser &)) -> ParseResult {
    if (parser.parseKeyword(name) || parser.parseEqual())
      return failure();
    ArrayAttr list = parseArray(parser, delimiter, parseItem);
    if (list)
      state.addAttribute(name, list);
    return success(list != nullptr);
  };
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<OpAsmParser::Argument> shards;
  FunctionType type;
  if (parser.parseOperandList(operands, Delimiter::Paren) ||
      parseField("in_shardings", Delimiter::Square, parseSharding) ||
      parseField("out_shardings", Delimiter::Square, parseSharding) ||
      parseField("manual_axes", Delimiter::Braces, parseName) ||
      parser.parseArgumentList(shards, Delimiter::Paren, /*allowType=*/true) ||
      parser.parseRegion(*state.addRegion(), shards) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type))
    return failure();
  state.addTypes(type.getResults());
  return parser.resolveOperands(operands, type.getInputs(), parser.getNameLoc(),
                                state.operands);
}

OpParser findShardyParser(StringRef name) {
  return llvm::StringSwitch<OpParser>(name)
      .Case("sdy.mesh", parseMeshOp)
      .Case("sdy.sharding_constraint", parseConstraintOp)
      .Case("sdy.reshard", parseConstraintOp)
      .Case("sdy.sharding_group", parseGroupOp)
      .Case("sdy.manual_computation", parseManualOp)
      .Case("sdy.return", parseReturnOp)
      .Default(nullptr);
}

} // namespace plait::stablehlo
