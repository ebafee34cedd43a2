// The pretty syntax of a convolution's layouts and window.

#include "StableHLO/IR/Syntax.h"
#include "mlir/IR/Builders.h"

using namespace mlir;

namespace plait::stablehlo {

using Delimiter = AsmParser::Delimiter;

namespace {
/// Where one of a convolution's tensors has its two lettered dimensions and its
/// spatial ones.
struct Layout {
  int64_t first = 0, second = 0;
  SmallVector<int64_t> spatial;
};
} // namespace

static ParseResult parseLayout(AsmParser &parser, StringRef first,
                               StringRef second, Layout &layout) {
  SMLoc where = parser.getCurrentLocation();
  SmallVector<std::string> roles;
  auto parseRole = [&]() -> ParseResult {
    StringRef letter;
    int64_t number = 0;
    if (parser.parseOptionalKeyword(&letter) && parser.parseInteger(number))
      return failure();
    roles.push_back(letter.empty() ? std::to_string(number) : letter.str());
    return success();
  };
  if (parser.parseCommaSeparatedList(Delimiter::Square, parseRole))
    return failure();

  auto find = [&](StringRef role, int64_t &position) -> ParseResult {
    if (llvm::count(roles, role) != 1)
      return parser.emitError(where)
             << "a convolution's layout must name '" << role << "' once";
    position = llvm::find(roles, role) - roles.begin();
    return success();
  };
  if (find(first, layout.first) || find(second, layout.second))
    return failure();
  for (size_t i = 0; i + 2 < roles.size(); ++i)
    if (find(std::to_string(i), layout.spatial.emplace_back()))
      return failure();
  return success();
}

static void printLayout(AsmPrinter &printer, char firstLetter, int64_t first,
                        char secondLetter, int64_t second,
                        ArrayRef<int64_t> spatial) {
  printer << '[';
  auto positions = llvm::seq<int64_t>(spatial.size() + 2);
  llvm::interleaveComma(positions, printer, [&](int64_t position) {
    if (position == first)
      printer << firstLetter;
    else if (position == second)
      printer << secondLetter;
    else
      printer << llvm::find(spatial, position) - spatial.begin();
  });
  printer << ']';
}

static ConvDimensionNumbersAttr combine(MLIRContext *context,
                                        const Layout &input,
                                        const Layout &kernel,
                                        const Layout &output) {
  return ConvDimensionNumbersAttr::get(
      context, input.first, input.second, input.spatial, kernel.first,
      kernel.second, kernel.spatial, output.first, output.second,
      output.spatial);
}

ParseResult parseConvolutionLayouts(AsmParser &parser,
                                    ConvDimensionNumbersAttr &layouts) {
  Layout input, kernel, output;
  if (parseLayout(parser, "b", "f", input) || parser.parseKeyword("x") ||
      parseLayout(parser, "i", "o", kernel) || parser.parseArrow() ||
      parseLayout(parser, "b", "f", output))
    return failure();
  layouts = combine(parser.getContext(), input, kernel, output);
  return success();
}

void printConvolutionLayouts(AsmPrinter &printer, Operation *,
                             ConvDimensionNumbersAttr layouts) {
  printLayout(printer, 'b', layouts.getInputBatchDimension(), 'f',
              layouts.getInputFeatureDimension(),
              layouts.getInputSpatialDimensions());
  printer << 'x';
  printLayout(printer, 'i', layouts.getKernelInputFeatureDimension(), 'o',
              layouts.getKernelOutputFeatureDimension(),
              layouts.getKernelSpatialDimensions());
  printer << "->";
  printLayout(printer, 'b', layouts.getOutputBatchDimension(), 'f',
              layouts.getOutputFeatureDimension(),
              layouts.getOutputSpatialDimensions());
}

/// `input_batch_dimension = 0, input_spatial_dimensions = [1, 2], ...`
static ParseResult parseRawLayouts(AsmParser &parser,
                                   ConvDimensionNumbersAttr &layouts) {
  Layout input, kernel, output;
  const llvm::StringMap<int64_t *> dimensions = {
      {"input_batch_dimension", &input.first},
      {"input_feature_dimension", &input.second},
      {"kernel_input_feature_dimension", &kernel.first},
      {"kernel_output_feature_dimension", &kernel.second},
      {"output_batch_dimension", &output.first},
      {"output_feature_dimension", &output.second}};
  const llvm::StringMap<SmallVector<int64_t> *> lists = {
      {"input_spatial_dimensions", &input.spatial},
      {"kernel_spatial_dimensions", &kernel.spatial},
      {"output_spatial_dimensions", &output.spatial}};
  auto names = llvm::to_vector(dimensions.keys());
  llvm::append_range(names, lists.keys());
  if (parseFields(parser, Delimiter::None, names, [&](StringRef name) {
        return lists.contains(name) ? parseIntegersInto(parser, *lists.at(name))
                                    : parser.parseInteger(*dimensions.at(name));
      }))
    return failure();
  layouts = combine(parser.getContext(), input, kernel, output);
  return success();
}

Attribute ConvDimensionNumbersAttr::parse(AsmParser &parser, Type) {
  ConvDimensionNumbersAttr layouts;
  if (parser.parseLess() ||
      (succeeded(parser.parseOptionalKeyword("raw"))
           ? parseRawLayouts(parser, layouts)
           : parseConvolutionLayouts(parser, layouts)) ||
      parser.parseGreater())
    return {};
  return layouts;
}

void ConvDimensionNumbersAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printConvolutionLayouts(printer, nullptr, *this);
  printer << '>';
}

static ParseResult parsePadding(AsmParser &parser,
                                DenseIntElementsAttr &padding) {
  SmallVector<int64_t> pads;
  if (parser.parseCommaSeparatedList(Delimiter::Square, [&] {
        return failure(
            parser.parseLSquare() || parser.parseInteger(pads.emplace_back()) ||
            parser.parseComma() || parser.parseInteger(pads.emplace_back()) ||
            parser.parseRSquare());
      }))
    return failure();
  auto type = RankedTensorType::get({std::ssize(pads) / 2, 2},
                                    parser.getBuilder().getI64Type());
  padding = DenseIntElementsAttr::get(type, pads);
  return success();
}

/// Older producers write the flags as 0 and 1.
static ParseResult parseFlags(AsmParser &parser, DenseBoolArrayAttr &flags) {
  SmallVector<int64_t> values;
  if (parseIntegersInto(parser, values))
    return failure();
  flags = parser.getBuilder().getDenseBoolArrayAttr(
      SmallVector<bool>(ArrayRef(values)));
  return success();
}

ParseResult parseWindow(OpAsmParser &parser, DenseI64ArrayAttr &strides,
                        DenseIntElementsAttr &padding,
                        DenseI64ArrayAttr &lhsDilation,
                        DenseI64ArrayAttr &rhsDilation,
                        DenseBoolArrayAttr &reversal) {
  auto parseValue = [&](StringRef name) -> ParseResult {
    if (name == "pad")
      return parsePadding(parser, padding);
    if (name == "reverse")
      return parseFlags(parser, reversal);
    if (name == "stride")
      return parser.parseCustomAttributeWithFallback(strides);
    return parser.parseCustomAttributeWithFallback(
        name == "lhs_dilate" ? lhsDilation : rhsDilation);
  };
  return parseFields(parser, Delimiter::Braces,
                     {"stride", "pad", "lhs_dilate", "rhs_dilate", "reverse"},
                     parseValue);
}

void printWindow(OpAsmPrinter &printer, Operation *, DenseI64ArrayAttr strides,
                 DenseIntElementsAttr padding, DenseI64ArrayAttr lhsDilation,
                 DenseI64ArrayAttr rhsDilation, DenseBoolArrayAttr reversal) {
  raw_ostream &out = printer.getStream();
  llvm::ListSeparator comma;
  auto printList = [&](StringRef name, auto list) {
    if (!list)
      return;
    out << comma << name << " = ";
    printer.printStrippedAttrOrType(list);
  };
  out << '{';
  printList("stride", strides);
  if (padding) {
    auto pads = padding.getValues<int64_t>();
    out << comma << "pad = [";
    llvm::interleaveComma(llvm::seq(pads.size() / 2), out, [&](size_t i) {
      out << '[' << pads[2 * i] << ", " << pads[2 * i + 1] << ']';
    });
    out << ']';
  }
  printList("lhs_dilate", lhsDilation);
  printList("rhs_dilate", rhsDilation);
  printList("reverse", reversal);
  out << '}';
}

} // namespace plait::stablehlo
