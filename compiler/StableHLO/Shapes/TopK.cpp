#include "StableHLO/Shapes/TopK.h"

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Builders.h"
#include "StableHLO/IR/Verify.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using llvm::Expected;

namespace plait::stablehlo {

/// Takes the values, and has `k` and `largest` in `mhlo.attributes`.
constexpr StringLiteral kTopK = "mhlo.topk";
/// Takes the values and k.
constexpr StringLiteral kDynamicTopK = "stablehlo.dynamic_top_k";
/// Takes inputs and as many initial values, and calls its comparator.
constexpr StringLiteral kApproxTopK = "ApproxTopK";
/// The same, and then k.
constexpr StringLiteral kDynamicApproxTopK = "stablehlo.dynamic_approx_top_k";

bool isTopK(CustomCallOp call) {
  return llvm::is_contained(
      {kTopK, kDynamicTopK, kApproxTopK, kDynamicApproxTopK},
      call.getCallTargetName());
}

static llvm::Error needs(CustomCallOp call, const Twine &what) {
  return llvm::createStringError("the custom call '" +
                                 call.getCallTargetName() + "' needs " + what);
}

static IntegerAttr optionOf(CustomCallOp call, StringRef name) {
  for (StringRef holder :
       {"mhlo.attributes", "mhlo.backend_config", "backend_config"})
    if (auto options = call->getAttrOfType<DictionaryAttr>(holder))
      if (auto option = options.getAs<IntegerAttr>(name))
        return option;
  return nullptr;
}

static bool isSwitchedOff(CustomCallOp call, StringRef name) {
  IntegerAttr option = optionOf(call, name);
  return option && option.getValue().isZero();
}

static Expected<int64_t> numberOf(CustomCallOp call, StringRef name) {
  IntegerAttr option = optionOf(call, name);
  if (!option || !option.getValue().isIntN(63))
    return needs(call, "the option '" + name + "', an integer from 0 on");
  return static_cast<int64_t>(option.getValue().getZExtValue());
}

static llvm::Error readExact(TopK &top) {
  CustomCallOp call = top.call;
  if (call.getNumOperands() == 0 || call.getNumResults() != 2 ||
      isa<ComplexType>(getElementTypeOrSelf(call.getOperand(0))) ||
      !getElementTypeOrSelf(call.getResult(1)).isSignlessInteger(32))
    return needs(call, "real values, and results for them and for their "
                       "32-bit positions");
  top.dimension = rankOf(call.getOperand(0)) - 1;
  top.wantsLargest = !isSwitchedOff(call, "largest");
  return llvm::Error::success();
}

/// The types of a comparator's arguments: two of each operand's.
static SmallVector<Type> comparedTypes(ValueRange inputs) {
  SmallVector<Type> types;
  for (Type scalar : scalarTypesOf(inputs))
    types.append(2, scalar);
  return types;
}

static llvm::Error readApproximate(TopK &top) {
  CustomCallOp call = top.call;
  top.inputs = call.getNumResults();
  if (call.getNumOperands() < 2 * top.inputs)
    return needs(call, "an input and an initial value for each result");
  if (llvm::Error error = checkCalledBody(
          call, comparedTypes(call.getOperands().take_front(top.inputs)),
          getTensorType({}, IntegerType::get(call.getContext(), 1))))
    return error;
  top.comparator = &calledBodyOf(call);
  return numberOf(call, "reduction_dim").moveInto(top.dimension);
}

static llvm::Error checkResults(TopK &top) {
  CustomCallOp call = top.call;
  int64_t rank = rankOf(call.getOperand(0));
  if (top.dimension < 0 || top.dimension >= rank)
    return needs(call, "a dimension to sort along, but its operand has rank " +
                           Twine(rank));
  ValueRange inputs = call.getOperands().take_front(top.inputs);
  auto hasRank = [&](Value value) { return rankOf(value) == rank; };
  if (!llvm::all_of(inputs, hasRank) ||
      !llvm::all_of(call.getResults(), hasRank) ||
      scalarTypesOf(inputs) !=
          scalarTypesOf(call.getResults().take_front(top.inputs)))
    return needs(call, "results of its inputs' rank and element types");
  return llvm::Error::success();
}

static Expected<Size> readCount(TopK &top, const KnownValues &known) {
  CustomCallOp call = top.call;
  // Without aggregation more than k come back, and only the type says how many.
  auto type = cast<ShapedType>(call.getResult(0).getType());
  if (isSwitchedOff(call, "aggregate_to_topk") &&
      !type.isDynamicDim(top.dimension))
    return type.getDimSize(top.dimension);
  StringRef target = call.getCallTargetName();
  if (target == kTopK || target == kApproxTopK)
    return numberOf(call, target == kTopK ? "k" : "top_k");

  unsigned position = top.comparator ? 2 * top.inputs : 1;
  if (position < call.getNumOperands())
    if (std::optional<Shape> k = known.lookupAll(call.getOperand(position));
        k && k->size() == 1)
      return k->front();
  return needs(call, "a k that follows from the arguments' sizes as operand " +
                         Twine(position));
}

Expected<TopK> TopK::of(CustomCallOp call, const KnownValues &known) {
  TopK top = {call};
  StringRef target = call.getCallTargetName();
  bool isExact = target == kTopK || target == kDynamicTopK;
  if (llvm::Error error = isExact ? readExact(top) : readApproximate(top))
    return error;
  if (llvm::Error error = checkResults(top))
    return error;
  if (llvm::Error error = readCount(top, known).moveInto(top.count))
    return error;
  return top;
}

static SmallVector<Value>
sortAndSlice(OpBuilder &builder, Location location, ValueRange inputs,
             int64_t dimension, const Size &count,
             function_ref<SmallVector<Value>(ValueRange)> compare) {
  auto sort = SortOp::create(builder, location, inputs.getTypes(), inputs,
                             dimension, /*is_stable=*/true);
  buildBody(builder, sort.getComparator(), comparedTypes(inputs), compare);
  Shape kept = shapeOf(inputs.front());
  kept[dimension] = count;
  return llvm::map_to_vector(sort.getResults(), [&](Value sorted) {
    return createSlice(builder, location, sorted, Shape(kept.size()), kept);
  });
}

SmallVector<Value> createTopK(OpBuilder &builder, Location location,
                              Value values, const Size &count,
                              bool wantsLargest) {
  int64_t last = rankOf(values) - 1;
  Value positions = IotaOp::create(
      builder, location, getTensorType(shapeOf(values), builder.getI32Type()),
      last);
  auto compare = [&](ValueRange pairs) -> SmallVector<Value> {
    auto order = CompareOp::create(builder, location, pairs[0], pairs[1],
                                   wantsLargest ? ComparisonDirection::GT
                                                : ComparisonDirection::LT);
    if (isa<FloatType>(getElementTypeOrSelf(values)))
      order.setCompareType(ComparisonType::TOTALORDER);
    return {order};
  };
  return sortAndSlice(builder, location, {values, positions}, last, count,
                      compare);
}

void TopK::replace() {
  IRRewriter rewriter(call);
  Location location = call.getLoc();
  auto compare = [&](ValueRange pairs) {
    return inlineBody(rewriter, *comparator, pairs);
  };
  rewriter.replaceOp(
      call, comparator ? sortAndSlice(rewriter, location,
                                      call.getOperands().take_front(inputs),
                                      dimension, count, compare)
                       : createTopK(rewriter, location, call.getOperand(0),
                                    count, wantsLargest));
}

} // namespace plait::stablehlo
