#include "Executor/Transforms/Passes.h"

using namespace mlir;

namespace plait::executor {

#define GEN_PASS_DEF_FUSECOMPILEEXECUTEPASS
#include "Executor/Transforms/Passes.h.inc"

namespace {

LogicalResult fuse(ExecuteOp op) {
  auto compile = op.getKey().getDefiningOp<CompileOp>();
  if (!compile)
    return op.emitOpError("runs a key that no executor.compile made");
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<int64_t> bounded;
  SmallVector<Attribute> bounds;
  for (auto [number, buffer] : llvm::enumerate(op.getBuffers()))
    if (auto mark = buffer.getDefiningOp<SetBoundsOp>()) {
      bounded.push_back(static_cast<int64_t>(number));
      bounds.push_back(mark.getShapeAttr());
    }
  CompileAndExecuteOp::create(b, compile.getIr(), compile.getMetadata(),
                              compile.getProducer().value_or("default"),
                              bounded, b.getArrayAttr(bounds), op.getGeneral(),
                              op.getScratch(), op.getBuffers());
  op.erase();
  return success();
}

/// The fused op checks for itself.
LogicalResult dissolve(CompileOp op) {
  if (!llvm::all_of(op->getUsers(), llvm::IsaPred<AssertCompiledOp>))
    return op.emitOpError(
        "may hand its status only to assert_compiled, and its "
        "key only to execute");
  for (Operation *check : llvm::to_vector(op->getUsers()))
    check->erase();
  op.erase();
  return success();
}

struct FuseCompileExecutePass
    : impl::FuseCompileExecutePassBase<FuseCompileExecutePass> {
  void runOnOperation() override {
    SmallVector<CompileOp> compiles;
    getOperation().walk([&](CompileOp op) { compiles.push_back(op); });
    if (getOperation()
            .walk([](ExecuteOp op) -> WalkResult { return fuse(op); })
            .wasInterrupted() ||
        llvm::any_of(compiles,
                     [](CompileOp op) { return failed(dissolve(op)); }))
      return signalPassFailure();
    getOperation().walk([](SetBoundsOp op) {
      op.getResult().replaceAllUsesWith(op.getSource());
      op.erase();
    });
  }
};

} // namespace
} // namespace plait::executor
