// Verifies the ops that the specification lacks.

#include "StableHLO/IR/Processes.h"
#include "StableHLO/IR/Verify.h"

using namespace mlir;

namespace plait::stablehlo {

LogicalResult ScanOp::verify() {
  Check check(*this);
  return failure(
      check.atLeast("the number of inputs", std::ssize(getInputs()), 1) ||
      check.types("results", getResultTypes(), getInputs().getTypes()) ||
      check.dimensions("dimension", getDimensionAttr().getInt(),
                       rankOf(getInputs().front())) ||
      check.combiner(getBody(), getInputs(), getResults()));
}

LogicalResult ReinterpretOp::verify() {
  Type from = getOperand().getType();
  if (hasSizes(from) && hasSizes(getType()) &&
      bytesOf(from) == bytesOf(getType()))
    return success();
  return emitOpError() << "needs types of equally many bytes, but has " << from
                       << " and " << getType();
}

static LogicalResult verifyShard(Operation *op, ShardingAttr sharding,
                                 Value whole, Value shard) {
  Check check(op);
  ArrayRef<int64_t> parts = sharding.getParts();
  if (check.rank("the whole", whole, std::ssize(parts)) ||
      check.element("the shard", shard, whole))
    return failure();
  FailureOr<RankedTensorType> expected =
      shardTypeOf(typeOf(whole), sharding, op->getLoc());
  return failure(failed(expected) ||
                 check.shape("the shard", shard, expected->getShape()));
}

LogicalResult ShardOp::verify() {
  return verifyShard(*this, getSharding(), getOperand(), getResult());
}

LogicalResult UnshardOp::verify() {
  return verifyShard(*this, getSharding(), getResult(), getOperand());
}

} // namespace plait::stablehlo
