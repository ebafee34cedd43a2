// Loops and branches that go into a network whole. The host runs those that are
// refused here, and their bodies are partitioned as usual.

#include "Backends/TensorRT/Convert/Converter.h"

using namespace mlir;

namespace plait::tensorrt {

static SmallVector<Type> typesOf(ValueRange tensors) {
  return llvm::map_to_vector(tensors, [](Value tensor) -> Type {
    return getTensorType(shapeOf(tensor),
                         computingTypeOf(getElementTypeOrSelf(tensor)));
  });
}

static Layers layersOf(Converter &c, ValueRange tensors) {
  return llvm::map_to_vector(tensors, [&](Value x) { return Layer(c.b, x); });
}

/// Starts the block of `to`, and gives the results of `from` in it.
static SmallVector<Value> fill(Converter &c, Region &to, Region &from) {
  SmallVector<Type> types = typesOf(from.getArguments());
  Block *block =
      c.b.createBlock(&to, {}, types, SmallVector(types.size(), c.b.getLoc()));
  for (auto [old, argument] :
       llvm::zip(from.getArguments(), block->getArguments()))
    c.define(old, {c.b, argument});
  ValueRange results = c.convertBlock(from.front());
  return llvm::to_vector_of<Value>(c.full(results));
}

/// This is broader than the fault that it avoids. The builder is known to fail
/// on only some such loops, but nothing here tells those from the others.
static bool updatesSlice(hlo::WhileOp loop) {
  return loop
      .walk([](hlo::DynamicUpdateSliceOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

Layers lower(Converter &c, hlo::WhileOp op) {
  if (!c.require(!updatesSlice(op),
                 "TensorRT's builder fails on some loops that update slices"))
    return {};
  auto loop =
      WhileOp::create(c.b, typesOf(op.getResults()),
                      llvm::to_vector_of<Value>(c.full(op.getOperands())));
  OpBuilder::InsertionGuard guard(c.b);
  Value goesOn = fill(c, loop.getCondRegion(), op.getCond())[0];
  ConditionOp::create(c.b, goesOn, loop.getCondRegion().getArguments());
  YieldOp::create(c.b, fill(c, loop.getBodyRegion(), op.getBody()));
  return layersOf(c, loop.getResults());
}

/// As broad as `updatesSlice`, for the same reason.
static bool holdsSymbolicSizeOrConvolution(hlo::CaseOp choice) {
  auto isStatic = [](Type type) {
    return cast<ShapedType>(type).hasStaticShape();
  };
  return choice
      .walk([&](Operation *op) -> WalkResult {
        return failure(isa<hlo::ConvolutionOp>(op) ||
                       !llvm::all_of(op->getOperandTypes(), isStatic));
      })
      .wasInterrupted();
}

/// Each `if` tests for one branch, and the last takes every other index.
Layers lower(Converter &c, hlo::CaseOp op) {
  if (!c.require(!op->hasAttr(kBinds), kHasComputedSize) ||
      !c.require(op.getNumResults() > 0, "it has no result"))
    return {};
  if (op.getNumRegions() == 1)
    return c.full(c.convertBlock(op.getRegion(0).front()));
  if (!c.require(!holdsSymbolicSizeOrConvolution(op),
                 "TensorRT's builder fails on some conditionals that hold "
                 "symbolic sizes or convolutions"))
    return {};
  OpBuilder::InsertionGuard guard(c.b);
  Layer index = c.compact(op.getIndex());
  IfOp outermost, choice;
  for (Region &branch : op.getBranches().drop_back()) {
    if (choice)
      c.b.createBlock(&choice.getFalseRegion());
    choice = IfOp::create(c.b, typesOf(op.getResults()),
                          index.equals(branch.getRegionNumber()));
    if (outermost)
      YieldOp::create(c.b, choice.getResults());
    else
      outermost = choice;
    YieldOp::create(c.b, fill(c, choice.getTrueRegion(), branch));
  }
  YieldOp::create(c.b,
                  fill(c, choice.getFalseRegion(), op.getBranches().back()));
  return layersOf(c, outermost.getResults());
}

} // namespace plait::tensorrt
