#include "StableHLO/Builders/ShapeOperands.h"
#include "StableHLO/IR/MissingCase.h"
#include "StableHLO/IR/Verify.h"
#include "StableHLO/Legalize/Einsum.h"
#include "StableHLO/Legalize/Passes.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_UPGRADELEGACYOPSPASS
#include "StableHLO/Legalize/Passes.h.inc"

using Replacement = FailureOr<Value>;

static SmallVector<int64_t> between(int64_t begin, int64_t end) {
  return llvm::to_vector(llvm::seq(begin, end));
}

static Replacement upgrade(ImplicitLocOpBuilder &builder, BroadcastOp op) {
  SmallVector<int64_t> dimensions =
      between(std::ssize(op.getBroadcastSizes()), rankOf(op));
  if (op.getType().hasStaticShape())
    return Value(BroadcastInDimOp::create(builder, op.getType(),
                                          op.getOperand(), dimensions));
  SmallVector<Value> shape;
  for (int64_t size : op.getBroadcastSizes())
    shape.push_back(createInteger(builder, size));
  shape.append(createDimensions(builder, op.getOperand()));
  return createDynamicBroadcast(builder, op.getType(), op.getOperand(), shape,
                                dimensions);
}

static Replacement upgrade(ImplicitLocOpBuilder &builder, DotOp op) {
  auto numbers = builder.getAttr<DotDimensionNumbersAttr>(
      Dimensions(), Dimensions(), Dimensions(rankOf(op.getLhs()) - 1),
      Dimensions(int64_t{0}));
  return Value(DotGeneralOp::create(builder, op.getType(), op.getLhs(),
                                    op.getRhs(), numbers,
                                    op.getPrecisionConfigAttr(),
                                    /*algorithm=*/nullptr));
}

template <typename Op>
static Replacement upgradeEinsum(ImplicitLocOpBuilder &builder, Op op) {
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return createCast(builder, operand, op.getType().getElementType());
  });
  Replacement result = createEinsum(builder, op.getEinsumConfig(), operands);
  if (failed(result) ||
      Check(op).shape("the result", op, dimensionsOf(*result)))
    return failure();
  result->setType(op.getType());
  return result;
}

static Replacement upgrade(ImplicitLocOpBuilder &builder,
                           TorchIndexSelectOp op) {
  int64_t rank = rankOf(op.getOperand()), indexRank = rankOf(op.getIndex());
  int64_t axis = op.getDimAttr().getInt(),
          batches = op.getBatchDimsAttr().getInt();
  axis += axis < 0 ? rank : 0;
  batches += batches < 0 ? indexRank : 0;
  Check check(op);
  if (check.dimensions("dim", axis, rank) ||
      check.atLeast("batch_dims", batches, 0) ||
      check.atMost("batch_dims", batches, std::min(axis, indexRank)))
    return failure();

  SmallVector<int64_t> batching = between(0, batches);
  SmallVector<Value> sizes = createDimensions(builder, op.getOperand());
  for (int64_t dimension : join({batching, axis}))
    sizes[dimension] = createInteger(builder, 1);
  int64_t selected = indexRank - batches;
  auto numbers = builder.getAttr<GatherDimensionNumbersAttr>(
      join({between(batches, axis),
            between(axis + selected, rank - 1 + selected)}),
      /*collapsed_slice_dims=*/Dimensions(axis), batching, batching,
      /*start_index_map=*/Dimensions(axis), /*index_vector_dim=*/indexRank);
  return Value(DynamicGatherOp::create(builder, op.getType(), op.getOperand(),
                                       op.getIndex(),
                                       createList(builder, sizes), numbers));
}

static LogicalResult upgrade(Operation *op) {
  if (!isa<BroadcastOp, DotOp, EinsumOp, TorchIndexSelectOp, UnaryEinsumOp>(op))
    return success();
  Operation *before = op->getPrevNode();
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Replacement result =
      TypeSwitch<Operation *, Replacement>(op)
          .Case<EinsumOp, UnaryEinsumOp>(
              [&](auto typed) { return upgradeEinsum(builder, typed); })
          .Case<BroadcastOp, DotOp, TorchIndexSelectOp>(
              [&](auto typed) { return upgrade(builder, typed); })
          .Default(missingCase<Replacement>);
  if (failed(result))
    return failure();
  // The legacy ops have few rules of their own, so those of the new ones apply.
  for (Operation *made = before ? before->getNextNode()
                                : &op->getBlock()->front();
       made != op; made = made->getNextNode())
    if (failed(verify(made)))
      return failure();
  op->replaceAllUsesWith(ValueRange(*result));
  op->erase();
  return success();
}

namespace {
struct UpgradeLegacyOpsPass
    : impl::UpgradeLegacyOpsPassBase<UpgradeLegacyOpsPass> {
  void runOnOperation() override {
    if (getOperation()
            .walk([](Operation *op) -> WalkResult { return upgrade(op); })
            .wasInterrupted())
      signalPassFailure();
  }
};
} // namespace

} // namespace plait::stablehlo
