#include "Executor/Transforms/Passes.h"

#include "Executor/Native/Processor.h"

using namespace mlir;

namespace plait::executor {

#define GEN_PASS_DEF_SELECTPROCESSORPASS
#include "Executor/Transforms/Passes.h.inc"

namespace {

struct SelectProcessorPass
    : impl::SelectProcessorPassBase<SelectProcessorPass> {
  using Base::Base;

  void runOnOperation() override {
    Location nowhere = UnknownLoc::get(&getContext());
    if (cpus.size() > 1) {
      emitError(nowhere)
          << cpus.size()
          << " processors were named, but this takes one at a time";
      return signalPassFailure();
    }
    llvm::Expected<Processor> processor =
        Processor::named(cpus.empty() ? "" : cpus[0]);
    if (!processor) {
      emitError(nowhere) << llvm::toString(processor.takeError());
      return signalPassFailure();
    }
    processor->recordOn(getOperation());
    if (flushSubnormals)
      getOperation()->setAttr(kFlushesSubnormals, UnitAttr::get(&getContext()));
  }
};

} // namespace
} // namespace plait::executor
