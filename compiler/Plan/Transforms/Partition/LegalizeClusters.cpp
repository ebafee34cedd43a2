#include "Plan/Transforms/Passes.h"

#include "Plan/Transforms/Partition/Legality.h"

using namespace mlir;

namespace plait::plan {

#define GEN_PASS_DEF_LEGALIZECLUSTERSPASS
#include "Plan/Transforms/Passes.h.inc"

namespace {

struct LegalizeClustersPass
    : impl::LegalizeClustersPassBase<LegalizeClustersPass> {
  void runOnOperation() override {
    Ranges ranges = rangesOf(getOperation());
    for (auto module : getOperation().getOps<ModuleOp>()) {
      auto backend = module->getAttrOfType<Backend>(kBackend);
      if (!backend)
        continue;
      Legality legality(backend, ranges);
      for (auto cluster : module.getOps<func::FuncOp>())
        if (failed(legality.convert(cluster)))
          return signalPassFailure();
    }
  }
};

} // namespace
} // namespace plait::plan
