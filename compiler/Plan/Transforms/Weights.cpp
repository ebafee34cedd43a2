#include "Plan/Transforms/Weights.h"

#include "Sizes/SizesDialect.h"
#include "Support/Dataflow.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;

namespace plait::plan {

WeightAnalysis::WeightAnalysis(Operation *root,
                               function_ref<bool(Operation *)> isRecomputable) {
  root->walk([&](Operation *op) {
    if (Kind kind = classify(op, isRecomputable(op)); kind != Kind::Varying)
      kinds[op] = kind;
  });
}

static int64_t elementsOf(Value value) {
  return cast<ShapedType>(value.getType()).getNumElements();
}

WeightAnalysis::Kind WeightAnalysis::classify(Operation *op,
                                              bool recomputable) const {
  auto isStatic = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape();
  };
  if (op->getNumResults() == 0 || isa<RegionBranchOpInterface>(op) ||
      !llvm::all_of(op->getResultTypes(), isStatic) || !isPure(op) ||
      op->hasAttr(kAtRunTime))
    return Kind::Varying;
  if (op->hasAttr(kAtCompileTime))
    return Kind::Weight;
  if (ElementsAttr data; matchPattern(op, m_Constant(&data)))
    return data.isSplat() ? Kind::Generated : Kind::Weight;

  bool symbolic = false;
  op->getAttrDictionary().walk([&](Attribute attribute) {
    symbolic |= isa<SizeAttr, SizesAttr>(attribute);
  });
  if (symbolic)
    return Kind::Varying;

  int64_t largestWeight = 0;
  for (Value input : inputsOf(op)) {
    if (kindOf(input) == Kind::Varying)
      return Kind::Varying;
    if (kindOf(input) == Kind::Weight)
      largestWeight = std::max(largestWeight, elementsOf(input));
  }
  // Room for padding, but not for an outer product.
  constexpr int64_t kMaxGrowth = 16;
  int64_t limit = recomputable ? largestWeight : largestWeight * kMaxGrowth;
  return largestWeight > 0 && elementsOf(op->getResult(0)) <= limit
             ? Kind::Weight
             : Kind::Generated;
}

} // namespace plait::plan
