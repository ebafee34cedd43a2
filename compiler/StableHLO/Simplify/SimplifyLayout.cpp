// Reshapes, transposes and broadcasts.

#include "StableHLO/Simplify/Matchers.h"
#include "StableHLO/Simplify/Simplify.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace plait::stablehlo {

static Value splatToBroadcast(ConstantOp op, OpBuilder &builder,
                              const Ranges &) {
  auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
  if (!splat || op.getType().getRank() == 0)
    return {};
  Value scalar = ConstantOp::create(
      builder, op.getLoc(),
      splat.resizeSplat(RankedTensorType::get({}, splat.getElementType())));
  return createBroadcast(builder, op.getLoc(), scalar, shapeOf(op), {});
}

/// Moving the elements of a repeated scalar only changes its shape.
template <typename Op>
static Value moveRepeatedScalar(Op op, OpBuilder &builder, const Ranges &) {
  Value scalar = asScalar(op.getOperand());
  if (!scalar || scalar == op.getOperand())
    return {};
  return createBroadcast(builder, op.getLoc(), scalar, shapeOf(op), {});
}

static Value joinReshapes(ReshapeOp op, OpBuilder &builder, const Ranges &) {
  if (op.getType() == op.getOperand().getType())
    return op.getOperand();
  auto inner = op.getOperand().getDefiningOp<ReshapeOp>();
  if (!inner)
    return {};
  return createReshape(builder, op.getLoc(), inner.getOperand(), shapeOf(op));
}

template <typename Op>
static Value joinBroadcasts(Op op, OpBuilder &builder, const Ranges &) {
  std::optional<Broadcast> inner = asBroadcast(op.getOperand());
  std::optional<Broadcast> outer = inner ? asBroadcast(op) : std::nullopt;
  if (!outer)
    return {};
  for (int64_t &dimension : inner->dimensions)
    dimension = outer->dimensions[dimension];
  return createBroadcast(builder, op.getLoc(), inner->source, shapeOf(op),
                         inner->dimensions);
}

/// Whether putting each dimension `i` of `from` at `places[i]` of `to` leaves
/// the elements as they lie in memory.
static bool keepsOrder(ArrayRef<Size> from, ArrayRef<int64_t> places,
                       ArrayRef<Size> to) {
  SmallVector<int64_t> kept;
  for (auto [size, place] : llvm::zip(from, places))
    if (size != 1)
      kept.push_back(place);
  return llvm::is_sorted(kept) &&
         std::ssize(kept) + llvm::count(to, 1) == std::ssize(to);
}

static Value broadcastToReshape(BroadcastInDimOp op, OpBuilder &builder,
                                const Ranges &) {
  Shape shape = shapeOf(op);
  if (!keepsOrder(shapeOf(op.getOperand()), op.getBroadcastDimensions(), shape))
    return {};
  return createReshape(builder, op.getLoc(), op.getOperand(), shape);
}

static Value joinTransposes(TransposeOp op, OpBuilder &builder,
                            const Ranges &) {
  auto inner = op.getOperand().getDefiningOp<TransposeOp>();
  if (!inner)
    return {};
  return createTranspose(
      builder, op.getLoc(), inner.getOperand(),
      applyPermutation(inner.getPermutation(), op.getPermutation()));
}

static Value transposeToReshape(TransposeOp op, OpBuilder &builder,
                                const Ranges &) {
  Shape shape = shapeOf(op);
  if (!keepsOrder(shapeOf(op.getOperand()),
                  invertPermutationVector(op.getPermutation()), shape))
    return {};
  return createReshape(builder, op.getLoc(), op.getOperand(), shape);
}

static Value transposeBroadcast(TransposeOp op, OpBuilder &builder,
                                const Ranges &) {
  auto inner = op.getOperand().getDefiningOp<BroadcastInDimOp>();
  if (!inner)
    return {};
  SmallVector<int64_t> places = invertPermutationVector(op.getPermutation());
  auto dimensions = llvm::map_to_vector(inner.getBroadcastDimensions(),
                                        [&](int64_t i) { return places[i]; });
  // A broadcast should not hide a transpose that a contraction could absorb.
  if (!llvm::is_sorted(dimensions))
    return {};
  return createBroadcast(builder, op.getLoc(), inner.getOperand(), shapeOf(op),
                         dimensions);
}

static Value dropReverse(ReverseOp op, OpBuilder &, const Ranges &) {
  if (llvm::all_of(op.getDimensions(),
                   [&](int64_t i) { return op.getType().getDimSize(i) == 1; }))
    return op.getOperand();
  auto inner = op.getOperand().getDefiningOp<ReverseOp>();
  return inner && inner.getDimensions() == op.getDimensions()
             ? inner.getOperand()
             : Value();
}

void addLayoutRules(RuleSet &rules) {
  rules.add(splatToBroadcast);
  rules.add(joinReshapes);
  rules.add(moveRepeatedScalar<ReshapeOp>);
  rules.add(joinBroadcasts<ReshapeOp>);
  rules.add(joinBroadcasts<BroadcastInDimOp>);
  rules.add(broadcastToReshape);
  rules.add(joinTransposes);
  rules.add(transposeBroadcast);
  rules.add(transposeToReshape);
  rules.add(dropReverse);
  rules.add(moveRepeatedScalar<ReverseOp>);
  rules.add(moveRepeatedScalar<SliceOp>);
  rules.add(moveRepeatedScalar<DynamicSliceOp>);
}

} // namespace plait::stablehlo
