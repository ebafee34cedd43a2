#include "Plan/Transforms/Passes.h"

using namespace mlir;

namespace plait::plan {

#define GEN_PASS_DEF_CLOSECLUSTERSPASS
#include "Plan/Transforms/Passes.h.inc"

namespace {

struct CloseClustersPass : impl::CloseClustersPassBase<CloseClustersPass> {
  void runOnOperation() override {
    getOperation().walk(
        [](ClusterOp cluster) { cluster.getBackend().close(cluster); });
  }
};

} // namespace
} // namespace plait::plan
