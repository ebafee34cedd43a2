// `prepare` is compiled by the passes that any program needs after
// partitioning, so there is no second evaluator whose results could differ.

#include "Backends/CPU/CPU.h"

#include "Executor/LargeBuffer.h"
#include "Executor/Native/Processor.h"
#include "Executor/Native/Run.h"
#include "Executor/Transforms/Passes.h"
#include "Kernels/Transforms/Passes.h"
#include "Plan/Transforms/Passes.h"
#include "StableHLO/Builders/Rewriting.h"
#include "format/CallingConvention.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace plait::cpu {

#define GEN_PASS_DEF_RUNPREPAREPASS
#include "Backends/CPU/Passes.h.inc"

namespace {

/// Makes arguments of the constants, which saves copying them into a segment.
SmallVector<ElementsAttr> takeConstants(func::FuncOp function) {
  SmallVector<ElementsAttr> constants;
  Block &body = function.front();
  for (auto op : llvm::to_vector(body.getOps<stablehlo::ConstantOp>()))
    if (kernels::isData(op)) {
      constants.push_back(op.getValue());
      op.replaceAllUsesWith(body.addArgument(op.getType(), op.getLoc()));
      op->erase();
    }
  stablehlo::updateSignature(function);
  return constants;
}

using executor::roomFor;

/// Runs the one function of a compiled `module`.
FailureOr<SmallVector<ElementsAttr>> run(ModuleOp module,
                                         ArrayRef<ElementsAttr> inputs) {
  auto entry = *module.getOps<executor::ExportOp>().begin();
  SmallVector<SmallVector<char>> storage(inputs.size());
  SmallVector<void *> buffers;
  for (auto [input, bytes] : llvm::zip(inputs, storage))
    buffers.push_back(
        const_cast<char *>(executor::bytesIn(input, bytes).data()));
  ArrayRef<Type> types = entry.getSignature().getResults();
  int64_t total = llvm::sum_of(llvm::map_range(types, roomFor), int64_t{0});
  std::shared_ptr<llvm::WritableMemoryBuffer> memory =
      executor::allocateLarge(total);
  auto scratch = executor::allocateLarge(entry.getScratch().constantTerm());
  if (!memory || !scratch)
    return emitError(module.getLoc())
           << "not enough memory to prepare " << total << " bytes of weights";

  SmallVector<ElementsAttr> results;
  char *next = memory->getBufferStart();
  for (Type type : types) {
    // Each blob keeps all the memory alive.
    AsmResourceBlob blob(
        ArrayRef(next, bytesOf(type).constantTerm()), format::kScratchAlignment,
        [memory](auto...) {},
        /*dataIsMutable=*/false);
    buffers.push_back(std::exchange(next, next + roomFor(type)));
    results.push_back(DenseResourceElementsAttr::get(
        cast<ShapedType>(type), "prepared", std::move(blob)));
  }
  executor::runInProcess(entry, buffers, scratch->getBufferStart());
  return results;
}

struct RunPreparePass : impl::RunPreparePassBase<RunPreparePass> {
  static OpPassManager pipeline() {
    OpPassManager passes(ModuleOp::getOperationName());
    passes.addPass(kernels::createFusePass());
    passes.addPass(plan::createInsertCopiesPass());
    passes.addPass(plan::createAssignBuffersPass());
    passes.addPass(createGeneratePass());
    passes.addPass(executor::createFromPlanPass());
    passes.addPass(executor::createSplitFunctionsPass());
    passes.addPass(executor::createToLLVMPass());
    passes.addPass(executor::createCompilePass({.effort = 1}));
    return passes;
  }

  void runOnOperation() override {
    auto prepare = getOperation().lookupSymbol<func::FuncOp>(kernels::kPrepare);
    if (!prepare)
      return;
    OpBuilder builder(prepare);
    auto module = ModuleOp::create(builder, prepare.getLoc());
    prepare->moveBefore(module.getBody(), module.getBody()->end());
    module->setAttr(plan::kBackend,
                    builder.getAttr<BackendAttr>(/*plain=*/false));
    llvm::cantFail(executor::Processor::named("")).recordOn(module);
    SmallVector<ElementsAttr> inputs = takeConstants(prepare);
    OpPassManager passes = pipeline();
    if (failed(runPipeline(passes, module)))
      return signalPassFailure();
    FailureOr<SmallVector<ElementsAttr>> results = run(module, inputs);
    if (failed(results))
      return signalPassFailure();
    module->erase();

    getOperation().walk([&](plan::PreparedOp op) {
      builder.setInsertionPoint(op);
      op->replaceAllUsesWith(plan::ConstantOp::create(
          builder, op.getLoc(), op.getType(), (*results)[op.getNumber()]));
      op->erase();
    });
  }
};

} // namespace
} // namespace plait::cpu
