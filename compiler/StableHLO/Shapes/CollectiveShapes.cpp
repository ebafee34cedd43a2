// The shape rules of the ops by which ranks communicate.

#include "StableHLO/Shapes/IntegerArithmetic.h"
#include "StableHLO/Shapes/RuleContext.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace plait::stablehlo {

Shapes inferCollectiveShapes(RuleContext &context) {
  Operation *op = context.op;
  Shapes shapes(context.operands.take_front(op->getNumResults()));
  auto split = [&](size_t dimension, int64_t parts) {
    for (Shape &shape : shapes) {
      Size part = divide(shape[dimension], parts, context.ranges);
      context.require.equal(op, shape[dimension], part * parts,
                            "a multiple of " + Twine(parts) + " in dimension " +
                                Twine(dimension) +
                                ", to divide it among ranks");
      shape[dimension] = part;
    }
  };
  auto join = [&](size_t dimension, int64_t parts) {
    for (Shape &shape : shapes)
      shape[dimension] = shape[dimension] * parts;
  };
  auto membersOf = [](auto typed) {
    return cast<ElementsAttr>(typed.getReplicaGroups())
        .getShapedType()
        .getDimSize(1);
  };
  TypeSwitch<Operation *>(op)
      .Case([&](AllGatherOp typed) {
        join(typed.getAllGatherDim(), membersOf(typed));
      })
      .Case([&](ReduceScatterOp typed) {
        split(typed.getScatterDimension(), membersOf(typed));
      })
      .Case([&](AllToAllOp typed) {
        split(typed.getSplitDimension(), membersOf(typed));
        join(typed.getConcatDimension(), membersOf(typed));
      })
      .Case<ShardOp, UnshardOp>([&](auto typed) {
        for (auto [dimension, parts] :
             llvm::enumerate(typed.getSharding().getParts().asArrayRef()))
          isa<ShardOp>(op) ? split(dimension, parts) : join(dimension, parts);
      });
  return shapes;
}

} // namespace plait::stablehlo
