#include "StableHLO/Legalize/Einsum.h"

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/ShapeOperands.h"
#include "StableHLO/IR/TensorTypes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace plait::stablehlo {

/// A letter for each dimension. Those of `...` are negative, and end at -1.
using Labels = SmallVector<int64_t>;

namespace {
struct Term {
  Value tensor;
  Labels labels;
};
} // namespace

static constexpr llvm::StringLiteral kEllipsis = "...";

static std::optional<Labels> parseLabels(StringRef text, int64_t unnamed) {
  auto [before, after] = text.split(kEllipsis);
  if (!llvm::all_of(before, llvm::isAlpha) ||
      !llvm::all_of(after, llvm::isAlpha))
    return std::nullopt;
  Labels labels(before.begin(), before.end());
  if (text.contains(kEllipsis) && unnamed > 0)
    llvm::append_range(labels, llvm::seq<int64_t>(-unnamed, 0));
  llvm::append_range(labels, after);
  return labels;
}

static SmallVector<int64_t> positionsOf(Dimensions wanted, Dimensions labels) {
  return llvm::map_to_vector(wanted, [&](int64_t label) -> int64_t {
    return llvm::find(labels, label) - labels.begin();
  });
}

static void sumOver(ImplicitLocOpBuilder &builder, Term &term,
                    Dimensions dimensions) {
  if (dimensions.empty())
    return;
  RankedTensorType type = typeOf(term.tensor);
  Value zero = createScalar(builder, 0, type.getElementType());
  auto sum = ReduceOp::create(
      builder,
      RankedTensorType::get(extentsWithout(type.getShape(), dimensions),
                            type.getElementType()),
      term.tensor, zero, dimensions);
  buildBody(builder, sum.getBody(), scalarTypesOf({zero, zero}),
            [&](ValueRange x) {
              return SmallVector<Value>{AddOp::create(builder, x[0], x[1])};
            });
  term = {sum.getResult(0), extentsWithout(term.labels, dimensions)};
}

static Value keepDiagonal(ImplicitLocOpBuilder &builder, Value tensor,
                          int64_t first, int64_t second) {
  Value shape = createList(builder, createDimensions(builder, tensor));
  Type indices = typeOf(tensor).clone(builder.getI64Type());
  Value rows = DynamicIotaOp::create(builder, indices, shape, first);
  Value columns = DynamicIotaOp::create(builder, indices, shape, second);
  Value isDiagonal =
      CompareOp::create(builder, rows, columns, ComparisonDirection::EQ);
  return SelectOp::create(builder, isDiagonal, tensor,
                          createZerosLike(builder, tensor));
}

/// Leaves each of the labels that are `needed` once, and no others.
static void reduceTo(ImplicitLocOpBuilder &builder, Term &term,
                     Dimensions needed) {
  SmallVector<int64_t> summed;
  SmallVector<int64_t> firsts = positionsOf(term.labels, term.labels);
  for (int64_t i : llvm::seq(std::ssize(firsts))) {
    if (firsts[i] != i)
      term.tensor = keepDiagonal(builder, term.tensor, firsts[i], i);
    if (firsts[i] != i || !llvm::is_contained(needed, term.labels[i]))
      summed.push_back(i);
  }
  sumOver(builder, term, summed);
}

static Term contract(ImplicitLocOpBuilder &builder, Term lhs, Term rhs,
                     Dimensions output) {
  reduceTo(builder, lhs, join({rhs.labels, output}));
  reduceTo(builder, rhs, join({lhs.labels, output}));
  Labels batch, summed;
  for (int64_t label : lhs.labels)
    if (llvm::is_contained(rhs.labels, label))
      (llvm::is_contained(output, label) ? batch : summed).push_back(label);

  auto numbers = builder.getAttr<DotDimensionNumbersAttr>(
      positionsOf(batch, lhs.labels), positionsOf(batch, rhs.labels),
      positionsOf(summed, lhs.labels), positionsOf(summed, rhs.labels));
  // Labels and extents are arranged alike.
  auto arrange = [&, shared = join({batch, summed})](Dimensions left,
                                                     Dimensions right) {
    return join({extentsAt(left, numbers.getLhsBatchingDimensions()),
                 extentsWithout(left, positionsOf(shared, lhs.labels)),
                 extentsWithout(right, positionsOf(shared, rhs.labels))});
  };
  auto type = RankedTensorType::get(
      arrange(dimensionsOf(lhs.tensor), dimensionsOf(rhs.tensor)),
      getElementTypeOrSelf(lhs.tensor));
  return {DotGeneralOp::create(builder, type, lhs.tensor, rhs.tensor, numbers,
                               /*precision_config=*/nullptr,
                               /*algorithm=*/nullptr),
          arrange(lhs.labels, rhs.labels)};
}

/// Without `->`: the unnamed dimensions, then the letters that occur once.
static Labels implicitOutput(Labels all) {
  llvm::sort(all);
  Labels output = llvm::filter_to_vector(all, [&](int64_t label) {
    return label < 0 || llvm::count(all, label) == 1;
  });
  output.erase(llvm::unique(output), output.end());
  return output;
}

FailureOr<Value> createEinsum(ImplicitLocOpBuilder &builder,
                              StringRef configuration, ValueRange operands) {
  auto refuse = [&](const Twine &rule) -> LogicalResult {
    return builder.emitError()
           << "the einsum \"" << configuration << "\" must " << rule;
  };
  std::string text = configuration.str();
  llvm::erase(text, ' ');
  auto [inputs, outputText] = StringRef(text).split("->");
  SmallVector<StringRef> texts;
  inputs.split(texts, ',');
  if (texts.size() != operands.size())
    return refuse("have one term for each of its " + Twine(operands.size()) +
                  " operands");

  SmallVector<Term> terms;
  Labels all;
  int64_t unnamed = 0;
  for (auto [term, operand] : llvm::zip(texts, operands)) {
    int64_t rest = rankOf(operand) - llvm::count_if(term, llvm::isAlpha);
    std::optional<Labels> labels = parseLabels(term, rest);
    if (!labels || std::ssize(*labels) != rankOf(operand))
      return refuse("have a letter for each dimension of an operand of rank " +
                    Twine(rankOf(operand)) + ", unlike \"" + term + "\"");
    unnamed = std::max(unnamed, rest);
    llvm::append_range(all, *labels);
    terms.push_back({operand, *labels});
  }
  std::optional<Labels> output = inputs.size() == text.size()
                                     ? implicitOutput(all)
                                     : parseLabels(outputText, unnamed);
  if (!output || !llvm::all_of(*output, [&](int64_t label) {
        return llvm::count(*output, label) == 1 &&
               llvm::is_contained(all, label);
      }))
    return refuse("have distinct letters of its operands after ->");

  Term result = terms.size() == 2
                    ? contract(builder, terms[0], terms[1], *output)
                    : terms[0];
  reduceTo(builder, result, *output);
  SmallVector<int64_t> order = positionsOf(*output, result.labels);
  auto type =
      RankedTensorType::get(extentsAt(dimensionsOf(result.tensor), order),
                            getElementTypeOrSelf(result.tensor));
  return Value(TransposeOp::create(builder, type, result.tensor, order));
}

} // namespace plait::stablehlo
